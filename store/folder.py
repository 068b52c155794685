"""The store: a folder with the system of record, or its address, and the published snapshot."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from . import schema
from .address import read_address, without_secrets
from .batch import Batch
from .database import Database
from .errors import UserError
from .layout import ADDRESS, SNAPSHOT, SQLITE, require_store
from .reader import Reader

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
        """The store in a folder, whatever its schema version."""
        if not (folder / ADDRESS).exists():
            return cls(folder, Database.in_file(folder / SQLITE))
        if (folder / SQLITE).exists():
            raise UserError(
                f"The store in {folder} is part of the way through a move to PostgreSQL. Finish it with "
                f"`earwitness init --database {without_secrets(read_address(folder))}`."
            )
        return cls(folder, Database(read_address(folder)))

    @classmethod
    def open(cls, folder: Path, *, create: bool = False) -> "Store":
        """Open a store, or create one. Raises UserError if it is missing or of another schema version."""
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        else:
            require_store(folder)
        store = cls.at(folder)
        store.prepare()
        return store

    def prepare(self) -> None:
        """Lay out an empty database. Raises UserError if it has another schema version."""
        version = self.database.version()
        if version is None:
            from .migrations import migrate

            migrate(self.database)
        elif version != schema.VERSION:
            age, remedy = "newer", "Install a newer earwitness"
            if version in schema.FORMATS:
                age, remedy = "older", "Run `earwitness upgrade`, which makes a backup first"
            raise UserError(
                f"The store in {self.folder} has the {age} format {version}, and this earwitness uses "
                f"{schema.VERSION}. {remedy}."
            )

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
            except Exception as error:
                error.add_note(STORED_BUT_UNPUBLISHED)
                raise

    def publish(self, batch: Batch | None = None, *, rebuild: bool = False, wait: bool = True) -> None:
        """Bring the snapshot up to date. Without `wait`, leave that to a process that is already at it."""
        from .snapshot.publish import publish

        publish(self.database, self.snapshot, batch.inserted if batch else {}, rebuild=rebuild, wait=wait)
