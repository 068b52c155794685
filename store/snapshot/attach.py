"""Opening a snapshot file, and reading which state of the store it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import duckdb

from ..quoting import literal

T = TypeVar("T")

MEMORY_LIMIT = "3000MB"


@dataclass(frozen=True)
class State:
    """`token` is that of the revision, and tells this history from another store's or a restored one's."""

    generation: int
    revision: int
    token: str | None
    fingerprint: str
    schema_version: str


def attach(path: Path, options: str = "READ_ONLY", spill: Path | None = None) -> duckdb.DuckDBPyConnection:
    """Attach the file to a new in-memory instance.

    Connecting to the path itself would hand back the old file for as long as this process holds it.
    With a `spill` folder, queries stay within MEMORY_LIMIT by using the disk.
    """
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    connection.execute(f"ATTACH {literal(str(path))} AS analytics ({options}); USE analytics")
    connection.execute("SET enable_progress_bar = false")
    if spill:
        connection.execute(f"SET memory_limit = '{MEMORY_LIMIT}'; SET temp_directory = {literal(str(spill))}")
    return connection


def with_enough_memory(connection: duckdb.DuckDBPyConnection, work: Callable[[], T]) -> T:
    """Run repeatable work. Not every query can spill, and one that cannot gets the machine's memory."""
    try:
        return work()
    except duckdb.OutOfMemoryException:
        connection.execute("RESET memory_limit")
        return work()


def read_state(path: Path) -> State | None:
    """None if the file is missing or unreadable, in which case it needs rebuilding."""
    try:
        return _state(path.absolute(), identify(path))
    except (duckdb.Error, FileNotFoundError):
        return None


def identify(path: Path) -> tuple[int, int]:
    """What tells a file from the next one of its name."""
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


@lru_cache(maxsize=8)
def _state(path: Path, _file: tuple[int, int]) -> State:
    with attach(path) as connection:
        columns = "generation, revision, token, fingerprint, schema_version"
        return State(*connection.execute(f"SELECT {columns} FROM derived.state").fetchall()[0])
