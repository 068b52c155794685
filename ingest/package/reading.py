"""Reading a package's tables, which must be just as they were exported."""

import json
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from ...store import filters, schema
from ...store.errors import UserError, locate
from ...store.package.descriptor import DESCRIPTOR, OURS, checksum
from ...store.package.tables import STEP, TABLES, Tables, file_name, types
from ...store.references import parents
from ...store.spreadsheet_text import as_typed

REMEDY = "Get the package again. To correct a study, load it as it was exported, and then the corrections."


def read_package(folder: Path) -> Tables:
    """Every table, with each row's `_file` and `_line`. Raises UserError for a changed or partial package."""
    checksums = _checksums(folder / DESCRIPTOR)
    tables = {table: _read(folder / file_name(table), table, checksums.get(table.name)) for table in TABLES}
    if tables[schema.study].height != 1:
        raise UserError(f"{folder / file_name(schema.study)} must have one study. {REMEDY}")
    for table, frame in tables.items():
        _refuse(frame, "id", pl.col("id") != pl.int_range(1, pl.len() + 1), "is not the row's number")
        for name in types(table):
            if name == STEP or not table.c[name].nullable:
                _refuse(frame, name, pl.col(name).is_null(), "is empty")
        for name, parent in parents(table).items():
            last = pl.col("id") - 1 if parent is table else tables[parent].height
            _refuse(frame, name, ~pl.col(name).is_between(1, last), f"refers to no {parent.name}")
    # A path is joined to the package's folder, and must not lead out of it.
    outside = pl.col("path").str.contains(r"^([/\\]|\w:)|(^|[/\\])\.\.([/\\]|$)")
    _refuse(tables[schema.recording], "path", outside, "is not a path within the corpus")
    # Bad filters are refused here, as they would otherwise be stored and then fail every publication.
    rules = tables[schema.exclusion_rule]
    readable = pl.Series(map(_are_filters, rules["filters"]), dtype=pl.Boolean)
    _refuse(rules, "filters", ~pl.lit(readable), "is not a list of filters on listeners")
    return tables


def _are_filters(text: str) -> bool:
    try:
        fields = [filters.parse(each).field for each in json.loads(text)]
    except (UserError, ValueError, TypeError):
        return False
    return bool(fields) and all(field.partition(".")[0] == schema.listener.name for field in fields)


def _checksums(path: Path) -> dict[str, str]:
    """The checksum of each table that was exported."""
    if not path.is_file():
        raise UserError(f"There is no {path}. Name the folder that `earwitness export package` wrote.")
    try:
        descriptor = json.loads(path.read_bytes())
        if (found := descriptor[OURS]["format"]) != schema.VERSION:
            raise UserError(
                f"{path} is of format {found}, and this earwitness loads {schema.VERSION}. "
                f"Install earwitness {descriptor[OURS]['version']}, which wrote it."
            )
        hashes = {resource["name"]: resource.get("hash") for resource in descriptor["resources"]}
        return {name: str(hashes[name]) for name in descriptor[OURS]["tables"]}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UserError(
            f"{path} was not written by `earwitness export package`, or has lost a part. Other people's "
            "tables load with `earwitness ingest responses` and the like."
        ) from None


def _read(path: Path, table: sa.Table, expected: str | None) -> pl.DataFrame:
    frame = pl.DataFrame(schema=types(table))
    if expected:
        if not path.is_file():
            raise UserError(f"{path} is missing. {REMEDY}")
        if checksum(path) != expected:
            raise UserError(
                f"{path} is not as it was exported: it was edited, cut short, or saved with other line "
                f"endings. {REMEDY}"
            )
        try:
            frame = pl.read_csv(path, schema_overrides=types(table), glob=False).select(list(types(table)))
        except pl.exceptions.PolarsError as error:
            raise UserError(f"{path}: {str(error).splitlines()[0]}. {REMEDY}") from None
    return as_typed(frame).with_columns(_file=pl.lit(str(path)), _line=pl.int_range(2, pl.len() + 2))


def _refuse(frame: pl.DataFrame, column: str, wrong: pl.Expr, fault: str) -> None:
    if (rows := frame.filter(wrong)).height:
        raise UserError(f"{locate(rows.row(0, named=True), column)} {fault}. {REMEDY}")
