"""Rewriting a database's files, so that deleted rows can no longer be read from them."""

import logging
import time

import sqlalchemy as sa

from .. import schema
from ..database import Database, run_in_turn
from ..errors import UserError

log = logging.getLogger(__name__)

WAITING = "Waiting for other programs to finish reading what was deleted…"


def require_right_to_vacuum(database: Database) -> None:
    """Raises UserError unless this role owns the database. PostgreSQL would skip the work, and only warn."""
    if not database.is_sqlite:
        owned = "SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()"
        with database.connect() as connection:
            if not connection.exec_driver_sql(owned).scalar():
                raise UserError(
                    f"Only the owner of {database.url} can rewrite its files. Run this as that role."
                )


def vacuum(database: Database) -> None:
    """Returns only when it is done, waiting for any reader that still sees the deleted rows."""
    if database.is_sqlite:
        with database.turn(), database.connect() as connection:
            run_in_turn(connection, "PRAGMA synchronous = FULL", "VACUUM")
            _wait_while(connection, "PRAGMA wal_checkpoint(TRUNCATE)")  # its first column is 1 when blocked
    else:
        with database.connect() as connection:
            _vacuum_postgres(connection)


def _vacuum_postgres(connection: sa.Connection) -> None:
    # VACUUM FULL keeps every row that an open transaction could still see.
    now = connection.exec_driver_sql("SELECT pg_current_xact_id()::xid::text").scalar()
    older = (
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        f"AND pid <> pg_backend_pid() AND age(backend_xmin) > age('{now}'::xid)"
    )
    _wait_while(connection, older)
    for name in schema.metadata.tables:
        connection.exec_driver_sql(f'VACUUM (FULL, ANALYZE) "{name}"')
    connection.exec_driver_sql("VACUUM FULL pg_statistic")  # which holds samples of each column's values


def _wait_while(connection: sa.Connection, query: str) -> None:
    attempts = 0
    while connection.exec_driver_sql(query).scalar():
        attempts += 1
        if attempts == 3:
            log.warning(WAITING)
        time.sleep(0.2)
