"""Which tables of users' data refer to which, as the schema's foreign keys tell it."""

from collections.abc import Iterable
from functools import cache

import sqlalchemy as sa

from . import schema

# Each table comes after those that it refers to.
ENTITIES = tuple(table for table in schema.metadata.sorted_tables if table.info.get("entity"))


@cache
def parents(table: sa.Table) -> dict[str, sa.Table]:
    """The table that each of this one's columns refers to, apart from the revision."""
    targets = {key.parent.name: key.column.table for key in table.foreign_keys}
    return {name: targets[name] for name in sorted(targets) if targets[name] is not schema.revision}


@cache
def referrers(table: sa.Table) -> list[sa.Column[int]]:
    """The columns that refer to a table."""
    return [other.c[name] for other in ENTITIES for name, to in parents(other).items() if to is table]


def parts(table: sa.Table) -> list[sa.Column[int]]:
    """The columns through which rows are part of this table's."""
    return [column for column in referrers(table) if column.table.info["part_of"] == column.name]


def with_descendants(tables: Iterable[sa.Table]) -> set[sa.Table]:
    """These tables, and all that refer to them however indirectly."""
    found = set(tables)
    for table in ENTITIES:
        if found.intersection(parents(table).values()):
            found.add(table)
    return found


def with_ancestors(tables: Iterable[sa.Table]) -> set[sa.Table]:
    """These tables, and all that they refer to however indirectly."""
    found = set(tables)
    for table in reversed(ENTITIES):
        if table in found:
            found.update(parents(table).values())
    return found
