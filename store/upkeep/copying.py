"""Copying a whole system of record from one database to another, of either kind."""

import sqlalchemy as sa

from .. import bulk
from ..migrations import apply_migrations
from ..pages import pages
from ..reader import Reader

ROWS_PER_READ = 50_000


def copy_tables(source: sa.Connection, target: sa.Connection) -> int:
    """Give an empty target the source's format and every row, and return their number.

    The tables are those found in the target, so an older format is copied as it is.
    """
    apply_migrations(target, source.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
    found = sa.MetaData()
    found.reflect(target, only=lambda name, _: name != "alembic_version")
    copied = 0
    for table in found.sorted_tables:
        (key,) = table.primary_key
        for page in pages(Reader(source), sa.select(table), key, ROWS_PER_READ):
            bulk.load(target, table, page)
            copied += page.height
    return copied
