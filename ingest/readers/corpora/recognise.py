"""Recognise a corpus from its layout, and read it."""

import logging
from dataclasses import replace
from pathlib import Path

import polars as pl

from ....store.errors import UserError, unknown
from ..columns import STANDARDS
from ..delimited import find_separator, sample_rows
from ..headers import fold, known_names
from ..numbers import refuse
from ..records import JSON_FILES
from ..text import extension, one_spelling, read_text
from . import folders, kaldi, lhotse, tables
from .manifest import Manifest, apply_pattern, with_absolute_paths

log = logging.getLogger(__name__)

FORMATS = ("folder", "table", "kaldi", "lhotse", "speechbrain", "commonvoice", *folders.LAYOUTS)
_MANIFEST_DEPTH = 3
# VCTK 0.92 and WSJ have each sentence from two microphones, as p225_001_mic2 and 011c0201.wv2.
_TAKES = (r"(?:^|/)([ps]\d+_\d+)_mic\d$", r"(?i)^(.*)\.wv[12]$")


def read_corpus(
    path: Path,
    corpus_format: str | None = None,
    *,
    pattern: str | None = None,
    mapping: Path | None = None,
    audio: Path | None = None,
) -> tuple[str, Manifest]:
    """Read a corpus, and say in which format. Its frame has every standard column, and absolute paths.

    Raises UserError if there is nothing to read there, or it is not in the given format.
    """
    chosen = fold(corpus_format) if corpus_format else "table" if mapping else None
    if chosen and chosen not in FORMATS:
        raise unknown("corpus format", chosen, FORMATS)
    if not path.exists():
        raise UserError(f"There is no file or folder {path}.")
    if path.name in kaldi.MARKS:
        path = path.parent
    files, hidden = folders.list_files(path) if path.is_dir() else (pl.Series("path", dtype=pl.String), 0)
    chosen, manifest = _read_tree(path, files, chosen) if path.is_dir() else _read_file(path, chosen, mapping)
    types = {"start": pl.Float64, "end": pl.Float64, "channel": pl.Int64}
    absent = [name for name in STANDARDS["corpus"].columns if name not in manifest.frame.columns]
    frame = manifest.frame.with_columns(pl.lit(None, types.get(n, pl.String)).alias(n) for n in absent)
    if frame.is_empty():
        raise UserError(f"{path} lists no utterances.")
    if frame["utterance"].has_nulls():
        refuse(frame, frame["utterance"].is_null(), "utterance", "needs a key or a path.")
    frame = frame.with_columns(one_spelling(pl.col("utterance", "speaker")))
    if pattern:
        frame = apply_pattern(frame, pattern)
    elif chosen == "folder" and frame.height > 1 and frame["speaker"].n_unique() == 1:
        speaker = frame["speaker"][0]
        log.warning(
            f"Warning: the folders give {f'a single speaker, {speaker!r}' if speaker else 'no speakers'}. If "
            f"the speaker is in the file's name, as in {frame['path'][0]!r}, run this again with --replace "
            r"and a --pattern such as '_(?P<speaker>[a-z]+)_'."
        )
    takes = pl.select(pl.coalesce(frame["utterance"].str.extract(take) for take in _TAKES)).to_series()
    if "take" not in frame.columns and takes.count():
        frame = frame.with_columns(take=takes)
    manifest = with_absolute_paths(replace(manifest, frame=frame), audio)
    others = folders.count_others(path, files, hidden, manifest.frame["path"].drop_nulls())
    return chosen, replace(manifest, other_files=others)


def _read_file(path: Path, chosen: str | None, mapping: Path | None) -> tuple[str, Manifest]:
    chosen = chosen or _recognise_file(path)
    if chosen == "table":
        return chosen, tables.read_corpus_table(path, mapping)
    if chosen == "speechbrain":
        return chosen, tables.read_speechbrain(path)
    if chosen == "commonvoice":
        return chosen, tables.read_common_voice([path])
    if chosen == "lhotse":
        return chosen, lhotse.read_lhotse([path])
    raise UserError(f"The format {chosen} is a folder, and {path} is a file.")


def _recognise_file(path: Path) -> str:
    if extension(path) in JSON_FILES and lhotse.is_lhotse(path):
        return "lhotse"
    if extension(path) in (".csv", ".tsv"):
        text = read_text(path)
        for name, marks in (
            ("speechbrain", tables.SPEECHBRAIN_MARKS),
            ("commonvoice", tables.COMMON_VOICE_MARKS),
        ):
            known = {fold(mark) for mark in marks}
            if any(
                known_names(row, known) == len(known)
                for row in sample_rows(text, find_separator(text, known))
            ):
                return name
    return "table"


def _read_tree(root: Path, files: pl.Series, chosen: str | None) -> tuple[str, Manifest]:
    if chosen in ("table", "speechbrain"):
        raise UserError(f"{root} is a folder. Name the table's file.")
    if chosen in (None, "kaldi") and any((root / mark).is_file() for mark in kaldi.MARKS):
        return "kaldi", kaldi.read_kaldi(root, [root])
    near = files.filter(files.str.count_matches("/") <= _MANIFEST_DEPTH)

    def named(*names: str) -> list[Path]:
        return [root / file for file in near.filter(near.str.extract("([^/]+)$").is_in(names))]

    data = dict.fromkeys(file.parent for file in named(*kaldi.MARKS))
    # Kaldi keeps pieces of a data folder inside it, in split4/1 and the like.
    if chosen in (None, "kaldi") and (tops := sorted(d for d in data if data.keys().isdisjoint(d.parents))):
        return "kaldi", kaldi.read_kaldi(root, tops)
    lists = [f for f in named(*tables.COMMON_VOICE_FILES) if chosen or _recognise_file(f) == "commonvoice"]
    if chosen in (None, "commonvoice") and lists:
        return "commonvoice", tables.read_common_voice(lists)
    manifests = [root / file for file in near.filter(near.str.contains(lhotse.FILE_NAME.pattern))]
    if chosen in (None, "lhotse") and (manifests := [f for f in manifests if lhotse.is_lhotse(f)]):
        # Cuts repeat what supervisions and recordings list, so supervisions are preferred where there are
        # any.
        return "lhotse", lhotse.read_lhotse([f for f in manifests if "supervisions" in f.name] or manifests)
    if chosen in ("kaldi", "commonvoice", "lhotse"):
        raise UserError(f"{root} holds no {chosen} manifest.")
    audio = folders.audio_files(files)
    if audio.is_empty():
        raise UserError(
            f"{root} holds no audio files and no manifest that earwitness knows. For a table of utterances, "
            "name its file. For a table of speakers, use `earwitness ingest speakers`."
        )
    chosen = chosen or folders.recognise_layout(root, audio)
    if chosen == "folder":
        return chosen, folders.read_folder(root, audio)
    return chosen, folders.read_layout(root, files, audio, chosen)
