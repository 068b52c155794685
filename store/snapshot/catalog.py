"""The views, read from the `.sql` files in `store/views`.

Each file in `rows/`, `statistics/` and `derived/` is the relation of its name. It starts with TOML in a
comment, which gives DuckDB's comments, the GraphQL types and the reference in the manual. With
`like = "other"`, the header adds to that of another view or of a fragment.

In the SQL, `$name` stands for `fragments/name.sql`. A fragment's `[inputs]` lists the tables that its caller
must define, with their columns. It reads one as `$table`, and sees those columns alone.
`$each_task.name` unites the fragment `tasks/TASK/name.sql` of every task, by the names of their columns.
`$tasks.trait` lists the tasks whose record has that trait, and `$tasks.name` lists them all.
`$keys` is a statistic's grouping columns. Where the header says `numbered`, it is one `group_id`, whose
columns are in the table `key_groups`. `$wanted` tests the further keys for the rows that were asked for.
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
from ..quoting import literal
from ..tasks import TASKS

STORE = Path(__file__).parent.parent
FOLDER = STORE / "views"
# The Python that shapes a snapshot. It is read as text, since importing it would slow every command.
CODE = (
    *(STORE / "snapshot" / f"{name}.py" for name in ("build", "catalog", "derive", "fields", "selects")),
    STORE / "schema" / "__init__.py",  # for the format's number
    STORE / "filters.py",
    STORE / "tasks.py",
    STORE.parent / "analysis" / "detection.py",
)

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
    stored: str | None = None  # kept as a table, and refreshed when a study gains this: see `derive`
    numbered: bool = False  # its `$keys` is one integer, the `group_id` of a row of `key_groups`
    with_catch: bool = False  # its `decisions` has the catch trials too
    node: str | None = None  # the GraphQL type of a row
    rename: Mapping[str, str] = field(default_factory=dict)  # GraphQL's names for columns
    links: Mapping[str, Link] = field(default_factory=dict)


@cache
def _sources() -> dict[Path, str]:
    paths = sorted([*FOLDER.rglob("*.sql"), *FOLDER.glob("*.toml")])
    return {path.relative_to(FOLDER): path.read_text(encoding="utf-8") for path in paths}


@cache
def fingerprint() -> str:
    """Changes whenever a view or the code behind it does, so that a snapshot made otherwise gets rebuilt."""
    code = (path.read_text(encoding="utf-8") for path in CODE)
    texts = [*map(Path.as_posix, _sources()), *_sources().values(), *code]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def macros() -> list[str]:
    """The scripts that create the macros, in the order of their file names."""
    return [text for path, text in _sources().items() if path.parts[0] == "macros"]


@cache
def relations() -> dict[str, View]:
    """Every relation by its name in SQL, each after those that it reads."""
    found: dict[str, View] = {}
    for path in _sources():
        if path.parts[0] == "derived":
            header, sql = _file(path)
            found[f"derived.{path.stem}"] = View(path.stem, _expanded(sql), public=False, **header)
        elif path.parts[0] in ("rows", "statistics"):
            header, sql = _file(path)
            found[path.stem] = _view(path.stem, _expanded(sql), _inherited(header))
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


@cache
def _file(path: Path) -> tuple[dict[str, Any], str]:
    text = _sources()[path]
    header, sql = text.removeprefix("/*").split("*/", 1) if text.startswith("/*") else ("", text)
    return tomllib.loads(header), sql


def _named(name: str, *folders: str) -> tuple[dict[str, Any], str]:
    for folder in folders:
        if (path := Path(folder, f"{name}.sql")) in _sources():
            return _file(path)
    raise FileNotFoundError(f"There is no {name}.sql in {' or '.join(folders)} of {FOLDER}.")


def _expanded(sql: str, inputs: Mapping[str, str] = {}) -> str:
    """The SQL with its fragments and inputs written out. Those that a query fills in are left."""

    def fragment(folder: str, name: str) -> str:
        header, text = _named(name, folder)
        return f"\n{_expanded(text, header.get('inputs', {}))}\n"

    def piece(task: str, name: str) -> str:
        # The task's name replaces its column, as DuckDB groups by a constant three times as fast.
        rows = fragment(f"tasks/{task}", name)
        return f"SELECT * REPLACE ({literal(task)} AS task) FROM ({rows}) WHERE task = {literal(task)}"

    def written_out(match: re.Match[str]) -> str:
        kind, name = match.groups()
        if kind == "tasks":
            return ", ".join(literal(task.name) for task in TASKS.values() if getattr(task, name))
        if kind == "each_task":
            return " UNION ALL BY NAME ".join(piece(task, name) for task in TASKS)
        return f"(SELECT {inputs[name]} FROM {name})" if name in inputs else fragment("fragments", name)

    return re.sub(r"\$(?!(?:keys|wanted|studies|system)\b)(?:(tasks|each_task)\.)?(\w+)", written_out, sql)


def _inherited(header: Mapping[str, Any]) -> dict[str, Any]:
    base = (
        _inherited(_named(header["like"], "fragments", "rows", "statistics")[0]) if "like" in header else {}
    )
    tables = {key: base.get(key, {}) | header.get(key, {}) for key in ("columns", "links")}
    return {
        key: value for key, value in (base | dict(header) | tables).items() if key not in ("like", "inputs")
    }


def _view(name: str, sql: str, entry: dict[str, Any]) -> View:
    by, own = tuple(entry.pop("by", ())), entry.pop("columns")
    keys = (*by, *entry.pop("keys", ()))
    described = _shared_columns() | own
    columns = {name: Column.parse(name, described[name]) for name in (*keys, *own, *entry.pop("shared", ()))}
    links = {name: Link(**link) for name, link in entry.pop("links", {}).items()}
    order = tuple(entry.pop("order", keys))
    return View(name, sql, True, columns=columns, by=by, keys=keys, order=order, links=links, **entry)


@cache
def _shared_columns() -> dict[str, str]:
    return tomllib.loads(_sources()[Path("keys.toml")])
