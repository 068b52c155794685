"""What every corpus reader yields, and finding the audio that a manifest names."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from unicodedata import normalize

import polars as pl

from ....store.errors import UserError, examples
from ..headers import attribute_name

SPEAKER_ATTRIBUTE = "speaker."
AUDIO_EXTENSION = (
    r"(?i)\.(wav|wave|bwf|rf64|w64|flac|ogg|oga|opus|mp3|aif|aiff|aifc|au|caf|sph|nist|wv1|wv2|m4a|mp4|aac|wma"
    r"|webm|mka)$"
)
_SAMPLED_PATHS = 40


@dataclass(frozen=True)
class Manifest:
    """The standard corpus table. Other columns are attributes; a speaker's are `speaker.NAME`.

    A span may be given in `_start_sample` and `_end_sample` instead of seconds. A relative `path` starts
    from one of `bases`. `other_files` counts, by reason, the files in its folder that gave no utterance.
    """

    frame: pl.DataFrame
    bases: Sequence[Path] = ()
    left_out: dict[str, int] = field(default_factory=dict)
    ignored_columns: tuple[str, ...] = ()
    other_files: dict[str, int] = field(default_factory=dict)


def folders_above(folder: Path) -> list[Path]:
    """Where a recipe's relative paths may start: it runs from a folder above its manifests."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (`resolve` would leave a linked folder)
    return [folder, *folder.parents[:4], Path.cwd()]


def with_speakers(frame: pl.DataFrame, speakers: pl.DataFrame) -> pl.DataFrame:
    """Give each utterance its speaker's row of a speaker table."""
    speakers = speakers.drop("_file", "_line", strict=False).unique("speaker", keep="first")
    own = ("speaker", "sex", "age", "variety")
    speakers = speakers.rename({c: SPEAKER_ATTRIBUTE + c for c in speakers.columns if c not in own})
    return frame.join(speakers, on="speaker", how="left", maintain_order="left")


def with_absolute_paths(manifest: Manifest, audio: Path | None) -> Manifest:
    """Start relative paths from the base that holds most of them, or find every path's end under `audio`."""
    frame = manifest.frame.with_columns(pl.col("path").str.replace_all("\\", "/", literal=True))
    paths = frame["path"].drop_nulls()
    if paths.is_empty():
        return manifest
    sample = paths.gather_every(max(1, len(paths) // _SAMPLED_PATHS)).to_list()
    if audio is None:
        choices = [(base, 0) for base in manifest.bases]
    elif audio.is_dir():
        choices = [(audio, dropped) for dropped in range(max(path.count("/") for path in sample) + 1)]
    else:
        raise UserError(f"--audio {audio} is not a folder.")

    @cache
    def entries(folder: str) -> dict[str, str]:
        with suppress(OSError):
            return {normalize("NFC", name): name for name in os.listdir(folder)}  # noqa: PTH208
        return {}

    def as_on_disk(path: str) -> str:
        """Files from a Mac spell é as e and an accent, and a table that someone typed does not."""
        folder, name = os.path.split(path)
        if not name or os.path.exists(path):  # noqa: PTH110
            return path
        folder = as_on_disk(folder)
        return os.path.join(folder, entries(folder).get(normalize("NFC", name), name))  # noqa: PTH118

    def under(base: str, dropped: int, path: str) -> str:
        tail = path.lstrip("/").split("/", dropped)[-1] if audio else path
        joined = os.path.normpath(os.path.join(base, tail))  # noqa: PTH118 (ten times as quick as Path)
        return joined if joined.isascii() else as_on_disk(joined)

    starts = [(os.path.abspath(base), dropped) for base, dropped in choices]  # noqa: PTH100
    start = max(starts, key=lambda start: sum(os.path.exists(under(*start, p)) for p in sample))  # noqa: PTH110
    listed = paths.unique()  # since many utterances may be spans of one file
    found = pl.Series([path and under(*start, path) for path in listed], dtype=pl.String)
    return replace(manifest, frame=frame.with_columns(pl.col("path").replace(listed, found)))


def apply_pattern(frame: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """Take columns from a pattern's named groups, found in the key, the path or the file's name.

    Raises UserError if the pattern is invalid, names no group, or misses an utterance.
    """
    try:
        expression = re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise UserError(f"--pattern {pattern!r} is not a regular expression: {error}.") from None
    groups = {group: attribute_name(group) for group in expression.groupindex}
    if not groups or {"path", "start", "end", "channel"} & set(groups.values()):
        raise UserError(
            "--pattern needs named groups for the speaker, utterance, session, text, sex, age, variety or "
            r"attributes of your own, as in '(?P<speaker>[a-z]+)_\d+'."
        )
    found, missed = [], []
    for key, path in frame.select("utterance", "path").iter_rows():
        name = (path or key).rpartition("/")[2]
        texts = (key, path or "", re.sub(AUDIO_EXTENSION, "", name), name)
        if match := next(filter(None, map(expression.search, texts)), None):
            found.append([match[group] or None for group in groups])
        else:
            missed.append(key)
    if missed:
        raise UserError(
            f"--pattern {pattern!r} does not match {len(missed):,} of {frame.height:,} utterances, such as "
            f"{examples(missed, 3)}."
        )
    return frame.with_columns(pl.DataFrame(found, dict.fromkeys(groups.values(), pl.String), orient="row"))
