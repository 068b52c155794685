"""Write the reference pages, the GraphQL schema and the stubs from the code. A test holds them current."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, get_args

import typer
from strawberry.utils.str_converters import to_camel_case

from earwitness.api import signatures
from earwitness.api.analyses import scope
from earwitness.api.declared import analyses, answering
from earwitness.api.graphql.schema import schema
from earwitness.cli.main import registered
from earwitness.store.schema import metadata
from earwitness.store.snapshot import catalog

ROOT = Path(__file__).parent.parent
SHARED_ARGUMENTS = ("study", "task", "system", "subset", "group_by")
TEXTS = "str | Sequence[str] | None"
API = "earwitness.api"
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

ANALYSES = """\
# Analyses

Each analysis is a method of `connect()` and, in camel case, a GraphQL root field. The
[guide](../guide/analyses.md) shows them in use. They share these arguments and columns, which the sections
below leave out:
"""

STUB = """\
# Written by docs/generate.py. Change the code, then run it.
# ruff: noqa
# fmt: off
from collections.abc import Sequence

import polars as pl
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


def analysis_sections() -> Iterator[str]:
    shared = {name: get_args(getattr(scope, name.title().replace("_", "")))[1] for name in SHARED_ARGUMENTS}
    common = scope.Table("", "").columns

    def section(heading: str, function: Callable[..., Any]) -> Iterator[str]:
        signature = inspect.signature(function)
        _, *parameters = signature.parameters.values()
        listed = ", ".join(p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters)
        yield f"\n{heading}\n\n`{function.__name__}({listed})`\n\n{inspect.getdoc(function)}\n"
        described = {parameter.name: get_args(parameter.annotation)[1] for parameter in parameters}
        yield from (
            f"- `{name}`: {cell(about)}" for name, about in described.items() if shared.get(name) != about
        )
        if inspect.isclass(result := signature.return_annotation):
            yield f"\nIt gives a [`{result.__name__}`](#{result.__name__.lower()})."
        else:
            yield "\n| Column | Meaning |\n|---|---|"
            columns = get_args(result)[1].columns
            yield from (f"| `{c.name}` | {cell(c.about)} |" for c in columns if c not in common)

    yield NOTICE + ANALYSES
    yield from (f"- Argument `{name}`: {about}" for name, about in shared.items())
    yield from (f"- Column `{column.name}`: {column.about}" for column in common)
    yield "\n| Analysis | Gives |\n|---|---|"
    yield from (
        f"| [`{name}`](#{name}) | {cell(signatures.summary(one))} |" for name, one in analyses().items()
    )
    for name, analysis in analyses().items():
        yield from section(f"## {name}", analysis)
    for result in result_classes():
        yield f"\n## {result.__name__}\n\n{inspect.getdoc(result)}"
        for name, method in answering(result).items():
            yield from section(f"### {name}", method)


def result_classes() -> list[type]:
    """The objects that some analyses give in place of a frame."""
    results = (inspect.signature(analysis).return_annotation for analysis in analyses().values())
    return list(dict.fromkeys(filter(inspect.isclass, results)))


def stubs() -> Iterator[str]:
    """Descriptions stop before the columns, which `help` and the reference pages have."""
    yield STUB
    yield from (f"from {r.__module__.removeprefix(API)} import {r.__name__}" for r in result_classes())
    yield f"\nTexts = {TEXTS}\n\nclass Methods:"
    for method in map(signatures.method, signatures.names()):
        signature = str(inspect.signature(method)).replace("polars.dataframe.frame.", "pl.")
        signature = re.sub(r"\b(collections\.abc|earwitness[\w.]*)\.", "", signature).replace(TEXTS, "Texts")
        about = (method.__doc__ or "").rpartition("\n\nReturns ")[0]
        yield f"    def {method.__name__}{signature}:"
        yield textwrap.indent(f'"""{about}\n"""', " " * 8)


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
        "docs/reference/analyses.md": analysis_sections(),
        "api/methods.pyi": stubs(),
        "api/schema.graphql": [schema().as_str()],
    }
    return {ROOT / name: "\n".join(lines).rstrip() + "\n" for name, lines in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
