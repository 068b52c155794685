"""Write the reference pages and the GraphQL schema from the code. A test fails if they are out of date."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from strawberry.utils.str_converters import to_camel_case

from earwitness.api.graphql.schema import schema
from earwitness.cli.main import registered
from earwitness.store.schema import metadata
from earwitness.store.snapshot import catalog

ROOT = Path(__file__).parent.parent
NOTICE = "<!-- Written by docs/generate.py. Change the code, then run it. -->\n"

COMMANDS = """\
# Commands

Every command takes `--store DIR`, before or after its name. Without it, the store is `EARWITNESS_STORE`, or
else `./earwitness-store`. The first writing command creates the store.

Results go to standard output, and progress and warnings to standard error. A mistake gets a non-zero exit
status. Running a command again changes nothing.
"""

VIEWS = """\
# Views

These are the views in `analytics.duckdb`. Each is also a
[GraphQL root field and a Python method](../guide/api.md).
Rates are fractions, and what is undefined is NULL.
[Measures](../concepts/measures.md) defines the statistics, and
[Methods](../concepts/methods.md) their intervals.
The schemas `raw` and `derived` hold what the views are made from, and may change between releases.
"""

SCHEMA = """\
# Schema

The tables of the system of record, which are the same on SQLite and PostgreSQL. Every table of users' data
also has an `id`, and a `revision_id` that leads to the batch that stored the row. `UK` marks the columns that
together identify a row. [Architecture](../architecture.md) gives the reasons.
"""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def leaves(command: Any, path: str = "earwitness") -> Iterator[tuple[str, Any]]:
    """Each command that can be run, under its full name."""
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from (
            leaves(child, f"{path} {name}") if hasattr(child, "commands") else [(f"{path} {name}", child)]
        )


def commands() -> Iterator[str]:
    yield NOTICE + COMMANDS
    for name, command in leaves(typer.main.get_command(registered())):
        about, _, example = inspect.cleandoc(command.help or "").partition("Example:")
        yield f"## `{name}`\n\n{about.strip()}\n\n```text\n{inspect.cleandoc(example)}\n```\n"
        if parameters := [parameter for parameter in command.params if parameter.name != "store"]:
            yield "| Parameter | Meaning | Default |\n|---|---|---|"
        for parameter in parameters:
            option = parameter.opts[0].startswith("-")
            label = " ".join(filter(None, [parameter.opts[0] if option else "", parameter.metavar]))
            shown = parameter.default is not None and parameter.default is not False
            default = "required" if parameter.required else f"`{parameter.default}`" if shown else ""
            yield f"| `{cell(label or parameter.name.upper())}` | {cell(parameter.help or '')} | {default} |"
        yield ""


def views() -> Iterator[str]:
    yield NOTICE + VIEWS
    yield "| View | Holds |\n|---|---|"
    yield from (f"| [`{name}`](#{name}) | {cell(view.about)} |" for name, view in catalog.views().items())
    described: dict[tuple[catalog.Column, ...], str] = {}
    for name, view in catalog.views().items():
        keys = f" Keys: {', '.join(f'`{key}`' for key in view.keys)}." if view.keys else ""
        subsets = ", which takes `subset` and `groupBy`" if view.by else ""
        yield f"\n## {name}\n\nGraphQL: `{to_camel_case(name)}`{subsets}.{keys}\n"
        values = tuple(column for column in view.columns.values() if column.name not in view.by)
        if (first := described.setdefault(values, name)) != name:
            yield f"The other columns are those of [`{first}`](#{first})."
            continue
        yield "| Column | Type | Meaning |\n|---|---|---|"
        yield from (f"| `{c.name}` | {catalog.SQL_TYPES[c.kind]} | {cell(c.about)} |" for c in values)


def tables() -> Iterator[str]:
    yield NOTICE + SCHEMA
    yield "```mermaid\nerDiagram"
    for table in metadata.tables.values():
        hidden = ("id", "revision_id") if table.info.get("entity") else ()
        columns = [column for column in table.c if column.name not in hidden]
        yield f"    {table.name} {{"
        for column in columns:
            key = " UK" if column.name in table.info.get("key", ()) else ""
            yield f"        {column.type.python_type.__name__} {column.name}{key}"
        yield "    }"
        for column in columns:
            for reference in column.foreign_keys:
                line = "|o--o{" if column.nullable else "||--o{"
                yield f'    {reference.column.table.name} {line} {table.name} : "{column.name}"'
    yield "```"


def pages() -> dict[Path, str]:
    parts = {
        "docs/reference/commands.md": commands(),
        "docs/reference/views.md": views(),
        "docs/reference/schema.md": tables(),
        "api/schema.graphql": [schema().as_str()],
    }
    return {ROOT / name: "\n".join(lines).rstrip() + "\n" for name, lines in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
