"""Corpora that are a tree of audio files: any folder, VoxCeleb, LibriSpeech and VCTK."""

import logging
import os
from pathlib import Path

import polars as pl

from ....store.errors import UserError, examples
from ....store.layout import has_database
from ..text import read_text
from .kaldi import read_keyed
from .manifest import AUDIO_EXTENSION, Manifest, with_speakers
from .speaker_tables import read_speakers

log = logging.getLogger(__name__)

# What each corpus's audio paths look like, less the extension.
LAYOUTS = {
    "voxceleb": r"^(?P<split>.*/)?(?P<utterance>(?P<speaker>id\d{5})/(?P<session>[^/]+)/[^/]+)$",
    "librispeech": r"^(?P<split>.*/)?\d+/\d+/(?P<utterance>(?P<speaker>\d+)-(?P<session>\d+)-\d+)$",
    "vctk": r"(?:^|/)(?P<utterance>(?P<_sentence>(?P<speaker>[ps]\d+)_\d+)(?:_(?P<microphone>mic\d))?)$",
}
SPEAKER_TABLES = {
    "voxceleb": ("vox1_meta.csv", "vox2_meta.csv"),
    "librispeech": ("SPEAKERS.TXT",),
    "vctk": ("speaker-info.txt",),
}


def list_files(root: Path) -> tuple[pl.Series, int]:
    """The files under a folder, as sorted relative paths, and how many are hidden. Stores are skipped."""
    files, hidden, seen, waiting = [], 0, set(), [(str(root), "")]
    while waiting:
        folder, prefix = waiting.pop()
        status = os.stat(folder)  # noqa: PTH116
        if (status.st_dev, status.st_ino) in seen:  # a link to a folder that was listed already
            continue
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name, reverse=True):
                if entry.name.startswith((".", "__MACOSX")):
                    hidden += 1
                elif not entry.is_dir():
                    files.append(prefix + entry.name)
                elif prefix or not has_database(Path(entry.path)):
                    waiting.append((entry.path, f"{prefix}{entry.name}/"))
    try:
        return pl.Series("path", files, dtype=pl.String).sort(), hidden
    except UnicodeEncodeError as error:
        raise UserError(f"The name of {root}/{error.object!a} is not valid UTF-8. Rename it.") from None


def audio_files(files: pl.Series) -> pl.DataFrame:
    """The audio among some files, with each one's `_name`: its path without the extension."""
    frame = files.filter(files.str.contains(AUDIO_EXTENSION)).to_frame()
    return frame.with_columns(_name=pl.col("path").str.replace(AUDIO_EXTENSION, ""))


def count_others(root: Path, files: pl.Series, hidden: int, used: pl.Series) -> dict[str, int]:
    """Count the files under a folder whose absolute paths are not among those `used`, by reason."""
    start = os.path.abspath(root).rstrip(os.sep) + os.sep  # noqa: PTH100 (`resolve` would leave a linked folder)
    others = files.filter(~(start + files.str.replace_all("/", os.sep)).is_in(used.implode()))
    is_audio = others.str.contains(AUDIO_EXTENSION)
    unlisted = others.filter(is_audio)
    endings = others.filter(~is_audio).str.extract(r"(\.[^./]+)$").fill_null("no extension")
    commonest = endings.value_counts().sort("count", "path", descending=[True, False])["path"]
    counts = {
        f"not named as audio ({examples(commonest, 6)})": len(endings),
        f"not in the manifest, though audio ({examples(unlisted, 2)})": len(unlisted),
        "hidden files and folders": hidden,
    }
    return {reason: count for reason, count in counts.items() if count}


def recognise_layout(root: Path, audio: pl.DataFrame) -> str:
    for name, pattern in LAYOUTS.items():
        # Many a lab calls its files p01_1, so VCTK is known by its speaker table too.
        if audio["_name"].str.contains(pattern).all() and (name != "vctk" or _speaker_tables(root, name)):
            return name
    return "folder"


def read_folder(root: Path, audio: pl.DataFrame) -> Manifest:
    """The first folder under the root is the speaker, and the key is the path without its extension."""
    shares_name = pl.col("_name").is_duplicated()
    if (twins := audio.filter(shares_name)["path"]).len():
        log.warning(
            f"{len(twins):,} files differ only in extension, so their keys keep it: {examples(twins)}."
        )
    frame = audio.select(
        "path",
        utterance=pl.when(shares_name).then("path").otherwise("_name"),
        speaker=pl.col("_name").str.extract("^([^/]+)/"),
        _file=pl.lit(f"{root}/") + pl.col("path"),
    )
    return Manifest(frame, [root])


def read_layout(root: Path, files: pl.Series, audio: pl.DataFrame, layout: str) -> Manifest:
    """Read a known corpus, with its speaker table and texts. Raises UserError for a stray file."""
    frame = audio.with_columns(audio["_name"].str.extract_groups(LAYOUTS[layout]).struct.unnest())
    if len(strays := frame.filter(pl.col("utterance").is_null())["path"]):
        raise UserError(
            f"{len(strays):,} files under {root} are not named as {layout} names them, such as "
            f"{examples(strays, 3)}. Use --format folder, with --pattern if need be."
        )
    frame = frame.with_columns(_file=pl.lit(f"{root}/") + pl.col("path"))
    if "split" in frame.columns:
        split = pl.col("split").str.replace(r"(^|/)(wav|aac)/$", "").str.strip_suffix("/")
        frame = frame.with_columns(split.str.extract("([^/]+)$"))
    if tables := _speaker_tables(root, layout, files):
        speakers = pl.concat([read_speakers(table).frame for table in tables], how="diagonal")
        frame = with_speakers(frame, speakers)
    if layout == "librispeech" and len(lists := files.filter(files.str.ends_with(".trans.txt"))):
        texts = pl.concat(read_keyed(root / name, "utterance", "text") for name in lists)
        frame = frame.join(texts.select("utterance", "text"), "utterance", "left", maintain_order="left")
    if layout == "vctk":
        names = files.filter(files.str.contains(r"(^|/)[ps]\d+_\d+\.txt$"))
        said = {Path(name).stem: read_text(root / name).strip() or None for name in names}
        frame = frame.with_columns(text=pl.Series(list(map(said.get, frame["_sentence"])), dtype=pl.String))
    return Manifest(frame.drop("_name", "_sentence", strict=False), [root])


def _speaker_tables(root: Path, layout: str, files: pl.Series | None = None) -> list[Path]:
    """They lie in the folder given, just below it, or above it where only one subset was given."""
    names = SPEAKER_TABLES[layout]
    below = [] if files is None else files.filter(files.str.extract("([^/]+)$").is_in(names)).to_list()
    above = (folder / name for folder in (root, *root.absolute().parents[:2]) for name in names)
    return [root / name for name in below] or [table for table in above if table.is_file()]
