"""The views, read from the `.sql` files in `store/views`.

A file starts with TOML in a comment, which names its views and describes their columns. That one
description gives DuckDB's comments, the GraphQL types and the reference in the manual.
"""

import hashlib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from ..errors import unknown

FOLDER = Path(__file__).parent.parent / "views"

SQL_TYPES = {
    "text": "VARCHAR",
    "int": "BIGINT",
    "id": "BIGINT",
    "float": "DOUBLE",
    "bool": "BOOLEAN",
    "time": "TIMESTAMP",
    "attributes": "MAP(VARCHAR, VARCHAR)",
}


@dataclass(frozen=True)
class Column:
    name: str
    kind: str  # a key of SQL_TYPES
    required: bool
    about: str

    @classmethod
    def parse(cls, name: str, description: str) -> "Column":
        """Read a description such as `int!: How many.`, where `!` says that it is never NULL."""
        kind, about = description.split(": ", 1)
        return cls(name, kind.rstrip("!"), kind.endswith("!"), about)


@dataclass(frozen=True)
class Link:
    """The rows of another view that belong to a row. `on` maps that view's columns to this one's."""

    view: str
    on: Mapping[str, str]
    many: bool = False


@dataclass(frozen=True)
class View:
    """A relation in the snapshot. A statistic has `by`, the columns that it groups `decisions` by."""

    name: str
    sql: str
    public: bool
    about: str = ""
    columns: Mapping[str, Column] = field(default_factory=dict)
    by: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    order: tuple[str, ...] = ()  # columns that together tell its rows apart
    only: str = "true"
    stored: str | None = None  # kept as a table, and refreshed when a study gains this: see `derive`
    node: str | None = None  # the GraphQL type of a row
    rename: Mapping[str, str] = field(default_factory=dict)  # GraphQL's names for columns
    links: Mapping[str, Link] = field(default_factory=dict)


@cache
def _sources() -> dict[Path, str]:
    paths = sorted([*FOLDER.rglob("*.sql"), *FOLDER.glob("*.toml")])
    return {path.relative_to(FOLDER): path.read_text(encoding="utf-8") for path in paths}


def fingerprint() -> str:
    """Changes whenever a view does, so that a snapshot with other views gets rebuilt."""
    return hashlib.sha256("\0".join(_sources().values()).encode()).hexdigest()


def macros() -> list[str]:
    """The scripts that create the macros, in the order of their file names."""
    return [text for path, text in _sources().items() if path.parts[0] == "macros"]


@cache
def relations() -> dict[str, View]:
    """Every relation by its name in SQL, each after those that it reads."""
    shared = tomllib.loads(_sources()[Path("keys.toml")])
    files = {
        path.stem: _split(text)
        for path, text in _sources().items()
        if path.suffix == ".sql" and path.parts[0] != "macros"
    }

    def expand(sql: str) -> str:
        return re.sub(
            r"\$(?!(?:keys|studies|system)\b)(\w+)", lambda match: f"\n{expand(files[match[1]][1])}\n", sql
        )

    found: dict[str, View] = {}
    for header, sql in files.values():
        for name, entry in header.get("derived", {}).items():
            found[f"derived.{name}"] = View(name, expand(sql), public=False, **entry)
        for name, entry in header.get("view", {}).items():
            found[name] = _view(name, expand(sql), entry, header.get("columns", {}), shared)
    reads = {
        name: sorted((set(re.findall(r"\b(?:FROM|JOIN)\s+([\w.]+)", view.sql)) & found.keys()) - {name})
        for name, view in found.items()
    }
    return {name: found[name] for name in TopologicalSorter(reads).static_order()}


def views() -> dict[str, View]:
    """The views that users read, in alphabetical order."""
    return {name: view for name, view in sorted(relations().items()) if view.public}


def view(name: str) -> View:
    """Raises UserError, suggesting the nearest name, if there is no such view."""
    if name not in views():
        raise unknown("view", name, views())
    return views()[name]


def _split(text: str) -> tuple[dict[str, Any], str]:
    if not text.startswith("/*"):
        return {}, text
    header, sql = text.removeprefix("/*").split("*/", 1)
    return tomllib.loads(header), sql


def _view(name: str, sql: str, entry: dict[str, Any], own: dict[str, str], shared: dict[str, str]) -> View:
    by = tuple(entry.pop("by", ()))
    keys = (*by, *entry.pop("keys", ()))
    described = shared | own
    columns = {name: Column.parse(name, described[name]) for name in (*keys, *own, *entry.pop("shared", ()))}
    links = {name: Link(**link) for name, link in entry.pop("links", {}).items()}
    order = tuple(entry.pop("order", keys))
    return View(name, sql, True, columns=columns, by=by, keys=keys, order=order, links=links, **entry)
