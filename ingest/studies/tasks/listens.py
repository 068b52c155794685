"""How often a listener played each recording of a trial."""

from collections.abc import Mapping

import polars as pl

from ....store import schema
from ....store.errors import PLACE
from ....store.transaction import Transaction
from ...readers.numbers import parse_numbers
from ...tally import Tally
from ..cells import refuse, require_counts


def store_listens(tx: Transaction, rows: pl.DataFrame, positions: Mapping[str, int | pl.Expr]) -> list[Tally]:
    """Store the counts in these columns, each at its position, for the rows' `response_id`."""
    counts = []
    for name, position in positions.items():
        if name in rows.columns and rows[name].count():
            require_counts(rows, name)
            at = pl.lit(position, pl.Int64) if isinstance(position, int) else position
            counts.append(rows.select("response_id", *PLACE, position=at, count=name).drop_nulls("count"))
    return [Tally.of("listens", tx.put(schema.listen, pl.concat(counts)))] if counts else []


def store_joined_listens(tx: Transaction, rows: pl.DataFrame, name: str, size: pl.Expr) -> list[Tally]:
    """Store a column that has a count for each of a trial's `size` voices, joined by `|`."""
    if name not in rows.columns:
        return []
    rows, counts = rows.drop_nulls(name), pl.col(name).str.split("|")
    refuse(rows, counts.list.len() != size, name, "does not have a count for each voice, joined by |.")
    voices = rows.select("response_id", *PLACE, counts, _at=pl.int_ranges(1, counts.list.len() + 1))
    voices = voices.explode(name, "_at").with_columns(pl.col(name).replace("", None))
    return store_listens(tx, voices.with_columns(parse_numbers(voices, name)), {name: pl.col("_at")})
