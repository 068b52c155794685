"""Deleting many rows for good, in time that grows with the tables' size and not with its square.

Most foreign keys have no index, which keeps loading quick. Left to itself, a database would then scan each
referring table once for every row deleted.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..batch import Batch
from ..database import Database
from ..dependence.rules import WATCHED
from ..transaction import Transaction
from .references import ENTITIES, parents, referrers

ROWS_PER_DELETE = 200_000
MOST_SCANS = 20  # about what building an index costs
MOST_ROWS_SCANNED = 2_000_000  # a fraction of a second
INDEX_PREFIX = "removal_"


class DanglingReference(Exception):
    """The work would have left a row that refers to nothing, so none of it was stored."""


class Removal:
    """A transaction that deletes without keeping old values. Add to `altered` a table written directly.

    Results that rested on the deleted rows go at commit, unless the transaction `reverses` an earlier one.
    """

    def __init__(self, transaction: Transaction, reverses: bool) -> None:
        self._reverses = reverses
        self.transaction = transaction
        self.altered: set[sa.Table] = set()
        self._connection = transaction.connection
        self._is_sqlite = self._connection.dialect.name == "sqlite"

    def delete(self, rows: Mapping[sa.Table, pl.Series]) -> None:
        """Delete rows by their ids. Nothing that stays may refer to them."""
        for table in (schema.change, *reversed(ENTITIES)):
            if len(ids := rows.get(table, pl.Series())):
                self.altered.update(column.table for column in referrers(table))
                if table in WATCHED and not self._reverses:
                    erased = self.transaction.erased
                    rows_now = self.transaction.read(table, list(parents(table)), id=ids)
                    erased[table] = pl.concat([erased.get(table, rows_now.clear()), rows_now])
                if not self._is_sqlite:
                    self._index_referrers(table, len(ids))
                # The newest first, because a clip refers to an older row of its own table.
                for part in ids.sort(descending=True).to_frame().iter_slices(ROWS_PER_DELETE):
                    chosen = self.transaction.among(table.c.id, part.to_series())
                    self._connection.execute(sa.delete(table).where(chosen))

    def check_references(self) -> None:
        """On SQLite, do once for each table the check that was switched off. Raises DanglingReference."""
        for table in self.altered if self._is_sqlite else ():
            if self._connection.exec_driver_sql(f'PRAGMA foreign_key_check("{table.name}")').first():
                raise DanglingReference

    def _index_referrers(self, table: sa.Table, deletes: int) -> None:
        sizes = dict(self.transaction.query(sa.select(schema.counter)).iter_rows())
        for column in referrers(table):
            scanned = deletes * sizes.get(column.table.name, 0)
            if deletes > MOST_SCANS and scanned > MOST_ROWS_SCANNED and not _is_indexed(column):
                name = f"{INDEX_PREFIX}{self.transaction.revision}_{column.table.name}_{column.name}"
                self._connection.exec_driver_sql(
                    f'CREATE INDEX IF NOT EXISTS {name} ON "{column.table.name}" ({column.name})'
                )


@contextmanager
def removing(database: Database, batch: Batch, *, reverses: bool = False) -> Iterator[Removal]:
    """A transaction after which the snapshot is rebuilt.

    Raises DanglingReference where the outcome would break a constraint.
    """
    try:
        with batch.transaction(foreign_keys=False) as transaction:
            removal = Removal(transaction, reverses)
            yield removal
            removal.check_references()
    except Exception as error:
        # The bulk loader raises the driver's own errors, and SQLAlchemy wraps the rest.
        if any(kind.__name__ == "IntegrityError" for kind in type(error).__mro__):
            raise DanglingReference from error
        raise
    if not database.is_sqlite:
        _drop_indexes(database)


def _is_indexed(column: sa.Column[int]) -> bool:
    table = column.table
    whole = (index for index in table.indexes if index.dialect_options["postgresql"]["where"] is None)
    leading = [*table.info["key"][:1], *(index.columns[0].name for index in whole)]
    return column.name in leading


def _drop_indexes(database: Database) -> None:
    """After the commit, since within it a drop would lock readers out. Those left by a kill go too."""
    with database.connect() as connection:
        listed = sa.text(
            "SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON oid = indexrelid "
            "WHERE starts_with(relname, :prefix) AND pg_table_is_visible(oid) "
            "AND indrelid::regclass::text = ANY(:tables) AND pg_has_role(relowner, 'USAGE')"
        )
        tables = [table.name for table in ENTITIES]
        for name in connection.scalars(listed, {"prefix": INDEX_PREFIX, "tables": tables}).all():
            connection.exec_driver_sql(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")
