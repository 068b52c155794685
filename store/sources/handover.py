"""Before an undo: passing a batch's rows and values to the standing sources that supplied them too.

The history is rewritten as if those sources had stored them, so undoing them later leaves the right state.
"""

from collections import Counter

import polars as pl
import sqlalchemy as sa

from .. import bulk, schema
from ..history import as_changes, has, read_changes
from ..reader import dtype
from ..references import parts
from ..transaction import Transaction
from . import supplies
from .supplies import ROW, without


def hand_over(tx: Transaction, revisions: pl.Series) -> Counter[sa.Table]:
    """Hand over what these revisions wrote, and count the rows concerned."""
    sources = supplies.sources(tx).filter(~pl.col("revision_id").is_in(revisions.implode()))
    returning = read_changes(tx, schema.source, tx.among(schema.change.c.revision_id, revisions))["id"]
    standing = sources.filter(~pl.col("replaced") | pl.col("id").is_in(returning.implode()))
    kept = Counter[sa.Table]()
    for table in supplies.stated_columns(tx, standing["id"]):
        # Newest first, so that a source which outlives two of them ends up with the oldest value.
        for revision in revisions.sort(descending=True):
            kept[table] += _Handover(tx, table, revision, standing, revisions).run()
    return +kept


class _Handover:
    """That of one revision's work in one table."""

    def __init__(
        self,
        tx: Transaction,
        table: sa.Table,
        revision: int,
        standing: pl.DataFrame,
        undone: pl.Series,
    ) -> None:
        self.tx, self.table, self.revision = tx, table, revision
        self.standing = standing
        self.known = pl.concat([standing["revision_id"], undone])
        self.columns = [column for column in table.c if column.name not in ("id", "revision_id")]

    def run(self) -> int:
        tx, table = self.tx, self.table
        added = self._earliest(tx.read(table, ["id"], revision_id=self.revision)["id"], ROW)
        updated = tx.read(
            schema.change, ["row_id"], revision_id=self.revision, table_name=table.name, action="update"
        )
        ids = pl.concat([added["id"], self._earliest(updated["row_id"], ROW, after=self.revision)["id"]])
        if ids.is_empty():
            return 0
        changes = read_changes(tx, table, tx.among(schema.change.c.row_id, ids), with_bytes=True)
        changes = changes.filter(pl.col("_at") >= self.revision)
        # A row is not handed over if it was deleted since, or changed by anything but a standing file,
        # because no source then says which of its values to keep.
        ids = without(
            ids, changes.filter(~pl.col("_at").is_in(self.known.implode()) | pl.col("_deleted"))["id"]
        )
        rows = (
            tx.read(table, id=ids)
            .join(added, on="id", how="left")
            .filter(pl.col("heir").is_not_null() | (pl.col("revision_id") != self.revision))
        )
        rows = self._wholly_stated(rows)
        changes = changes.join(rows.select("id", "heir"), on="id", maintain_order="left")
        self._rewrite_history(rows, changes)
        for (heir,), inherited in rows.drop_nulls("heir").group_by("heir"):
            for column in (table.c.id, *parts(table)):
                mine = tx.read(
                    column.table, ["id"], revision_id=self.revision, **{column.name: inherited["id"]}
                )
                tx.restamp(column.table, mine["id"], heir)
        return rows.height

    def _earliest(self, ids: pl.Series, column: str, *, after: int = 0) -> pl.DataFrame:
        """The revision of the first standing source, its `heir`, that has each row or states its cell."""
        sources = self.standing.filter(pl.col("revision_id") > after)["id"]
        column = ROW if column in self.table.info["key"] else column
        found = supplies.suppliers(self.tx, self.table, ids, sources, column)
        return found.group_by("id").agg(heir=pl.col("revision_id").min())

    def _wholly_stated(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Without the rows that have a value which cannot be emptied, and which no other source states."""
        for column in self.columns:
            if not (column.nullable or column.foreign_keys):
                blank = (
                    column.server_default.arg if isinstance(column.server_default, sa.DefaultClause) else None
                )
                blank = {pl.String: blank or "", pl.Boolean: False}.get(dtype(column))
                restated = pl.col("id").is_in(self._earliest(rows["id"], column.name)["id"].implode())
                rows = rows.filter(
                    pl.col("heir").is_null() | restated | pl.col(column.name).eq_missing(blank)
                )
        return rows

    def _rewrite_history(self, rows: pl.DataFrame, changes: pl.DataFrame) -> None:
        """Record each cell that the revision wrote as written by the first source to state it, if any."""
        inherited = rows.drop_nulls("heir")
        own = changes.filter(pl.col("_at") == self.revision, pl.col("heir").is_null())
        later = changes.filter(pl.col("_at") > self.revision, pl.col("_at").ne_missing(pl.col("heir")))
        records = []
        for column in self.columns:
            name = column.name
            overwritten = own.filter(has(name)).unique("id", keep="first").select("id", name)
            cells = [
                overwritten.join(
                    self._earliest(overwritten["id"], name, after=self.revision), on="id", how="left"
                )
            ]
            if column.nullable:
                next_change = changes.filter(has(name), pl.col("_at") > self.revision).unique(
                    "id", keep="first"
                )
                given = inherited.select("id", name, first="heir").update(
                    next_change.select("id", name), on="id", include_nulls=True
                )
                given = given.filter(pl.col(name).is_not_null()).with_columns(
                    pl.lit(None, dtype(column)).alias(name)
                )
                given = given.join(self._earliest(given["id"], name), on="id", how="left")
                cells.append(given.filter(pl.col("heir").ne_missing(pl.col("first"))).drop("first"))
            written = pl.concat(cells).select("id", name, revision_id=pl.col("heir").fill_null(self.revision))
            records += [written, later.filter(has(name)).select("id", name, revision_id="_at")]
        change = schema.change
        self.tx.erase(change, changes["_change"])
        for cells in filter(len, records):
            first = self.tx.allot(change, cells.height)
            kept = as_changes(self.table, "update", cells.drop("revision_id")).with_columns(
                cells["revision_id"], id=pl.int_range(first, first + cells.height)
            )
            bulk.load(self.tx.connection, change, kept)
