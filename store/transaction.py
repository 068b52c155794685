"""The one write path: stage a frame, compare it with what is stored, and insert what is new."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import sqlalchemy as sa

from . import bulk, conflicts, scaffolding, schema
from .conflicts import STORED
from .errors import UserError, locate
from .history import as_changes
from .integrity import References
from .reader import Reader, dtype
from .references import parts
from .sources.ledger import Ledger

IDS_PER_DELETE = 200_000
REMEDY = "If the stored value is the wrong one, run the command again with --replace."


@dataclass(frozen=True)
class Stored:
    """What `put` did. `frame` is its input, in order, with each row's `id`. Counts are of distinct keys."""

    frame: pl.DataFrame
    added: int
    updated: int
    unchanged: int

    @property
    def id(self) -> int:
        """The id of a single row."""
        return self.frame["id"].item()


class Transaction(Reader):
    """Changes that are stored whole or not at all, under one revision."""

    def __init__(
        self, connection: sa.Connection, open_batch: Callable[["Transaction"], int], replace: bool
    ) -> None:
        super().__init__(connection)
        self.replace = replace
        self.revisions: list[int] = []  # There are several after `next_revision`.
        # For publishing, by table: the new rows, and the ids of rows that were updated, deleted or put back.
        self.inserted: dict[str, list[pl.DataFrame]] = defaultdict(list)
        self.rewritten: dict[str, list[pl.DataFrame]] = defaultdict(list)
        # For finding stale results: each table and column updated, each table deleted from, and the rows
        # that were deleted without a copy in the history.
        self.updated: set[tuple[str, str]] = set()
        self.deleted: set[str] = set()
        self.erased: dict[sa.Table, pl.DataFrame] = {}
        self.dropped: Counter[sa.Table] = Counter()  # How many stale results were deleted from each table.
        self.indexes: set[str] = set()  # The temporary indexes that speed its deletes on PostgreSQL.
        self.references = References()  # Those that must hold when it commits.
        self.ledger: Ledger | None = None  # While files load, this notes which of them supplied each row.
        self._open_batch = open_batch

    @property
    def revision(self) -> int | None:
        """None until something has been changed."""
        return self.revisions[-1] if self.revisions else None

    def put(
        self,
        table: sa.Table,
        rows: pl.DataFrame | dict[str, Any],
        *,
        key: Sequence[str] = (),
        exact: Sequence[str] = (),
        keep: Sequence[str] = (),
        replace: bool | None = None,
        remedy: str = REMEDY,
        repeat_remedy: str = conflicts.CORRECT_ONE,
    ) -> Stored:
        """Store the rows whose key is new, and fill the NULLs of those already there.

        Columns that the table lacks are carried through. A NULL means "not stated", except in the
        `exact` columns. `keep` columns are never compared, and follow only when a row is updated.
        Raises Contradiction where rows disagree with each other or, unless replacing, with stored ones.
        """
        frame = _typed(table, rows if isinstance(rows, pl.DataFrame) else pl.DataFrame([rows]))
        key = list(key or table.info["key"])
        _check_storable(table, frame.select(*key, pl.col("^_(file|line)$")))  # before they are looked up
        values = [
            name for name in frame.columns if name in table.c and name not in (*key, "id", "revision_id")
        ]
        compared = [name for name in values if name not in keep]
        frame = frame if "id" in key else frame.drop("id", strict=False)
        distinct = conflicts.merge_repeats(self, table, frame, key, values, exact, repeat_remedy)
        stored = self.matching(table, distinct.select(key), ["id", *compared])
        if stored.is_empty() and distinct is frame:
            frame = self._insert(table, frame)
            self.supply(table, frame, exact)
            return Stored(frame, frame.height, 0, 0)

        stored = stored.rename({name: name + STORED for name in compared})
        paired = distinct.join(stored, on=key, how="left", nulls_equal=True, maintain_order="left")
        known = paired.filter(pl.col("id").is_not_null())
        clashes = {name: conflicts.differs(name, name in exact) for name in compared}
        if clashes and not (self.replace if replace is None else replace):
            wrong = known.filter(pl.any_horizontal(clashes.values()))
            if wrong.height:
                raise conflicts.contradiction(self, table, wrong, key, clashes, remedy)

        changed = known.with_columns(
            pl.coalesce(name, name + STORED) for name in compared if name not in exact
        ).filter(pl.any_horizontal(False, *(conflicts.differs(name, True) for name in compared)))
        self.update(table, changed.select("id", *values))
        added = self._insert(table, paired.filter(pl.col("id").is_null()))
        ids = pl.concat(part.select(dict.fromkeys([*key, "id"]).keys()) for part in (known, added))
        frame = frame.join(ids, on=key, how="left", nulls_equal=True, maintain_order="left")
        self.supply(table, frame, exact)
        return Stored(frame, added.height, changed.height, known.height - changed.height)

    def insert(self, table: sa.Table, frame: pl.DataFrame) -> pl.DataFrame:
        """Store rows that are known to be new, and return them with their `id`."""
        frame = self._insert(table, frame)
        self.supply(table, frame)
        return frame

    def supply(self, table: sa.Table, frame: pl.DataFrame, exact: Sequence[str] = ()) -> None:
        """Credit stored rows, by `id`, and their filled cells to their `_file`. `put` and `insert` do so."""
        if self.ledger:
            self.ledger.note(table, frame, exact)

    def _insert(self, table: sa.Table, frame: pl.DataFrame) -> pl.DataFrame:
        if frame.is_empty():
            return frame.with_columns(id=pl.lit(None, pl.Int64))
        revision = pl.lit(self.begin(), pl.Int64)
        first = self.allot(table, frame.height)
        frame = frame.with_columns(id=pl.int_range(first, first + frame.height))
        rows = _typed(table, frame.with_columns(revision_id=revision))
        _check_storable(table, rows)
        defaults = {
            c.name: c.server_default.arg for c in table.c if isinstance(c.server_default, sa.DefaultClause)
        }
        rows = rows.select(
            pl.col(column.name).fill_null(pl.lit(defaults.get(column.name), dtype(column)))
            if column.name in rows.columns
            else pl.lit(defaults.get(column.name), dtype(column)).alias(column.name)
            for column in table.c
        )
        self._load(table, rows)
        self._note_spans(table, rows[[0, -1]])
        if table.info.get("published"):
            self.inserted[table.name].append(rows)
        return frame

    def _load(self, table: sa.Table, rows: pl.DataFrame) -> None:
        bulk.load(self.connection, table, rows)
        self.references.note_written(table, rows)

    def update(self, table: sa.Table, frame: pl.DataFrame) -> None:
        """Overwrite the frame's columns in the rows of its `id` column, keeping the old values."""
        if frame.is_empty():
            return
        frame = _typed(table, frame)
        _check_storable(table, frame)
        old = self.read(table, frame.columns, id=frame["id"])
        frame = frame.sort("id")
        names = [name for name in frame.columns if not old[name].equals(frame[name])]
        if not names:
            return
        self._record(table, "update", old.select("id", *names))
        self.updated |= {(table.name, name) for name in names}
        self.overwrite(table, frame.select("id", *names))

    def delete(self, table: sa.Table, ids: Sequence[int] | pl.Series) -> None:
        """Delete rows that nothing refers to, with their parts, keeping their values."""
        if len(ids):
            for column in parts(table):
                self.delete(column.table, self.read(column.table, ["id"], **{column.name: ids})["id"])
            self._record(table, "delete", self.read(table, id=ids))
            self.deleted.add(table.name)
            self.erase(table, pl.Series(ids))

    def overwrite(self, table: sa.Table, frame: pl.DataFrame) -> None:
        """Like `update`, but keeps no old values, and so cannot be undone."""
        statement = sa.update(table).where(table.c.id == sa.bindparam("_id"))
        for part in frame.rename({"id": "_id"}).iter_slices(bulk.ROWS_PER_SLICE):
            self.connection.execute(statement, part.to_dicts())
        self.references.note_written(table, frame)
        self._note_rewritten(table, frame["id"])

    def erase(self, table: sa.Table, ids: pl.Series) -> None:
        """Delete just these rows, and keep no values."""
        if self.connection.dialect.name != "sqlite" and len(ids):
            self.indexes.update(scaffolding.put_up(self.connection, table, len(ids), self.begin()))
        # The newest first, because a clip refers to an older row of its own table.
        for part in ids.sort(descending=True).to_frame().iter_slices(IDS_PER_DELETE):
            self.connection.execute(sa.delete(table).where(self.among(table.c.id, part.to_series())))
        self.references.note(table, ids)
        self._note_rewritten(table, ids)

    def restore(self, table: sa.Table, rows: pl.DataFrame) -> None:
        """Put deleted rows back, with the ids and revisions that they had."""
        self._load(table, rows)
        self._note_spans(table, rows)
        self._note_rewritten(table, rows["id"])

    def restamp(self, table: sa.Table, ids: pl.Series, revision: int) -> None:
        """Make rows count as written by another revision."""
        chosen = self.among(table.c.id, ids)
        self.connection.execute(sa.update(table).where(chosen).values(revision_id=revision))
        self._note_spans(table, ids.to_frame("id").with_columns(revision_id=revision))
        self._note_rewritten(table, ids)

    def _note_rewritten(self, table: sa.Table, ids: pl.Series) -> None:
        if len(ids):
            self.rewritten[table.name].append(ids.cast(pl.Int64).to_frame("id"))

    def _note_spans(self, table: sa.Table, rows: pl.DataFrame) -> None:
        if table.info.get("entity") and rows.height:
            spans = rows.group_by("revision_id").agg(first_id=pl.min("id"), last_id=pl.max("id"))
            numbered = enumerate(spans.to_dicts(), self.allot(schema.span, spans.height))
            records = [{"id": number, "table_name": table.name, **span} for number, span in numbered]
            self.connection.execute(sa.insert(schema.span), records)

    def begin(self, *, rewrites: bool = False) -> int:
        """This transaction's revision. It is taken at the first change, so a rerun leaves no trace."""
        revision = self.revision or self.next_revision()
        if rewrites:
            mine = schema.revision.c.id == revision
            self.connection.execute(sa.update(schema.revision).where(mine).values(rewrites=True))
        return revision

    def next_revision(self) -> int:
        """Stamp what follows with a later revision, where the order of rows in two tables has a meaning."""
        self.revisions.append(revision := self.allot(schema.revision))
        row = {"id": revision, "batch_id": self._open_batch(self), "rewrites": False}
        self.connection.execute(sa.insert(schema.revision), row)
        return revision

    def allot(self, table: sa.Table, count: int = 1) -> int:
        """Reserve ids in a table, and return the first."""
        counter, this = schema.counter, schema.counter.c.name == table.name
        last = self.connection.scalar(sa.select(counter.c.last_id).where(this))
        statement = sa.insert(counter) if last is None else sa.update(counter).where(this)
        self.connection.execute(statement.values(name=table.name, last_id=(last or 0) + count))
        return (last or 0) + 1

    def _record(self, table: sa.Table, action: str, old: pl.DataFrame) -> None:
        self.begin(rewrites=table.info.get("published", False))
        self._insert(schema.change, as_changes(table, action, old))


def _typed(table: sa.Table, frame: pl.DataFrame) -> pl.DataFrame:
    return frame.cast({name: dtype(table.c[name]) for name in frame.columns if name in table.c})


def _check_storable(table: sa.Table, frame: pl.DataFrame) -> None:
    """SQLite would turn NaN into NULL, and PostgreSQL has no text with NUL in it."""
    for name, kind in frame.schema.items():
        if name in table.c and kind in (pl.Float64, pl.String):
            column = frame[name]
            bad = ~column.is_finite() if kind == pl.Float64 else column.str.contains("\0", literal=True)
            if bad.any():
                row = frame.filter(bad).row(0, named=True)
                raise UserError(f"{locate(row, name)}: {row[name]!r} cannot be stored. Correct or remove it.")
