"""Pointing a store folder at PostgreSQL: a new store, a colleague's, or a SQLite one that moves there."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from .. import schema
from ..address import read_address, without_secrets, write_address
from ..database import Database
from ..errors import UserError, examples
from ..folder import Store
from ..layout import ADDRESS, SQLITE
from ..reader import Reader
from .backup import back_up, record_backup
from .copying import copy_tables


@dataclass(frozen=True)
class Connected:
    """`joined` says that the database held a store already. `backup` is that of a store that moved."""

    joined: bool
    backup: Path | None = None


def use_postgres(folder: Path, url: sa.URL, backup: Path | None = None) -> Connected:
    """Make this database the folder's system of record, moving a SQLite store there if the folder has one.

    Raises UserError if the database holds anything else, or the folder belongs to another.
    """
    store = Store(folder, Database(url))
    if (folder / ADDRESS).exists() and (old := without_secrets(read_address(folder))) != store.database.url:
        raise UserError(
            f"The store in {folder} uses {old}. Choose another --store or, if that database itself has "
            f"moved, put its new address in {folder / ADDRESS}."
        )
    joined = _holds_a_store(store.database)
    if not (folder / SQLITE).exists():
        store.require_whole()
        store.prepare()
        folder.mkdir(parents=True, exist_ok=True)
        write_address(folder, url)
        store.publish()
        return Connected(joined)

    if (folder / ADDRESS).exists():
        if not (joined and _was_moved(folder / SQLITE, store)):
            raise UserError(
                f"The {SQLITE} in {folder} is not the one that moved to {store.database.url}. "
                "Put it in a folder of its own."
            )
        backup = None
    else:
        backup = _move(Store.open(folder), store.database, joined, backup)
    for suffix in ("", "-wal", "-shm"):
        (folder / f"{SQLITE}{suffix}").unlink(missing_ok=True)
    store.publish()
    return Connected(False, backup)


def _holds_a_store(database: Database) -> bool:
    with database.reading() as connection:
        tables = sa.inspect(connection).get_table_names()
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            raise UserError(f"{database.url} holds text as {encoding}. Create it with ENCODING 'UTF8'.")
    if tables and not {"alembic_version", schema.identity.name, schema.revision.name} <= set(tables):
        raise UserError(
            f"{database.url} has tables of something else: {examples(sorted(tables))}. Create an empty one."
        )
    return bool(tables)


def _was_moved(path: Path, store: Store) -> bool:
    """Whether a file was left by a move that stopped at its last step, and is not, say, an old backup."""
    with closing(sqlite3.connect(path)) as file, store.reading() as reader:
        ours = reader.read(schema.revision, ["token"])["token"]
        newest = (
            "SELECT command, token FROM revision JOIN batch ON batch.id = batch_id "
            "ORDER BY revision.id DESC LIMIT 1"
        )
        return any(command == "init" and token in ours for command, token in file.execute(newest))


def _move(source: Store, target: Database, occupied: bool, backup: Path | None) -> Path:
    if occupied:
        Store(source.folder, target).require_format(target.version())
        with source.reading() as ours, target.reading() as theirs:
            _require_nothing_to_lose(ours, Reader(theirs), target)
    backup = back_up(source, backup)
    record_backup(source, "init", backup)
    # The source's writer lock is held until the address is written, after which its writers stop.
    with source.database.writing() as reading:
        with target.writing() as writing:
            if occupied:
                _require_nothing_to_lose(Reader(reading), Reader(writing), target)
                schema.metadata.drop_all(writing)
                writing.exec_driver_sql("DROP TABLE alembic_version")
            copy_tables(reading, writing)
            writing.exec_driver_sql("ANALYZE " + ", ".join(f'"{name}"' for name in schema.metadata.tables))
        write_address(source.folder, target.url)
    return backup


def _require_nothing_to_lose(source: Reader, target: Reader, database: Database) -> None:
    """The target may be a store that was never written to, or an earlier attempt at this same move."""
    newest = target.read(schema.revision, ["id", "token"], id=target.last_revision)
    if not newest.equals(source.read(schema.revision, ["id", "token"], id=target.last_revision)):
        raise UserError(
            f"{database.url} holds another store, and two cannot be merged. To move this one, create an "
            "empty database. To use that one, give --store a new folder."
        )
