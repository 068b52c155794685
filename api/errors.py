"""What a caller may be told about an error."""

import logging
from pathlib import Path

from ..store.errors import UserError

log = logging.getLogger(__name__)

MASKED = "Internal error. The log has the details."


def explain(error: BaseException, private: Path | None = None) -> str:
    """A UserError's own message. Any other error is logged, and masked.

    With `private`, the store's absolute folder, so is a UserError that names it or wraps a fault of the
    system or a database, whose text may hold a path, an address or SQL.
    """
    if not isinstance(error, UserError):
        log.error("A request failed", exc_info=error)
        return MASKED
    wrapped = error.__cause__ or error.__context__
    library = type(wrapped).__module__.lstrip("_").partition(".")[0]
    is_fault = isinstance(wrapped, OSError) or library in ("duckdb", "sqlalchemy", "sqlite3", "psycopg")
    if private and (is_fault or str(private) in str(error)):
        log.error("A request failed: %s", error)
        return "The store cannot answer this. The server's log says why."
    return str(error)
