"""Filling a snapshot file: its tables, its views, and what is derived for the studies that changed."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict

import polars as pl
import sqlalchemy as sa
from duckdb import DuckDBPyConnection

from ...analysis.detection import evaluate
from .. import schema
from . import catalog
from .selects import literal, quote, select

_TYPES = {int: "BIGINT", float: "DOUBLE", str: "VARCHAR", bool: "BOOLEAN"}

# The rows whose arrival outdates each kind of stored relation. Each kind includes the kinds before it.
_NEW_ROWS = {
    "trials": [
        "SELECT study_id, revision_id FROM raw.trial",
        "SELECT t.study_id, i.revision_id FROM raw.trial_item AS i JOIN raw.trial AS t ON t.id = i.trial_id",
    ],
    "scores": ["SELECT study_id, revision_id FROM raw.score"],
    "responses": [
        "SELECT l.study_id, r.revision_id FROM raw.response AS r JOIN raw.listener AS l ON l.id = r.listener_id",
        "SELECT l.study_id, x.revision_id FROM raw.exclusion AS x JOIN raw.listener AS l ON l.id = x.listener_id",
        "SELECT l.study_id, p.revision_id FROM raw.placement AS p "
        "JOIN raw.response AS r ON r.id = p.response_id JOIN raw.listener AS l ON l.id = r.listener_id",
    ],
}


def published() -> dict[sa.Table, list[sa.Column[object]]]:
    """The tables that are copied, without their private columns."""
    tables = [table for table in schema.metadata.tables.values() if table.info.get("published")]
    return {table: [column for column in table.c if not column.info.get("private")] for table in tables}


def create(connection: DuckDBPyConnection) -> None:
    """Lay out an empty snapshot."""
    script = [
        "CREATE SCHEMA raw",
        "CREATE SCHEMA derived",
        "CREATE TABLE derived.state (generation BIGINT, revision BIGINT, token VARCHAR, fingerprint VARCHAR, "
        "schema_version VARCHAR, published_at TIMESTAMP)",
    ]
    for table, columns in published().items():
        definitions = (f"{quote(column.name)} {_TYPES[column.type.python_type]}" for column in columns)
        script.append(f"CREATE TABLE raw.{table.name} ({', '.join(definitions)})")
    metrics = catalog.view("system_performance").columns.values()
    script.append(
        f"CREATE TABLE derived.detection ({', '.join(f'{c.name} {catalog.SQL_TYPES[c.kind]}' for c in metrics)})"
    )
    script += catalog.macros()
    for name, view in catalog.relations().items():
        rows = select(view)
        if view.stored:
            script.append(f"CREATE TABLE derived.{view.name} AS SELECT * FROM ({rows}\n) LIMIT 0")
            rows = f"SELECT * FROM derived.{view.name}"
        if view.public or not view.stored:
            script.append(f"CREATE VIEW {name} AS {rows}")
        if view.public:
            script.append(f"COMMENT ON VIEW {name} IS {literal(view.about)}")
            script += (
                f"COMMENT ON COLUMN {name}.{quote(column.name)} IS {literal(column.about)}"
                for column in view.columns.values()
            )
    connection.execute("\n;".join(script))


def append(connection: DuckDBPyConnection, table: sa.Table, frames: Iterable[pl.DataFrame]) -> None:
    """Add rows to the copy of a table."""
    names = [column.name for column in published()[table]]
    for frame in frames:
        if frame.height:
            connection.from_arrow(frame.select(names).to_arrow()).insert_into(f"raw.{table.name}")


def derive(connection: DuckDBPyConnection, since: int) -> None:
    """Recompute the stored relations for the studies that gained rows after a revision."""
    changed = _changed_studies(connection, since)
    for view in catalog.relations().values():
        if view.stored and changed[view.stored]:
            these = f"study IN ({', '.join(map(literal, changed[view.stored]))})"
            order = f"ORDER BY {', '.join(map(quote, view.order))}" if view.order else ""
            connection.execute(
                f"DELETE FROM derived.{view.name} WHERE {these}; "
                f"INSERT INTO derived.{view.name} SELECT * FROM ({select(view)}\n) WHERE {these} {order}"
            )
    for study in changed["scores"]:
        _evaluate_systems(connection, study)


def _changed_studies(connection: DuckDBPyConnection, since: int) -> Mapping[str, list[str]]:
    changed: dict[str, list[str]] = {}
    studies: set[str] = set()
    for kind, selects in _NEW_ROWS.items():
        new = f"SELECT study_id FROM ({' UNION ALL '.join(selects)}) WHERE revision_id > {since}"
        studies |= {
            name
            for (name,) in connection.execute(f"SELECT name FROM raw.study WHERE id IN ({new})").fetchall()
        }
        changed[kind] = sorted(studies)
    return changed


def _evaluate_systems(connection: DuckDBPyConnection, study: str) -> None:
    pairs = f"FROM derived.pair_score WHERE study = {literal(study)}"
    connection.execute(f"DELETE FROM derived.detection WHERE study = {literal(study)}")
    for system, scale in connection.execute(f"SELECT DISTINCT system, scale {pairs}").fetchall():
        known = connection.sql(
            f"SELECT likeness, is_target {pairs} AND system = {literal(system)} AND counted AND is_target IS NOT NULL"
        ).pl()
        scored = known.drop_nulls()
        result = evaluate(scored["likeness"].to_numpy(), scored["is_target"].to_numpy(), llr=scale == "llr")
        row = {"study": study, "system": system, "unscored": known.height - scored.height} | asdict(result)
        ordered = pl.DataFrame([row]).select(catalog.view("system_performance").columns.keys())
        connection.from_arrow(ordered.to_arrow()).insert_into("derived.detection")
