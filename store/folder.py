"""The store: a folder with the system of record, or its address, and the published snapshot."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from . import schema
from .batch import Batch
from .database import Database
from .errors import UserError
from .layout import ADDRESS, SNAPSHOT, SQLITE, require_store
from .reader import Reader


class Store:
    """An open store. It holds no connection between transactions, so it needs no closing."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self.database = database
        self.snapshot = folder / SNAPSHOT

    @classmethod
    def at(cls, folder: Path) -> "Store":
        """The store in a folder, whatever its schema version."""
        if (folder / ADDRESS).exists():
            url = sa.make_url((folder / ADDRESS).read_text(encoding="utf-8").strip())
        else:
            url = sa.URL.create("sqlite", database=str((folder / SQLITE).absolute()))
        return cls(folder, Database(url))

    @classmethod
    def open(cls, folder: Path, *, create: bool = False) -> "Store":
        """Open a store, or create one. Raises UserError if it is missing or of another schema version."""
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        else:
            require_store(folder)
        store = cls.at(folder)
        version = store.database.version()
        if version is None:
            from .migrations import migrate

            migrate(store.database)
        elif version < schema.VERSION:
            raise UserError(
                f"The store in {folder} has the older format {version}. Run `earwitness upgrade`."
            )
        elif version > schema.VERSION:
            raise UserError(
                f"The store in {folder} has the newer format {version}. Install a newer earwitness."
            )
        return store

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
                self.publish(batch)
            raise
        if not dry_run:
            self.publish(batch)

    def publish(self, batch: Batch | None = None, *, rebuild: bool = False, wait: bool = True) -> None:
        """Bring the snapshot up to date. Without `wait`, leave that to a process that is already at it."""
        from .snapshot.publish import publish

        publish(self.database, self.snapshot, batch.inserted if batch else {}, rebuild=rebuild, wait=wait)
