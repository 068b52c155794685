"""Saying what went wrong, for the failures that are no fault of the program's."""

import errno
import os
import sys

from ..store.errors import UserError

FULL_DISK = "Make room and run the command again. Nothing that was stored has been lost."
DAMAGED = "Run `earwitness verify`, and restore a backup if it finds damage."

_EXTRAS = {
    "psycopg": "postgres",
    "torch": "embed",
    "torchaudio": "embed",
    "speechbrain": "embed",
    "distributed": "cluster",
}
# By SQLite's primary result code, and by PostgreSQL's SQLSTATE or its class.
_REMEDIES = {
    "SQLITE_FULL": FULL_DISK,
    "SQLITE_IOERR": f"The disk may be full, failing or on a network. {FULL_DISK}",
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": DAMAGED,
    "SQLITE_READONLY": "You need the right to write to the store's folder and its files.",
    "SQLITE_CANTOPEN": "You need the right to write to the store's folder and its files.",
    "53100": f"The server's disk is full. {FULL_DISK}",
    "42501": "Ask the database's owner for membership of the role that owns it.",
    "54000": "A key or name is too long for PostgreSQL to index. Keep it under 2,000 bytes.",
}


def explain(error: BaseException) -> str | None:
    """The message, with no SQL or password. None for an error that is a bug, and deserves its traceback."""
    message = _describe(error)
    return message and " ".join([message, *getattr(error, "__notes__", ())])


def _describe(error: BaseException) -> str | None:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        reason = ": ".join(filter(None, (error.filename and str(error.filename), error.strerror))) or str(
            error
        )
        # By its words, since DuckDB passes on those and not the number.
        is_full = any(os.strerror(code) in reason for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
        return f"{reason.rstrip('.')}. {FULL_DISK}" if is_full else reason
    if isinstance(error, ModuleNotFoundError) and (extra := _EXTRAS.get(str(error.name).split(".")[0])):
        return f"This needs {error.name}, which comes with the extra earwitness[{extra}]. Install that."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or work on less at a time."
    # SQLAlchemy wraps the driver's error, and its own text has the statement in it.
    cause = getattr(error, "orig", None) or error
    reason = str(cause).strip().partition("\n")[0].rstrip(".")
    if _is(cause, "duckdb"):
        return f"DuckDB failed: {reason}."
    if _is(cause, "sqlite3") or _is(cause, "psycopg"):
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
        remedy = next((text for start, text in _REMEDIES.items() if code.startswith(start)), None)
        return f"The database failed: {reason}. {remedy or 'Each table is stored whole or not at all.'}"
    return None


def _is(error: BaseException, driver: str) -> bool:
    """Without importing the driver: one that is not loaded has raised nothing."""
    return driver in sys.modules and isinstance(error, sys.modules[driver].Error)
