"""How often a listener played each recording of a trial."""

from collections.abc import Mapping

import polars as pl

from ....store import schema
from ....store.errors import PLACE
from ....store.transaction import Transaction
from ...tally import Tally
from ..cells import require_counts


def store_listens(tx: Transaction, rows: pl.DataFrame, positions: Mapping[str, int | pl.Expr]) -> list[Tally]:
    """Store the counts in these columns, each at its position, for the rows' `response_id`."""
    counts = []
    for name, position in positions.items():
        if name in rows.columns and rows[name].count():
            require_counts(rows, name)
            at = pl.lit(position, pl.Int64) if isinstance(position, int) else position
            counts.append(rows.select("response_id", *PLACE, position=at, count=name).drop_nulls("count"))
    return [Tally.of("listens", tx.put(schema.listen, pl.concat(counts)))] if counts else []
