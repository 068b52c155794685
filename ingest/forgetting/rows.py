"""Gathering the rows that go with a person: those in the tables, and those kept in `change` for `undo`."""

from collections import defaultdict
from functools import cache, partial

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.history import read_changes
from ...store.reader import Reader
from ...store.references import ENTITIES, referrers
from ...store.tasks import TASKS

# Where voices have positions, a trial goes with any of them. A sort can do without one.
ORDERED = [task.name for task in TASKS.values() if task.ordered]
UNORDERED = [task.name for task in TASKS.values() if not task.ordered]


class Doomed:
    """A growing set of rows. Ids are never reused, so one id names a row whether it stands or was deleted."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.ids: dict[sa.Table, pl.Series] = defaultdict(lambda: pl.Series(dtype=pl.Int64))
        self.history = cache(partial(read_changes, reader))

    def add(self, table: sa.Table, ids: pl.Series) -> None:
        """Add rows, with all that refer to them and all that would make no sense without them."""
        ids = ids.filter(~ids.is_in(self.ids[table].implode())).drop_nulls().unique()
        if ids.is_empty():
            return
        self.ids[table] = pl.concat([self.ids[table], ids.alias("")])
        for column in referrers(table):
            self.add(column.table, self._referring(column, ids))
        if table is schema.trial_item:
            trials = self._reader.read(table, ["trial_id"], id=ids)["trial_id"].unique()
            self.add(schema.trial, self._reader.read(schema.trial, ["id"], id=trials, task=ORDERED)["id"])
        elif table is schema.enrolment_member:
            self.add(schema.utterance, self._reader.read(table, ["enrolment_id"], id=ids)["enrolment_id"])

    def values(self, table: sa.Table, column: str) -> pl.Series:
        """The values that these rows have in a column, and any that they once had."""
        ids = self.ids[table]
        former = self.history(table).filter(pl.col("id").is_in(ids.implode()))[column]
        return pl.concat([self._reader.read(table, [column], id=ids)[column], former]).drop_nulls().unique()

    def spares(self, table: sa.Table, rows: pl.DataFrame) -> pl.DataFrame:
        """Those of a table's rows that stay."""
        return rows.filter(~pl.col("id").is_in(self.ids[table].implode()))

    def standing(self) -> dict[sa.Table, int]:
        """How many of the rows are in each table now."""
        counts = {
            table: self.ids[table].len() - self._changes(table)["_deleted"].sum()
            for table in ENTITIES
            if self.ids[table].len()
        }
        return {table: int(count) for table, count in counts.items() if count}

    def change_ids(self) -> pl.Series:
        """The old values of these rows."""
        found = (self._changes(table)["_change"] for table, ids in self.ids.items() if len(ids))
        return pl.concat([pl.Series(dtype=pl.Int64), *found])

    def _changes(self, table: sa.Table) -> pl.DataFrame:
        return self.history(table).filter(pl.col("id").is_in(self.ids[table].implode()))

    def _referring(self, column: sa.Column[int], ids: pl.Series) -> pl.Series:
        standing = self._reader.read(column.table, ["id"], **{column.name: ids})["id"]
        if column is schema.trial_item.c.utterance_id:
            # The history of a deleted item holds only ids, so it may stay. It then refers to a voice that
            # is gone, which makes `undo` refuse where it would otherwise restore only part of a trial.
            return standing
        deleted = self.history(column.table).filter("_deleted", pl.col(column.name).is_in(ids.implode()))
        return pl.concat([standing, deleted["id"]])
