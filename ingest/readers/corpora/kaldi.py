"""Kaldi data folders."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ....store.errors import UserError
from ..numbers import parse_numbers, refuse
from ..text import read_text
from .kaldi_pipes import without_pipes
from .manifest import Manifest, folders_above

log = logging.getLogger(__name__)

MARKS = ("utt2spk", "wav.scp")
SPEAKER_FILES = {"spk2gender": "sex", "spk2age": "age", "spk2accent": "variety"}


def read_keyed(path: Path, key: str, value: str, *, repeats: bool = False) -> pl.DataFrame:
    """Read lines of a key and the rest. Unless it `repeats`, raises UserError for a key with two values."""
    lines = pl.Series("line", read_text(path).split("\n")).str.strip_chars().to_frame()
    frame = (
        lines.with_columns(_line=pl.int_range(1, pl.len() + 1, dtype=pl.Int64), _file=pl.lit(str(path)))
        .filter(pl.col("line") != "")
        .with_columns(
            pl.col("line").str.extract(r"^(\S+)").alias(key),
            pl.col("line").str.replace(r"^\S+\s*", "").replace("", None).alias(value),
        )
        .drop("line")
    )
    if not repeats and frame[key].n_unique() < frame.height:
        frame = frame.unique([key, value], keep="first", maintain_order=True)
        if (again := ~frame[key].is_first_distinct()).any():
            refuse(frame, again, key, "is listed twice, with different values. Remove one line.")
    return frame


def read_kaldi(root: Path, folders: Sequence[Path]) -> Manifest:
    """Read the data folders under a root. Each one below it is named in the attribute `split`."""
    frames, shared = [], Path(os.path.commonpath(folders))
    for folder in folders:
        frame = _read_folder(folder)
        if folder != root:
            split = folder.relative_to(shared).as_posix() if folder != shared else folder.name
            frame = frame.with_columns(split=pl.lit(split.removesuffix("/meta")))
        frames.append(frame)
    frame = pl.concat(frames, how="diagonal")
    # A subset such as train_10k repeats utterances. Other differences are left for the store to report.
    same = [name for name in ("utterance", "speaker", "path", "start", "end") if name in frame.columns]
    distinct = frame.unique(same, keep="first", maintain_order=True)
    left_out = {"already in an earlier split": frame.height - distinct.height}
    return Manifest(distinct, folders_above(folders[0]), left_out)


def _read_folder(folder: Path) -> pl.DataFrame:
    def joined(frame: pl.DataFrame, name: str, key: str, value: str) -> pl.DataFrame:
        if not (folder / name).is_file():
            return frame
        other = read_keyed(folder / name, key, value).select(key, value)
        return frame.join(other, on=key, how="left", maintain_order="left")

    if (folder / "segments").is_file():
        frame = joined(_read_segments(folder / "segments"), "wav.scp", "_recording", "path")
        if "path" in frame.columns and frame["path"].has_nulls():
            refuse(frame, frame["path"].is_null(), "_recording", "is not in wav.scp.", "recording")
        frame = frame.with_columns(session="_recording").drop("_recording")
    elif (folder / "wav.scp").is_file():
        frame = read_keyed(folder / "wav.scp", "utterance", "path")
    elif (folder / "utt2spk").is_file():
        frame = read_keyed(folder / "utt2spk", "utterance", "speaker").drop("speaker")
    else:
        raise UserError(f"{folder} is not a Kaldi data folder: it has neither utt2spk nor wav.scp.")
    if (folder / "utt2spk").is_file():
        speakers = read_keyed(folder / "utt2spk", "utterance", "speaker")
        unlisted = speakers.join(frame, on="utterance", how="anti", maintain_order="left")
        frame = frame.join(
            speakers.select("utterance", "speaker"), "utterance", "left", maintain_order="left"
        )
        frame = pl.concat([frame, unlisted], how="diagonal")
        for name, value in SPEAKER_FILES.items():
            frame = joined(frame, name, "speaker", value)
    frame = joined(joined(frame, "text", "utterance", "text"), "utt2lang", "utterance", "language")
    return _with_files(frame, folder) if "path" in frame.columns else frame


def _read_segments(path: Path) -> pl.DataFrame:
    frame = read_keyed(path, "utterance", "rest")
    fields = frame["rest"].str.extract_groups(
        r"^(?P<_recording>\S+)\s+(?P<start>\S+)\s+(?P<end>\S+)(?:\s+(?P<channel>\S+))?$"
    )
    frame = frame.with_columns(fields.struct.unnest())
    if frame["end"].has_nulls():
        refuse(frame, frame["end"].is_null(), "utterance", "needs a recording, a start and an end after it.")
    return frame.drop("rest").with_columns(
        parse_numbers(frame, "start"),
        parse_numbers(frame, "end").replace(-1, None),  # Kaldi's mark for "to the end"
        parse_numbers(frame, "channel", whole=True),
    )


def _with_files(frame: pl.DataFrame, folder: Path) -> pl.DataFrame:
    read = without_pipes(frame)
    if pipes := read["path"].null_count() - frame["path"].null_count():
        log.warning(
            f"{folder / 'wav.scp'}: {pipes:,} utterances come from a command or an archive, and load without "
            "audio, as no command is ever run. To add their audio, list plain files there and ingest again."
        )
    return read
