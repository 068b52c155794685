"""One run of a writing command, and the provenance that it leaves."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

from . import scaffolding, schema
from .consent import blanked, withdrawn_files
from .database import Database
from .dependence.commit import act_on_corrections, describe
from .sources.loading import loading
from .sources.versions import Load
from .transaction import Transaction

log = logging.getLogger(__name__)


def now() -> str:
    """The time, as the store writes it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Written(NamedTuple):
    """A transaction's new rows, and the ids of those that it updated, deleted or put back, by table."""

    inserted: Mapping[str, list[pl.DataFrame]]
    rewritten: Mapping[str, list[pl.DataFrame]]


class Batch:
    """Transactions that share a command. It gets its row, and `id`, when the first one changes something."""

    def __init__(
        self,
        database: Database,
        command: str,
        arguments: Mapping[str, Any],
        inputs: Sequence[Path],
        *,
        replace: bool,
        dry_run: bool,
    ) -> None:
        self.id: int | None = None
        self.dry_run = dry_run
        self.load: Load | None = None  # set by a command that loads files
        self.written: dict[int, Written] = {}  # by committed revision, until it is published
        self._database = database
        self._replace = replace
        self._checksum = cache(_checksum)
        self._command, self._started_at = command, now()
        self._arguments = json.loads(json.dumps(arguments, default=str))
        self._inputs = {str(path): self._checksum(path.resolve()) for path in inputs if path.is_file()}

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Take the writer lock, and commit on exit. A dry run rolls back."""
        batch_id = self.id

        def open_batch(transaction: Transaction) -> int:
            nonlocal batch_id
            if batch_id is None:
                batch_id = transaction.allot(schema.batch)
                transaction.connection.execute(sa.insert(schema.batch), self._row(transaction, batch_id))
            return batch_id

        with self._database.writing(foreign_keys=False, commit=not self.dry_run) as connection:
            transaction = Transaction(connection, open_batch, self._replace)
            with loading(transaction, self.load, self._checksum) if self.load else nullcontext():
                yield transaction
            act_on_corrections(transaction)
            if self._database.is_sqlite:
                transaction.references.check(transaction)
        if transaction.indexes:
            scaffolding.take_down(self._database)
        if transaction.dropped.total():
            log.warning(f"{'Would drop' if self.dry_run else 'Dropped'} {describe(transaction.dropped)}")
        if transaction.revision and not self.dry_run:
            self.id = batch_id
            self.written |= dict.fromkeys(transaction.revisions, Written({}, {}))
            self.written[transaction.revision] = Written(transaction.inserted, transaction.rewritten)

    def _row(self, transaction: Transaction, batch_id: int) -> dict[str, Any]:
        gone = withdrawn_files(transaction, self._inputs)
        return {
            "id": batch_id,
            "command": self._command,
            "arguments": json.dumps(blanked(self._arguments, gone), ensure_ascii=False),
            "inputs": json.dumps({path: digest for path, digest in self._inputs.items() if path not in gone}),
            "version": version("earwitness"),
            "started_at": self._started_at,
        }


def _checksum(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
