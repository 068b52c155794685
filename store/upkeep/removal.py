"""Deleting many rows for good."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..batch import Batch
from ..dependence.rules import WATCHED
from ..integrity import DanglingReference
from ..references import ENTITIES, parents
from ..transaction import Transaction


class Removal:
    """A transaction that deletes without keeping old values.

    Results that rested on the deleted rows go at commit, unless the transaction `reverses` an earlier one.
    """

    def __init__(self, transaction: Transaction, reverses: bool) -> None:
        self._reverses = reverses
        self.transaction = transaction

    def delete(self, rows: Mapping[sa.Table, pl.Series]) -> None:
        """Delete rows by their ids. Nothing that stays may refer to them."""
        for table in (schema.change, *reversed(ENTITIES)):
            if len(ids := rows.get(table, pl.Series())):
                if table in WATCHED and not self._reverses:
                    erased = self.transaction.erased
                    rows_now = self.transaction.read(table, list(parents(table)), id=ids)
                    erased[table] = pl.concat([erased.get(table, rows_now.clear()), rows_now])
                self.transaction.erase(table, ids)


@contextmanager
def removing(batch: Batch, *, reverses: bool = False) -> Iterator[Removal]:
    """A transaction that deletes. Raises DanglingReference where the outcome would break a constraint."""
    try:
        with batch.transaction() as transaction:
            yield Removal(transaction, reverses)
    except Exception as error:
        # The bulk loader raises the driver's own errors, and SQLAlchemy wraps the rest.
        if any(kind.__name__ == "IntegrityError" for kind in type(error).__mro__):
            raise DanglingReference("This would break a constraint, so nothing was changed.") from error
        raise
