"""Deleting many rows for good. SQLite's check of each row's references is put off, and made once a table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..batch import Batch
from ..dependence.rules import WATCHED
from ..references import ENTITIES, parents, referrers
from ..transaction import Transaction

ROWS_PER_DELETE = 200_000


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
                    self.transaction.index_referrers(table, len(ids))
                # The newest first, because a clip refers to an older row of its own table.
                for part in ids.sort(descending=True).to_frame().iter_slices(ROWS_PER_DELETE):
                    chosen = self.transaction.among(table.c.id, part.to_series())
                    self._connection.execute(sa.delete(table).where(chosen))

    def check_references(self) -> None:
        """On SQLite, do once for each table the check that was switched off. Raises DanglingReference."""
        for table in self.altered if self._is_sqlite else ():
            if self._connection.exec_driver_sql(f'PRAGMA foreign_key_check("{table.name}")').first():
                raise DanglingReference


@contextmanager
def removing(batch: Batch, *, reverses: bool = False) -> Iterator[Removal]:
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
