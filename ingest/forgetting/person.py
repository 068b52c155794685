"""Finding the person whom a key names."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ...store.consent import SCOPES, TABLES, Role, withdrawn
from ...store.errors import UserError, examples, unknown
from ...store.history import read_changes
from ...store.reader import Reader


@dataclass(frozen=True)
class Person:
    """A key within a `scope`: a listener's study, or a speaker's corpus.

    `ids` are their rows, counting any that a correction deleted, and `since` is the revision of the first.
    `elsewhere` has the other scopes with the same key, which may or may not be the same person.
    """

    role: Role
    key: str
    scope: str
    scope_id: int | None
    ids: pl.Series
    since: int
    elsewhere: list[str]


def find_person(reader: Reader, role: Role, key: str, scope: str | None, absent: bool = False) -> Person:
    """Raises UserError for a key that is in several scopes, or in none and neither `absent` nor forgotten."""
    table, scope_table = TABLES[role], SCOPES[role]
    column = f"{scope_table.name}_id"
    columns = ["id", column, "key", "revision_id"]
    scopes: Mapping[str, int] = dict(reader.read(scope_table, ["name", "id"]).iter_rows())
    deleted = read_changes(reader, table).filter("_deleted", key=key).select(columns)
    rows = pl.concat([reader.read(table, columns, key=key), deleted])
    having = [name for name, scope_id in scopes.items() if scope_id in rows[column]]

    def was_forgotten(name: str) -> bool:
        return withdrawn(reader, role, name, pl.Series([key])).item()

    if scope is None:
        candidates = having or list(filter(was_forgotten, scopes))
        if len(candidates) > 1:
            raise UserError(
                f"There is a {role} {key!r} in each of {examples(candidates, 12)}, and they may be different "
                f"people. Say which with --{scope_table.name}."
            )
        if absent and not candidates:
            raise UserError(f"--absent needs --{scope_table.name}.")
        scope = next(iter(candidates), None)
    elif not (absent or was_forgotten(scope)):
        reader.named(scope_table, scope)
    if scope is None or not (scope in having or absent or was_forgotten(scope)):
        known = reader.read(table, ["key"], **({column: scopes[scope]} if scope else {}))["key"]
        raise UserError(
            f"{unknown(role, key, known.unique())} If their rows were undone or are not loaded yet, "
            "add --absent."
        )
    theirs = rows.filter(pl.col(column).eq_missing(scopes.get(scope)))
    since = min(theirs["revision_id"], default=0)
    others = [name for name in having if name != scope]
    return Person(role, key, scope, scopes.get(scope), theirs["id"], since, others)
