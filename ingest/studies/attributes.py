"""The researcher's own columns, which are stored as attributes of a listener, trial or response."""

from collections.abc import Mapping

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..tally import Tally
from .cells import first_in_each_file


def attribute_columns(frame: pl.DataFrame, prefix: str) -> dict[str, str]:
    """The columns that begin so, each with its attribute's name."""
    return {name: name.removeprefix(prefix) for name in frame.columns if name.startswith(prefix)}


def store_attributes(
    tx: Transaction,
    table: sa.Table,
    frame: pl.DataFrame,
    names: Mapping[str, str],
    remedy: str,
    repeat_remedy: str,
) -> list[Tally]:
    """Store columns under the given names. The frame has the owner's id, as in `listener_id`.

    Raises Contradiction for an attribute with two values.
    """
    owner = table.info["key"][0]
    values = [
        first_in_each_file(
            frame.select(owner, column, pl.col("^_(file|line)$")).drop_nulls(column), owner, column
        )
        .with_columns(name=pl.lit(name), value=pl.col(column).cast(pl.String))
        .select(owner, "name", "value", pl.col("^_(file|line)$"))
        for column, name in names.items()
    ]
    if not values:
        return []
    stored = tx.put(table, pl.concat(values), remedy=remedy, repeat_remedy=repeat_remedy)
    return [Tally.of(f"{table.name.replace('_', ' ')}s", stored)]


def stored_values(reader: Reader, table: sa.Table, study_id: int, name: str) -> pl.Series:
    """The values that an attribute has among a study's listeners or trials."""
    owner = schema.metadata.tables[table.name.removesuffix("_attribute")]
    values = sa.select(table.c.value).join(owner).where(owner.c.study_id == study_id, table.c.name == name)
    return reader.query(values.distinct())["value"]
