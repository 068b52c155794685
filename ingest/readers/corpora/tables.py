"""Corpora that are one table: the standard one, SpeechBrain's CSV and Common Voice's TSV."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ..numbers import parse_numbers
from ..standard import read_standard
from ..table import Layout, Table, column, read_table
from .manifest import AUDIO_EXTENSION, Manifest, folders_above

SPEECHBRAIN_MARKS = ("ID", "duration", "wav")
COMMON_VOICE_MARKS = ("client_id", "path", "sentence")
COMMON_VOICE_FILES = ("validated.tsv", "train.tsv", "dev.tsv", "test.tsv")


def read_corpus_table(path: Path, mapping: Path | None) -> Manifest:
    """Read the standard table. Without an `utterance`, the key is the path less its extension."""
    rows = read_standard([path], "corpus", mapping)
    frame = rows.frame
    if "path" in frame.columns:
        key = pl.col("path").str.replace_all("\\", "/", literal=True).str.strip_prefix("./")
        key = key.str.replace(AUDIO_EXTENSION, "")
        if "start" in frame.columns:
            key = pl.concat_str(key, pl.col("start"), separator="@", ignore_nulls=True)
        frame = frame.with_columns(utterance=pl.coalesce(pl.col("^utterance$"), key))
    return Manifest(frame, [path.parent], rows.left_out, rows.ignored_columns)


def read_speechbrain(path: Path) -> Manifest:
    """Read either layout. The old one only adds `_format` and `_opts` columns."""
    table = read_table(path, SPEECHBRAIN_MARKS)
    frame = _select(
        table,
        utterance=table.require("ID"),
        path=table.require("wav"),
        speaker=table.find("spk_id", "speaker"),
        text=table.find("wrd", "words", "text", "transcript"),
        sex=table.find("gender"),
        start=table.find("start"),
        end=table.find("stop"),
        options=table.find("wav_opts"),
    )
    if "options" in frame.columns:
        spans = {"start": r"start:(\d+)", "end": r"stop:(\d+)"}
        frame = frame.with_columns(pl.col("options").str.extract(p).alias(n) for n, p in spans.items())
    numbers = [parse_numbers(frame, name) for name in ("start", "end") if name in frame.columns]
    frame = frame.drop("start", "end", "options", strict=False)
    # Spans are in samples, but a few recipes write seconds, which show by their fractions.
    in_samples = all((cells == cells.round()).all() for cells in numbers)
    frame = frame.with_columns(
        *(cells.alias(f"_{cells.name}_sample") if in_samples else cells for cells in numbers),
        pl.col("path").str.replace(r"^(\$\w+|\{\w+\})/", ""),  # the recipe's $data_root
    )
    return Manifest(frame, folders_above(path.parent))


def read_common_voice(files: Sequence[Path]) -> Manifest:
    """Read clip lists. A clip's `split` is the list, other than `validated`, that has it."""
    frames = []
    for file in files:
        table = read_table(file, COMMON_VOICE_MARKS, Layout(header=True, separator="\t", quotes=False))
        frame = _select(
            table,
            speaker=table.require("client_id"),
            path=table.require("path"),
            text=table.find("sentence"),
            sex=table.find("gender"),
            age=table.find("age"),
            variety=table.find("accents", "accent"),
            language=table.find("locale"),
        )
        split = file.stem if file.name in COMMON_VOICE_FILES[1:] else None
        frames.append(
            frame.with_columns(
                utterance=pl.col("path").str.replace(AUDIO_EXTENSION, ""),
                path=pl.lit(f"{file.parent.absolute()}/clips/") + pl.col("path"),
                split=pl.lit(split, pl.String),
            )
        )
    frame = pl.concat(frames, how="diagonal").with_columns(pl.col("split").max().over("utterance"))
    frame = frame.unique("utterance", keep="first", maintain_order=True)
    # People describe themselves afresh over the years, so a speaker gets what most of their clips say.
    described = [name for name in ("sex", "age", "variety") if name in frame.columns]
    usual = pl.col(described).drop_nulls().mode().sort().first().over("speaker")
    return Manifest(frame.with_columns(usual), [files[0].parent])


def _select(table: Table, **columns: str | None) -> pl.DataFrame:
    chosen = (column(found).alias(name) for name, found in columns.items() if found)
    return table.frame.select(*chosen, "_line", _file=pl.lit(table.file))
