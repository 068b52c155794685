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


class DanglingReference(Exception):
    """The work would have left a row that refers to nothing, so none of it was stored."""


class Removal:
    """A transaction that deletes without keeping old values.

    Results that rested on the deleted rows go at commit, unless the transaction `reverses` an earlier one.
    """

    def __init__(self, transaction: Transaction, reverses: bool) -> None:
        self._reverses = reverses
        self.transaction = transaction
        self._is_sqlite = transaction.connection.dialect.name == "sqlite"

    def delete(self, rows: Mapping[sa.Table, pl.Series]) -> None:
        """Delete rows by their ids. Nothing that stays may refer to them."""
        for table in (schema.change, *reversed(ENTITIES)):
            if len(ids := rows.get(table, pl.Series())):
                if table in WATCHED and not self._reverses:
                    erased = self.transaction.erased
                    rows_now = self.transaction.read(table, list(parents(table)), id=ids)
                    erased[table] = pl.concat([erased.get(table, rows_now.clear()), rows_now])
                if not self._is_sqlite:
                    self.transaction.index_referrers(table, len(ids))
                self.transaction.erase(table, ids)

    def check_references(self) -> None:
        """On SQLite, do for the rows touched the check that was switched off. Raises DanglingReference."""
        transaction = self.transaction
        for table in ENTITIES if self._is_sqlite else ():
            if touched := transaction.rewritten.get(table.name):
                ids = pl.concat(touched)["id"].unique()
                standing = transaction.read(table, ["id", *parents(table)], id=ids)
                gone = ids.filter(~ids.is_in(standing["id"].implode()))
                for column in referrers(table) if len(gone) else ():
                    if transaction.connection.scalar(
                        sa.select(sa.exists().where(transaction.among(column, gone)))
                    ):
                        raise DanglingReference
                for name, parent in parents(table).items():
                    wanted = standing[name].drop_nulls().unique()
                    if transaction.read(parent, ["id"], id=wanted).height < len(wanted):
                        raise DanglingReference


@contextmanager
def removing(batch: Batch, *, reverses: bool = False) -> Iterator[Removal]:
    """A transaction that deletes. Raises DanglingReference where the outcome would break a constraint."""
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
