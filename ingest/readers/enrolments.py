"""Enrolment lists: which utterances make up each enrolment."""

from pathlib import Path

import polars as pl

from .corpora.kaldi import read_keyed
from .numbers import refuse
from .table import column, read_table
from .text import extension

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def read_enrolments(path: Path) -> pl.DataFrame:
    """Rows of `enrolment` and `utterance`. A null enrolment stands for the utterance's speaker.

    The file is a table of those columns, lines of an enrolment and its utterances as in Kaldi's spk2utt,
    or an utterance a line. Raises UserError for a row without an utterance.
    """
    if extension(path) in _TABLES:
        table = read_table(path, ("enrolment", "enrollment", "utterance"))
        name = table.find("enrolment", "enrollment")
        frame = table.frame.select(
            "_line",
            _file=pl.lit(table.file),
            enrolment=column(name) if name else pl.lit(None, pl.String),
            utterance=column(table.require("utterance")),
        )
    else:
        frame = read_keyed(path, "enrolment", "utterance", repeats=True)
        if frame["utterance"].is_null().all():
            return frame.with_columns(utterance="enrolment", enrolment=pl.lit(None, pl.String))
        frame = frame.with_columns(pl.col("utterance").str.extract_all(r"[^\s,]+")).explode("utterance")
    if frame["utterance"].has_nulls():
        refuse(frame, frame["utterance"].is_null(), "utterance", "needs an utterance's key.")
    return frame
