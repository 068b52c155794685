"""Checking a SQLite transaction's foreign keys all at once, before it commits.

SQLite's own check seeks every row's parents, which is most of the time of a large load. For each deleted
row, it scans every table that could refer to it. Revisions are never deleted, and need no check.
"""

from collections import defaultdict

import polars as pl
import sqlalchemy as sa

from .errors import UserError
from .reader import Reader
from .references import parents, referrers


class DanglingReference(UserError):
    """A row would refer to one that does not exist, so nothing of its transaction was stored."""


class References:
    """The ids of the rows that a transaction has referred to or deleted, by table."""

    def __init__(self) -> None:
        self._ids: dict[sa.Table, list[pl.Series]] = defaultdict(list)

    def note_written(self, table: sa.Table, rows: pl.DataFrame) -> None:
        for name, parent in parents(table).items():
            if name in rows.columns:
                self.note(parent, rows[name].drop_nulls().unique())

    def note(self, table: sa.Table, ids: pl.Series) -> None:
        if len(ids) and referrers(table):
            self._ids[table].append(ids.cast(pl.Int64))

    def check(self, reader: Reader) -> None:
        """Raises DanglingReference if any row refers to one of these that does not exist."""
        for table, noted in self._ids.items():
            gone = _missing(reader, table, pl.concat(noted).unique().sort())
            for column in referrers(table) if len(gone) else ():
                if reader.connection.scalar(sa.select(sa.exists().where(reader.among(column, gone)))):
                    raise DanglingReference(
                        f"A row of {column.table.name} would refer to a {table.name} that does not exist. "
                        "Another command may just have removed it. Run this one again."
                    )


def _missing(reader: Reader, table: sa.Table, ids: pl.Series) -> pl.Series:
    found = sa.select(table.c.id).where(reader.among(table.c.id, ids))
    if reader.connection.scalar(found.with_only_columns(sa.func.count(table.c.id))) == len(ids):
        return ids.clear()
    return ids.filter(~ids.is_in(reader.query(found)["id"].implode()))
