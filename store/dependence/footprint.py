"""What some revisions wrote, read back from the tables and their history."""

from collections.abc import Mapping
from functools import cache

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..history import changed_tables, has, read_changes
from ..reader import Reader

# Some rows of a table: a column, the values that it has in them, and what else must hold.
Reliance = tuple[sa.Column[int], pl.Series, *tuple[sa.ColumnElement[bool], ...]]


class Footprint:
    """What these revisions did, and what was written after they began.

    `erased` has rows that they deleted without keeping them in the history. With `additions`, a new row
    counts as written: later results may rest on it, though earlier ones cannot.
    """

    def __init__(
        self,
        reader: Reader,
        revisions: pl.Series,
        *,
        additions: bool,
        erased: Mapping[sa.Table, pl.DataFrame] | None = None,
    ) -> None:
        self.reader = reader
        self.revisions = revisions
        self.first: int = revisions[0]
        self._additions = additions
        self._erased = erased or {}
        self._since = schema.change.c.revision_id >= self.first
        self.changed = changed_tables(reader, self._since)
        self.created = cache(self._created)
        self.changes = cache(self._changes)

    def _changes(self, table: sa.Table) -> pl.DataFrame:
        """The changes since the first revision, with `_own` for those of these revisions."""
        changes = read_changes(self.reader, table, self._since if table in self.changed else sa.false())
        return changes.with_columns(_own=pl.col("_at").is_in(self.revisions.implode()))

    def _created(self, table: sa.Table) -> pl.Series:
        """The rows that were inserted, even those that have since been deleted."""
        deleted = self.changes(table).filter(pl.col("revision_id").is_in(self.revisions.implode()))
        return pl.concat([self.reader.read(table, ["id"], revision_id=self.revisions)["id"], deleted["id"]])

    def updated(self, table: sa.Table, *columns: str) -> pl.Series:
        """The rows in which any of these columns was overwritten."""
        own = self.changes(table).filter("_own", ~pl.col("_deleted"))
        return own.filter(pl.any_horizontal(map(has, columns)))["id"].unique()

    def before(self, table: sa.Table, ids: pl.Series) -> pl.DataFrame:
        """Standing rows, with the values that they had before these revisions."""
        rows, own = self.reader.read(table, id=ids), self.changes(table).filter("_own")
        for name in set(rows.columns) - {"id"}:
            earliest = own.filter(has(name)).unique("id", keep="first").select("id", name)
            rows = rows.update(earliest, on="id", include_nulls=True)
        return rows

    def written(self, table: sa.Table, column: str, *shown: str) -> pl.DataFrame:
        """The `shown` columns of the rows whose `column` was overwritten, or that were deleted."""
        ids = self.updated(table, column)
        if self._additions:
            ids = pl.concat([ids, self.created(table)])
        parts = [self.reader.read(table, shown, id=ids), self.changes(table).filter("_own", "_deleted")]
        parts += [self._erased[table]] if table in self._erased else []
        return pl.concat(part.select(shown) for part in parts).unique()

    def values(self, table: sa.Table, column: str, **equal: object) -> pl.Series:
        """The distinct values of a column, in the rows that `Reader.read` would give."""
        if any(isinstance(value, pl.Series) and value.is_empty() for value in equal.values()):
            return pl.Series(column, dtype=pl.Int64)
        return self.reader.read(table, [column], **equal)[column].drop_nulls().unique()
