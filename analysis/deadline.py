"""Lets a caller stop a long computation, which calls `check` between its steps."""

from contextvars import ContextVar
from typing import Protocol


class Overdue(Exception):
    """Nobody awaits this answer any more. It is no UserError, so that no analysis takes it for one."""


class Expiring(Protocol):
    expired: bool


current: ContextVar[Expiring | None] = ContextVar("deadline", default=None)


def check() -> None:
    """Raises Overdue if this thread's deadline has passed."""
    if (deadline := current.get()) and deadline.expired:
        raise Overdue
