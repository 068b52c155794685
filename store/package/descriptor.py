"""`datapackage.json`, which documents each table and holds its checksum, and the README that goes with it."""

import hashlib
import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..references import parents
from .tables import STEP, file_name, types

DESCRIPTOR = "datapackage.json"
OURS = "earwitness"  # the descriptor's entry with the store format and the list of tables

_TYPES = {pl.Int64: "integer", pl.Float64: "number", pl.String: "string", pl.Boolean: "boolean"}
_ABOUT = (
    "The whole record of a voice identity study, with its corpora, but without audio or speaker vectors. "
    "A column that ends in `_id` holds the `id` of a row in another table. Text that a spreadsheet would run "
    "as a formula has one more apostrophe before it. `earwitness ingest package FOLDER` loads it."
)


@cache
def meanings() -> dict[str, dict[str, str]]:
    """For each table, what it is `about` and what its columns mean."""
    return tomllib.loads(Path(__file__).with_name("meanings.toml").read_text(encoding="utf-8"))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def describe(study: str, tables: Collection[sa.Table], folder: Path) -> dict[str, Any]:
    """The descriptor of the tables that have been written to a folder."""
    return {
        "profile": "tabular-data-package",
        "name": re.sub(r"[^a-z0-9._]+", "-", study.lower()).strip("-") or "study",
        "title": study,
        "description": _ABOUT,
        OURS: {
            "version": version("earwitness"),
            "format": schema.VERSION,
            "tables": [t.name for t in tables],
        },
        "resources": [_resource(table, tables, folder / file_name(table)) for table in tables],
    }


def readme(descriptor: Mapping[str, Any]) -> str:
    """The same documentation, for a person to read."""
    lines = [f"# {descriptor['title']}", "", descriptor["description"]]
    for resource in descriptor["resources"]:
        lines += ["", f"## {resource['path']}", "", resource["description"], ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += ("| `{name}` | {type} | {description} |".format(**f) for f in resource["schema"]["fields"])
    return "\n".join([*lines, ""])


def _resource(table: sa.Table, present: Collection[sa.Table], path: Path) -> dict[str, Any]:
    references = [
        {
            "fields": [name],
            "reference": {"resource": "" if parent is table else parent.name, "fields": ["id"]},
        }
        for name, parent in parents(table).items()
        if parent in present
    ]
    return {
        "profile": "tabular-data-resource",
        "name": table.name,
        "description": meanings().get(table.name, {}).get("about", ""),
        "path": path.name,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "bytes": path.stat().st_size,
        "hash": checksum(path),
        "dialect": {"delimiter": ",", "lineTerminator": "\n", "skipInitialSpace": False},
        "schema": {
            "fields": [_field(table, name, _TYPES[kind]) for name, kind in types(table).items()],
            "primaryKey": ["id"],
            "foreignKeys": references,
        },
    }


def _field(table: sa.Table, name: str, kind: str) -> dict[str, Any]:
    about = meanings().get(table.name, {}).get(name)
    if name == "id":
        about = "The row's number, from 1."
    elif parent := getattr(parents(table).get(name), "name", None):
        about = f"{about or ''} A row of `{parent}`.".strip()
    field: dict[str, Any] = {"name": name, "type": kind, "description": about or ""}
    constraints: dict[str, Any] = {}
    if name == STEP or not table.c[name].nullable:
        constraints["required"] = True
        if kind == "string":
            field["missingValues"] = []  # the empty text is a value, such as an unnamed sitting
    for check in table.constraints:
        if isinstance(check, sa.CheckConstraint) and check.name == f"ck_{table.name}_{name}_known":
            constraints["enum"] = re.findall("'([^']*)'", str(check.sqltext))
    return field | ({"constraints": constraints} if constraints else {})
