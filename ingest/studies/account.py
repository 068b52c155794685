"""The account that an ingest gives: what it passed over, what it stored, and how it read the first rows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ...store import schema
from ...store.errors import UserError, examples
from ...store.reader import Reader
from ..readers.standard import Rows
from ..tally import Tally

log = logging.getLogger(__name__)

PREVIEW_ROWS = 5
WITHDRAWN = "of a person who withdrew consent"
REPEATED = "a repeat of an earlier row"


@dataclass(frozen=True)
class Ingested:
    """What an ingest stored, with its own kind of row last, and the first rows as they were understood."""

    tallies: Sequence[Tally]
    preview: pl.DataFrame


def require_rows(rows: Rows) -> pl.DataFrame:
    """The table's frame. Says which columns were not used, and raises UserError if it has no rows."""
    if rows.frame.is_empty():
        raise UserError("The table has no rows to store.")
    if rows.ignored_columns:
        log.warning(f"Ignored the columns {examples(rows.ignored_columns, 12)}.")
    return rows.frame


def preview(reader: Reader, frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """The first rows, with the stored keys of their stimuli, and whichever of the columns they fill."""
    head = frame.head(PREVIEW_ROWS)
    lists = [
        [each for each in (row.get("a_id"), row.get("b_id"), *(row.get("item_ids") or ())) if each]
        for row in head.iter_rows(named=True)
    ]
    ids = [each for stimuli in lists for each in stimuli]
    keys = dict(reader.read(schema.utterance, ["id", "key"], id=ids).iter_rows())
    names = [" | ".join(keys[each] for each in stimuli) or None for stimuli in lists]
    head = head.with_columns(stimuli=pl.Series(names, dtype=pl.String))
    return head.select(name for name in columns if name in head.columns and head[name].count())
