"""Stopping the work for a served request once its time is up. Other callers have no deadline."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

import duckdb

T = TypeVar("T")


class Overdue(Exception):
    """Nobody awaits this answer any more. It is no UserError, so that no analysis takes it for one."""


class Deadline:
    """One thread works under it, and another calls `expire`."""

    def __init__(self) -> None:
        self.expired = False
        self.cursors: list[duckdb.DuckDBPyConnection] = []

    def run(self, work: Callable[[], T]) -> T:
        """Do the work. After `expire`, its running query fails, and its next `check` raises Overdue."""
        previous = _current.set(self)
        try:
            return work()
        finally:
            _current.reset(previous)

    def expire(self) -> None:
        """Interrupt the running query. DuckDB misses this between two queries, so repeat it."""
        self.expired = True
        for cursor in self.cursors:
            with suppress(duckdb.ConnectionException):  # closed already
                cursor.interrupt()


_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


def check() -> None:
    """Raises Overdue if this thread's deadline has passed."""
    if (deadline := _current.get()) and deadline.expired:
        raise Overdue


def watched(cursor: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """The cursor, which this thread's deadline will interrupt."""
    if deadline := _current.get():
        deadline.cursors.append(cursor)
    return cursor
