"""The store: a folder with the system of record, or its address, and the published snapshot."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from . import schema
from .address import read_address, without_secrets
from .batch import Batch
from .creation import lay_out
from .database import Database
from .errors import UserError
from .layout import ADDRESS, SNAPSHOT, SQLITE, LostData, is_writable, no_store, require_store
from .reader import Reader
from .snapshot.swap import HeldOpen

log = logging.getLogger(__name__)

STORED_BUT_UNPUBLISHED = (
    "The database has all of this command's changes, but the snapshot is behind. "
    "The next command brings it up to date."
)


class Store:
    """An open store. It holds no connection between transactions, so it needs no closing."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self.database = database
        self.snapshot = folder / SNAPSHOT

    @classmethod
    def at(cls, folder: Path) -> "Store":
        """The store in a folder, whatever its format. Raises LostData if its database is incomplete."""
        has_address = (folder / ADDRESS).exists()
        if has_address and (folder / SQLITE).exists():
            raise UserError(
                f"The store in {folder} is part of the way through a move to PostgreSQL. Finish it with "
                f"`earwitness init --database {without_secrets(read_address(folder))}`."
            )
        store = cls(
            folder, Database(read_address(folder)) if has_address else Database.in_file(folder / SQLITE)
        )
        store.require_whole()
        return store

    @classmethod
    def open(cls, folder: Path, *, create: bool = False) -> "Store":
        """Open a store, or create one. Raises UserError if it is missing, incomplete or of another format."""
        if not create or (folder / SNAPSHOT).exists():
            require_store(folder)
        folder.mkdir(parents=True, exist_ok=True)
        store = cls.at(folder)
        store.prepare(create=create)
        return store

    def prepare(self, *, create: bool = True) -> None:
        """Lay out an empty database. Raises UserError if it has another format."""
        if (version := self.database.version()) is not None:
            self.require_format(version)
        elif create:
            lay_out(self.database)
        else:
            raise no_store(self.folder)

    def require_format(self, version: str | None) -> None:
        """Raises UserError unless the database's format is this release's."""
        if version != schema.VERSION:
            age, remedy = "newer", "Install a newer earwitness"
            if version in schema.FORMATS:
                age, remedy = "older", "Run `earwitness upgrade`, which makes a backup first"
                if not is_writable(self.folder):
                    remedy = (
                        "Copy its folder to where you can write, and run `earwitness upgrade` on the copy"
                    )
            raise UserError(
                f"The store in {self.folder} has the {age} format {version}, and this earwitness uses "
                f"{schema.VERSION}. {remedy}."
            )

    def require_whole(self) -> None:
        """Raises LostData unless the database, of whatever format, has all that was published from it."""
        if self.snapshot.exists():
            from .snapshot.attach import read_state
            from .snapshot.publish import require_history

            # The snapshot is read first, or a writer could publish a revision that the reader cannot see.
            state = read_state(self.snapshot)
            if self.database.is_blank():
                raise LostData(self.folder, "is missing or empty")
            with self.reading() as reader:
                require_history(reader, state, self.folder)

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        """A consistent view of the system of record."""
        with self.database.reading() as connection:
            yield Reader(connection)

    @contextmanager
    def batch(
        self,
        command: str,
        arguments: Mapping[str, Any] | None = None,
        inputs: Sequence[Path] = (),
        *,
        replace: bool = False,
        dry_run: bool = False,
    ) -> Iterator[Batch]:
        """Run a writing command, and publish whatever it committed, even if it then fails."""
        batch = Batch(self.database, command, arguments or {}, inputs, replace=replace, dry_run=dry_run)
        try:
            yield batch
        except Exception:
            if batch.id:
                with suppress(Exception):  # the first error is the one to report
                    self.publish(batch)
            raise
        if not dry_run:
            try:
                self.publish(batch)
            except HeldOpen as error:
                log.warning(f"The changes are stored, but dashboards do not see them yet. {error}")
            except Exception as error:
                error.add_note(STORED_BUT_UNPUBLISHED)
                raise

    def publish(self, batch: Batch | None = None, *, rebuild: bool = False, wait: bool = True) -> None:
        """Bring the snapshot up to date. Without `wait`, leave that to a process that is already at it."""
        from .snapshot.publish import publish

        publish(self.database, self.snapshot, batch.written if batch else {}, rebuild=rebuild, wait=wait)
        if batch:
            batch.written.clear()
