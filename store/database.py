"""Connections to the system of record, set up for reading or for writing."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy import exc

from .address import PASSWORD_HINT, without_secrets
from .errors import UserError
from .layout import ADDRESS, WRITING_LOCK, is_writable, require_writable

log = logging.getLogger(__name__)

WRITER_LOCK = 0x6561727769746E  # any number that all writers of a PostgreSQL database agree on
WAITING = "Waiting for another command to finish writing…"
CONNECT_SECONDS = 15
LARGE_CACHE = "PRAGMA cache_size = -400000"  # KiB, used only as needed, for work that revisits index pages


class Unreachable(OSError):
    """The database cannot be opened. It is no UserError, since its address is not for a server's clients."""


class Absent(Unreachable):
    """The server answers, but has no such database."""


class Database:
    """A SQLite file or a PostgreSQL database. `url` is safe to show."""

    def __init__(self, url: sa.URL) -> None:
        self.url = without_secrets(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._file = Path(str(url.database))
        if not self.is_sqlite:
            query = {"connect_timeout": str(CONNECT_SECONDS), "application_name": "earwitness", **url.query}
            url = url.set(drivername="postgresql+psycopg", query=query)
        self._engine = _engine(url)

    @classmethod
    def in_file(cls, path: Path) -> "Database":
        return cls(sa.URL.create("sqlite", database=str(path.absolute())))

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """A connection outside any transaction. Raises Unreachable if there can be none."""
        self._require_unmoved()
        with ExitStack() as stack:
            engine = self._engine
            if self.is_sqlite and not is_writable(self._file, self._file.parent):
                engine = stack.enter_context(_read_only(self._file))
            try:
                connection = engine.connect()
            except exc.DBAPIError as error:
                reason = str(error.orig).strip().splitlines()[0].rstrip(".")
                hint = f" {PASSWORD_HINT}" if "password" in reason else ""
                name = self.url.database if self.is_sqlite else self.url
                # A failure to connect has no SQLSTATE, so only its words say that the server has no such one.
                kind = Absent if f'database "{self.url.database}" does not exist' in reason else Unreachable
                raise kind(f"Cannot open the database {name}: {reason}.{hint}") from None
            yield stack.enter_context(connection)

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
        with self.turn(), self.connect() as connection:
            if self.is_sqlite:
                _begin_sqlite(connection, foreign_keys)
                self._require_unmoved()
            else:
                _begin_postgres(connection)
            yield connection
            # After an error, closing the connection rolls back.
            connection.exec_driver_sql("COMMIT" if commit else "ROLLBACK")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep other writers out of a SQLite store until this one's connection has closed.

        SQLite's own lock ends at the commit, before the checkpoint that follows it. Up to SQLite 3.51.2, a
        commit during another connection's checkpoint can corrupt the file (sqlite.org/wal.html#walresetbug).
        """
        with ExitStack() as stack:
            if self.is_sqlite:
                require_writable(self._file.parent, self._file)
                lock = FileLock(self._file.with_name(WRITING_LOCK))
                try:
                    stack.enter_context(lock.acquire(timeout=1))
                except Timeout:
                    log.warning(WAITING)
                    stack.enter_context(lock.acquire())
            yield

    def version(self) -> str | None:
        """The schema version, or None for an empty database."""
        with self.reading() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def is_blank(self) -> bool:
        """Whether the database is missing or empty."""
        # Asked to open such a file, SQLite would create it, or delete the `-wal` file beside it.
        if self.is_sqlite and not (self._file.exists() and self._file.stat().st_size):
            return True
        try:
            return self.version() is None
        except Absent:
            return True

    def _require_unmoved(self) -> None:
        """A command that began before a move to PostgreSQL would write to a file that nobody reads."""
        if self.is_sqlite and self._file.with_name(ADDRESS).exists():
            raise UserError("The store has just moved to PostgreSQL. Run the command again.")


def _engine(url: sa.URL) -> sa.Engine:
    # Transactions are begun by hand, because the drivers' own give neither a stable view for
    # reading nor the writer lock. Without a pool, no connection can cross a fork.
    # PgBouncer gives each transaction any session, which may hold another client's prepared statements.
    unprepared = {} if url.get_backend_name() == "sqlite" else {"prepare_threshold": None}
    return sa.create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        poolclass=sa.NullPool,
        hide_parameters=True,
        connect_args=unprepared,
    )


@contextmanager
def _read_only(file: Path) -> Iterator[sa.Engine]:
    """Open a SQLite file without writing beside it. Raises Unreachable where what was read may be torn.

    SQLite locks a database through its `-wal` and `-shm` files, which exist only while it is in use, and
    which this user cannot create. Without them it is read with no lock, and must not change meanwhile.
    """
    before = file.stat().st_mtime_ns
    in_use = file.with_name(f"{file.name}-wal").exists()
    query = {"uri": "true", "mode": "ro", "immutable": str(int(not in_use))}
    try:
        yield _engine(sa.URL.create("sqlite", database=file.as_uri(), query=query))
    finally:
        if not in_use and file.stat().st_mtime_ns != before:
            raise Unreachable(f"Someone wrote to {file} while it was being read. Run the command again.")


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
        LARGE_CACHE,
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
