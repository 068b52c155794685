"""Filling a snapshot file: its tables and its views."""

from collections.abc import Iterable

import polars as pl
import sqlalchemy as sa
from duckdb import DuckDBPyConnection

from .. import schema
from ..filters import Condition
from ..quoting import literal, quote
from . import catalog
from .derive import scoped
from .selects import select

_STUDY = "$study_name"  # stands for a table function's argument
_TYPES = {int: "BIGINT", float: "DOUBLE", str: "VARCHAR", bool: "BOOLEAN"}


def published() -> dict[sa.Table, list[sa.Column[object]]]:
    """The tables that are copied, without their private columns."""
    tables = [table for table in schema.metadata.tables.values() if table.info.get("published")]
    return {table: [column for column in table.c if not column.info.get("private")] for table in tables}


def create(connection: DuckDBPyConnection) -> None:
    """Lay out an empty snapshot."""
    script = [
        "CREATE SCHEMA raw",
        "CREATE SCHEMA derived",
        "CREATE TABLE derived.rule_match (rule_id BIGINT, listener_id BIGINT)",
        "CREATE TABLE derived.state (generation BIGINT, revision BIGINT, token VARCHAR, fingerprint VARCHAR, "
        "schema_version VARCHAR, published_at TIMESTAMP)",
    ]
    for table, columns in published().items():
        definitions = (f"{quote(column.name)} {_TYPES[column.type.python_type]}" for column in columns)
        script.append(f"CREATE TABLE raw.{table.name} ({', '.join(definitions)})")
    metrics = catalog.view("system_performance").columns.values()
    definitions = (f"{column.name} {catalog.SQL_TYPES[column.kind]}" for column in metrics)
    script.append(f"CREATE TABLE derived.detection ({', '.join(definitions)})")
    script += catalog.macros()
    for name, view in catalog.relations().items():
        rows = select(view)
        if view.stored:
            script.append(
                f"CREATE TABLE derived.{view.name} AS SELECT * FROM ({scoped(rows, [0], 0)}\n) LIMIT 0"
            )
            rows = f"SELECT * FROM derived.{view.name}"
        if "WITH" in rows:
            # DuckDB 1.4.0 and 1.4.1 lose a nested WITH when they read a view's parsed form, but not its text.
            rows = f"SELECT * FROM query({literal(rows)})"
        if view.public or not view.stored:
            script.append(f"CREATE VIEW {name} AS {rows}")
        if view.public:
            script.append(f"COMMENT ON VIEW {name} IS {literal(view.about)}")
            script += (
                f"COMMENT ON COLUMN {name}.{quote(column.name)} IS {literal(column.about)}"
                for column in view.columns.values()
            )
        if view.public and view.by:
            script.append(_for_one_study(view))
    connection.execute("\n;".join(script))


def _for_one_study(view: catalog.View) -> str:
    """A table function of a statistic's name. DuckDB cannot pass a WHERE into most statistics' views."""
    rows = (
        view.name
        if view.stored
        else f"({select(view, wanted=[Condition('study', '=', (_STUDY,), exact=True)])})"
    )
    pieces = f"SELECT * FROM {rows} WHERE study = {literal(_STUDY)}".split(_STUDY)
    escaped = " || replace(CAST(study_name AS VARCHAR), chr(39), chr(39) || chr(39)) || "
    return f"CREATE MACRO {view.name}(study_name) AS TABLE FROM query({escaped.join(map(literal, pieces))})"


def carry_over(connection: DuckDBPyConnection, table: sa.Table, rewritten: pl.DataFrame | None) -> None:
    """Copy a table from the `last` snapshot, without the rows whose `id` is among the `rewritten`."""
    rows = f"FROM last.raw.{table.name}"
    if rewritten is not None:
        connection.register(f"rewritten_{table.name}", rewritten.to_arrow())
        rows += f" WHERE id NOT IN (FROM temp.rewritten_{table.name})"
    connection.execute(f"INSERT INTO raw.{table.name} {rows}")


def append(connection: DuckDBPyConnection, table: sa.Table, frames: Iterable[pl.DataFrame]) -> None:
    """Add rows to the copy of a table."""
    names = [column.name for column in published()[table]]
    for frame in frames:
        if frame.height:
            connection.from_arrow(frame.select(names).to_arrow()).insert_into(f"raw.{table.name}")
