"""Backups. Each is a folder of SQLite files, and so a store in its own right, whatever the original."""

import json
import shutil
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import sqlalchemy as sa

from .. import inbox, schema
from ..batch import Batch
from ..database import Database
from ..errors import UserError
from ..folder import Store
from ..layout import SQLITE, replace_durably
from ..reader import Reader
from .copying import copy_tables

ARGUMENT = "backup"  # of the batch that records one


def back_up(store: Store, folder: Path | None = None) -> Path:
    """Copy one consistent state of the store, while others go on writing, and return the folder.

    The default is a new folder in one beside the store's. Raises UserError for a folder that holds
    anything or is within the store's.
    """
    folder = folder.expanduser().resolve() if folder else _beside(store.folder.resolve())
    if folder.is_relative_to(store.folder.resolve()):
        raise UserError(f"{folder} is within the store, and would be lost with it. Choose a folder outside.")
    work = folder / "partial"
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - {work}):
        raise UserError(f"{folder} is not an empty folder. Name a new one.")
    # Nobody may read the backup who may not read the store.
    folder.mkdir(store.folder.stat().st_mode & 0o777 | 0o700, parents=True, exist_ok=True)
    try:
        work.mkdir()
    except FileExistsError:
        raise UserError(f"{folder} holds an unfinished backup. Delete it, or name a new folder.") from None
    try:
        copy = Database.in_file(work / SQLITE)
        # The inbox comes second, so that it knows of every answer from a browser that the copy has.
        with inbox.clearing(store.folder):
            _copy(store.database, copy)
            has_inbox = inbox.copy(store.folder, work)
        # A store that is restored from this backup must know of it too.
        with Batch(copy, "backup", {ARGUMENT: folder}, (), replace=False, dry_run=False).transaction() as own:
            own.begin()
        _seal(copy)
        if has_inbox:
            replace_durably(work / inbox.INBOX, folder / inbox.INBOX)
        replace_durably(work / SQLITE, folder / SQLITE)
    finally:
        shutil.rmtree(work)
    return folder


def record_backup(store: Store, command: str, folder: Path) -> None:
    """Note the backup as a batch, so that `forget` can name it."""
    with store.batch(command, {ARGUMENT: folder}) as batch, batch.transaction() as transaction:
        transaction.begin()


def backups_since(reader: Reader, revision: int) -> list[str]:
    """The folders of the backups that were recorded after a revision."""
    later = sa.select(schema.revision.c.batch_id).where(schema.revision.c.id > revision)
    select = sa.select(schema.batch.c.arguments).where(schema.batch.c.id.in_(later))
    arguments = map(json.loads, reader.connection.scalars(select.order_by(schema.batch.c.id)))
    return list(dict.fromkeys(each[ARGUMENT] for each in arguments if ARGUMENT in each))


def _beside(store_folder: Path) -> Path:
    stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H%M%SZ")
    names = (f"{stamp}-{number}" if number > 1 else stamp for number in count(1))
    folders = (store_folder.with_name(f"{store_folder.name}-backups") / name for name in names)
    return next(folder for folder in folders if not folder.exists())


def _copy(source: Database, target: Database) -> None:
    if source.is_sqlite:
        # Through SQLite itself, since merely opening and closing the file would drop this process's locks.
        # Unlike a copy of its pages, this leaves out the remains of deleted rows.
        with source.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (target.url.database,))
    else:
        with source.reading() as reading, target.writing(foreign_keys=False) as writing:
            copy_tables(reading, writing)


def _seal(copy: Database) -> None:
    with copy.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = DELETE").close()  # one file, readable anywhere
        if (verdict := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
            raise UserError(f"The copy is damaged, and was not kept: {verdict}. Run `earwitness verify`.")
