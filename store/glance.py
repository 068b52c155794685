"""Small questions to the database, for commands that would otherwise spend most of their time on imports."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from .layout import ADDRESS, PUBLISHING, SNAPSHOT, SQLITE, is_writable
from .snapshot import catalog
from .snapshot.attach import read_state

Rows = tuple[list[str], Sequence[Sequence[Any]]]  # the columns' names, and the rows

_LATEST = "SELECT version_num, id, token FROM alembic_version, revision ORDER BY id DESC LIMIT 1"


def glance(folder: Path, query: str) -> Rows:
    """Run a SELECT that both SQLite and PostgreSQL accept."""
    if _is_own_sqlite(folder):
        with closing(sqlite3.connect(folder / SQLITE)) as connection:
            cursor = connection.execute(query)
            return [column[0] for column in cursor.description], cursor.fetchall()
    from .folder import Store

    with Store.at(folder).database.reading() as connection:
        result = connection.exec_driver_sql(query)
        return list(result.keys()), result.all()


def is_plainly_current(folder: Path) -> bool:
    """Whether this is a SQLite store with nothing to publish. For any other, `Store.open` finds out more."""
    state = read_state(folder / SNAPSHOT) if _is_own_sqlite(folder) else None
    if state and state.fingerprint == catalog.fingerprint() and not (folder / PUBLISHING).exists():
        with suppress(sqlite3.DatabaseError):
            return glance(folder, _LATEST)[1] == [(state.schema_version, state.revision, state.token)]
    return False


def _is_own_sqlite(folder: Path) -> bool:
    """Whether the driver can simply open the file. `Database` knows the care that the other cases need."""
    file = folder / SQLITE
    is_filled = file.exists() and file.stat().st_size > 0
    return is_filled and is_writable(folder, file) and not (folder / ADDRESS).exists()
