"""Which study or corpus a row belongs to, as the schema's foreign keys tell it."""

from functools import cache

import sqlalchemy as sa

from .. import schema
from ..references import parents

ROOTS = (schema.study, schema.corpus)


@cache
def owners(table: sa.Table) -> tuple[tuple[sa.Column[int], sa.Table], ...]:
    """The references that lead from a table to a study or corpus, each with its parent. There may be none.

    A row's owner is the first thing that it must refer to: a response belongs to its listener.
    """
    targets = parents(table)
    for column in table.c:
        parent = None if column.nullable else targets.get(column.name)
        if parent is not None and (parent in ROOTS or owners(parent)):
            return ((column, parent), *owners(parent))
    return ()


def root(table: sa.Table) -> sa.Table | None:
    """The table of the studies or that of the corpora. None for what they all share, such as systems."""
    last = owners(table)[-1][1] if owners(table) else table
    return last if last in ROOTS else None


def with_owners(table: sa.Table) -> sa.FromClause:
    """The table, joined with each owner up to its `root`."""
    joined: sa.FromClause = table
    for column, parent in owners(table):
        joined = joined.join(parent, parent.c.id == column)
    return joined
