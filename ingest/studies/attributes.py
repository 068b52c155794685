"""The researcher's own columns, which are stored as attributes of a listener, trial or response."""

from collections.abc import Mapping

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import PLACE
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..spellings import one_case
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
    if not names:
        return []
    owner, place = table.info["key"][0], [name for name in PLACE if name in frame.columns]
    rows = first_in_each_file(frame.select(owner, *place, *names), owner, *names)
    values = rows.cast(dict.fromkeys(names, pl.String)).unpivot(
        list(names), index=[owner, *place], variable_name="_name", value_name="_value"
    )
    values = values.drop_nulls("_value").select(
        owner, *place, name=pl.col("_name").replace(names), value="_value"
    )
    stored = tx.put(
        table, first_in_each_file(values, owner, "name", "value"), remedy=remedy, repeat_remedy=repeat_remedy
    )
    return [Tally.of(f"{table.name.replace('_', ' ')}s", stored)]


def in_one_case(
    reader: Reader, table: sa.Table, study_id: int, frame: pl.DataFrame, names: Mapping[str, str]
) -> list[pl.Series]:
    """The columns, with their labels spelt as they are among the study's listeners or trials."""
    if not names:
        return []
    owner = schema.metadata.tables[table.name.removesuffix("_attribute")]
    theirs = (owner.c.study_id == study_id, reader.among(table.c.name, list(names.values())))
    found = reader.query(sa.select(table.c.name, table.c.value).join(owner).where(*theirs).distinct())
    stored = dict(found.group_by("name").agg("value").iter_rows())
    return [one_case(frame, column, stored.get(name, ())) for column, name in names.items()]
