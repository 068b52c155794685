"""Connections to the system of record, set up for reading or for writing."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy import exc

from .address import PASSWORD_HINT, without_secrets
from .errors import UserError
from .layout import ADDRESS

log = logging.getLogger(__name__)

WRITER_LOCK = 0x6561727769746E  # any number that all writers of a PostgreSQL database agree on
WAITING = "Waiting for another command to finish writing…"
CONNECT_SECONDS = 15


class Unreachable(OSError):
    """The database cannot be opened. It is no UserError, since its address is not for a server's clients."""


class Database:
    """A SQLite file or a PostgreSQL database. `url` is safe to show."""

    def __init__(self, url: sa.URL) -> None:
        self.url = without_secrets(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if not self.is_sqlite:
            query = {"connect_timeout": str(CONNECT_SECONDS), "application_name": "earwitness", **url.query}
            url = url.set(drivername="postgresql+psycopg", query=query)
        # Transactions are begun by hand, because the drivers' own give neither a stable view for
        # reading nor the writer lock. Without a pool, no connection can cross a fork.
        self._engine = sa.create_engine(
            url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool, hide_parameters=True
        )

    @classmethod
    def in_file(cls, path: Path) -> "Database":
        return cls(sa.URL.create("sqlite", database=str(path.absolute())))

    def connect(self) -> sa.Connection:
        """A connection outside any transaction. Raises Unreachable if there can be none."""
        self._require_unmoved()
        try:
            return self._engine.connect()
        except exc.DBAPIError as error:
            reason = str(error.orig).strip().splitlines()[0].rstrip(".")
            hint = f" {PASSWORD_HINT}" if "password" in reason else ""
            name = self.url.database if self.is_sqlite else self.url
            raise Unreachable(f"Cannot open the database {name}: {reason}.{hint}") from None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction that sees one revision throughout, and blocks no writer."""
        with self.connect() as connection:
            begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def writing(self, *, foreign_keys: bool = True, commit: bool = True) -> Iterator[sa.Connection]:
        """A transaction under the writer lock, durable on exit. Only SQLite heeds `foreign_keys`."""
        with self.connect() as connection:
            if self.is_sqlite:
                _begin_sqlite(connection, foreign_keys)
                self._require_unmoved()
            else:
                _begin_postgres(connection)
            yield connection
            # After an error, closing the connection rolls back.
            connection.exec_driver_sql("COMMIT" if commit else "ROLLBACK")

    def version(self) -> str | None:
        """The schema version, or None for an empty database."""
        with self.reading() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _require_unmoved(self) -> None:
        """A command that began before a move to PostgreSQL would write to a file that nobody reads."""
        if self.is_sqlite and Path(str(self.url.database)).with_name(ADDRESS).exists():
            raise UserError("The store has just moved to PostgreSQL. Run the command again.")


def run_in_turn(connection: sa.Connection, *statements: str) -> None:
    """Run SQLite statements, for as long as another writer is in the way. Ctrl-C ends the wait."""
    waited = False
    while True:
        try:
            for statement in ("PRAGMA busy_timeout = 1000", *statements):
                connection.exec_driver_sql(statement).close()
            return
        except exc.OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            if not waited:
                log.warning(WAITING)
            waited = True


def _begin_sqlite(connection: sa.Connection, foreign_keys: bool) -> None:
    run_in_turn(
        connection,
        "PRAGMA journal_mode = WAL",
        "PRAGMA synchronous = FULL",
        "PRAGMA cache_size = -400000",  # KiB, used only as needed: bulk loads revisit index pages
        "PRAGMA temp_store = MEMORY",  # for the journal that each multi-row statement keeps
        f"PRAGMA foreign_keys = {int(foreign_keys)}",
        "BEGIN IMMEDIATE",
    )


def _begin_postgres(connection: sa.Connection) -> None:
    # READ COMMITTED, so that statements after the wait see what the previous writer stored.
    connection.exec_driver_sql("BEGIN ISOLATION LEVEL READ COMMITTED")
    if not connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({WRITER_LOCK})").scalar():
        log.warning(WAITING)
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})")
