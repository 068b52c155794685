"""Reading the system of record into Polars frames."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from . import schema
from .errors import unknown

ROWS_PER_FETCH = 50_000
MOST_INDEX_PROBES = 250_000  # past this, scanning is quicker than looking keys up

_DTYPES = {int: pl.Int64, float: pl.Float64, str: pl.String, bytes: pl.Binary, bool: pl.Boolean}


def dtype(column: sa.ColumnElement[Any]) -> type[pl.DataType]:
    """The Polars type of a column."""
    return _DTYPES[column.type.python_type]


class Reader:
    """One consistent view of the system of record."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection

    @property
    def last_revision(self) -> int:
        return self.connection.scalar(sa.select(sa.func.max(schema.revision.c.id))) or 0

    def query(self, select: sa.Select[*tuple[Any, ...]]) -> pl.DataFrame:
        """Run a SELECT whose columns all have a type."""
        return pl.concat(self.stream(select), rechunk=True)

    def stream(self, select: sa.Select[*tuple[Any, ...]]) -> Iterator[pl.DataFrame]:
        """Run a SELECT and yield its rows in parts, at least one."""
        types = {name: dtype(column) for name, column in select.selected_columns.items()}
        with self.connection.execute(select) as result:
            # The driver's own cursor is twice as quick, as it makes no Row objects.
            while result.cursor and (rows := result.cursor.fetchmany(ROWS_PER_FETCH)):
                yield pl.DataFrame(rows, schema=types, orient="row")
        yield pl.DataFrame(schema=types)

    def read(self, table: sa.Table, columns: Sequence[str] = (), /, **equal: Any) -> pl.DataFrame:
        """A table's rows in the order stored. Each keyword gives a column's value, or a list or Series."""
        select = sa.select(*(table.c[name] for name in columns or table.c.keys()))
        for name, value in equal.items():
            select = select.where(self._equals(table.c[name], value))
        if "revision_id" in equal and table.info.get("entity"):
            select = select.where(self._within_spans(table, equal["revision_id"]))
        frame = self.query(select.add_columns(table.c.id.label("_order")))
        return frame.sort("_order").drop("_order")

    def _equals(self, column: sa.Column[Any], value: Any) -> sa.ColumnElement[bool]:
        return self.among(column, value) if isinstance(value, list | tuple | pl.Series) else column == value

    def _within_spans(self, table: sa.Table, revisions: Any) -> sa.ColumnElement[bool]:
        """The ids that rows of these revisions can have, which spares reading the whole table."""
        span = schema.span.c
        theirs = (self._equals(span.revision_id, revisions), span.table_name == table.name)
        ends = sa.select(sa.func.min(span.first_id), sa.func.max(span.last_id)).where(*theirs)
        first, last = self.connection.execute(ends).one()
        return sa.false() if first is None else table.c.id.between(first, last)

    def matching(self, table: sa.Table, keys: pl.DataFrame, columns: Sequence[str] = ()) -> pl.DataFrame:
        """The rows that equal a row of `keys`, whose columns should be in the order of an index."""
        select = sa.select(
            *(table.c[name] for name in dict.fromkeys([*keys.columns, *(columns or table.c.keys())]))
        )
        probes = 1
        for series in keys.iter_columns():
            values = series.unique()
            probes *= len(values)
            if probes > MOST_INDEX_PROBES or values.has_nulls():
                break
            select = select.where(self.among(table.c[series.name], values))
        found = self.query(select)
        if found.is_empty():
            return found
        keys = keys.cast({name: found.schema[name] for name in keys.columns})
        return found.join(keys, on=keys.columns, how="semi", nulls_equal=True)

    def among(
        self, column: sa.ColumnElement[Any], values: Sequence[Any] | pl.Series
    ) -> sa.ColumnElement[bool]:
        """`column IN values`, as one parameter however many values there are."""
        listed = values.to_list() if isinstance(values, pl.Series) else list(values)
        if len(listed) == 1 and listed[0] is not None:
            return column == listed[0]
        if self.connection.dialect.name == "sqlite":
            each = sa.func.json_each(json.dumps(listed)).table_valued("value")
            return column.in_(sa.select(each.c.value))
        return column == sa.any_(sa.cast(sa.literal(listed, sa.ARRAY(column.type)), sa.ARRAY(column.type)))

    def find(self, table: sa.Table, name: str) -> dict[str, Any] | None:
        """The corpus, study, model, system or trained model of that name, if there is one."""
        return next(self.read(table, name=name).iter_rows(named=True), None)

    def named(self, table: sa.Table, name: str) -> dict[str, Any]:
        """Like `find`, but raises UserError, suggesting the nearest name, where there is none."""
        if row := self.find(table, name):
            return row
        raise unknown(table.name, name, self.read(table, ["name"])["name"])
