"""Stopping the work for a served request once its time is up. Other callers have no deadline."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import duckdb

from ..analysis.deadline import Overdue, check, current

__all__ = ["Deadline", "Overdue", "check", "watched"]

T = TypeVar("T")


class Deadline:
    """One thread works under it, and another calls `expire`."""

    def __init__(self) -> None:
        self.expired = False
        self.cursors: list[duckdb.DuckDBPyConnection] = []

    def run(self, work: Callable[[], T]) -> T:
        """Do the work. After `expire`, its running query fails, and its next `check` raises Overdue."""
        previous = current.set(self)
        try:
            return work()
        finally:
            current.reset(previous)

    def expire(self) -> None:
        """Interrupt the running query. DuckDB misses this between two queries, so repeat it."""
        self.expired = True
        for cursor in self.cursors:
            with suppress(duckdb.ConnectionException):  # closed already
                cursor.interrupt()


def watched(cursor: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """The cursor, which this thread's deadline will interrupt."""
    if isinstance(deadline := current.get(), Deadline):
        deadline.cursors.append(cursor)
    return cursor
