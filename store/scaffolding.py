"""Indexes that last for one transaction, so that deleting many rows does not take the square of the time.

Most foreign keys have no index, which keeps loading quick. Left to itself, PostgreSQL would then scan each
referring table once for every row deleted.
"""

import sqlalchemy as sa

from . import schema
from .database import Database
from .references import ENTITIES, referrers

MOST_SCANS = 20  # Building an index costs about as much as this many scans of its table.
MOST_ROWS_SCANNED = 2_000_000  # Scanning so many rows takes a fraction of a second.
INDEX_PREFIX = "removal_"


def put_up(connection: sa.Connection, table: sa.Table, deletes: int, revision: int) -> list[str]:
    """Index the columns that refer to a table, where so many deletes make it worth it. Returns the names."""
    if deletes <= MOST_SCANS:
        return []
    sizes, names = dict(connection.execute(sa.select(schema.counter)).all()), []
    for column in referrers(table):
        if deletes * sizes.get(column.table.name, 0) > MOST_ROWS_SCANNED and not _is_indexed(column):
            names.append(f"{INDEX_PREFIX}{revision}_{column.table.name}_{column.name}")
            connection.exec_driver_sql(
                f'CREATE INDEX IF NOT EXISTS {names[-1]} ON "{column.table.name}" ({column.name})'
            )
    return names


def take_down(database: Database) -> None:
    """After the commit, since within it a drop would lock readers out. Those left by a kill go too."""
    with database.connect() as connection:
        listed = sa.text(
            "SELECT indexrelid::regclass::text FROM pg_index JOIN pg_class ON oid = indexrelid "
            "WHERE starts_with(relname, :prefix) AND pg_table_is_visible(oid) "
            "AND indrelid::regclass::text = ANY(:tables) AND pg_has_role(relowner, 'USAGE')"
        )
        tables = [table.name for table in ENTITIES]
        for name in connection.scalars(listed, {"prefix": INDEX_PREFIX, "tables": tables}).all():
            connection.exec_driver_sql(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")


def _is_indexed(column: sa.Column[int]) -> bool:
    table = column.table
    whole = (index for index in table.indexes if index.dialect_options["postgresql"]["where"] is None)
    leading = [*table.info["key"][:1], *(index.columns[0].name for index in whole)]
    return column.name in leading
