"""Checking the system of record, and the snapshot against it. Each check returns the faults it finds."""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import sqlalchemy as sa

from .. import schema
from ..database import LARGE_CACHE
from ..folder import Store
from ..layout import is_writable
from ..migrations import schema_differences
from ..quoting import quote
from ..references import ENTITIES
from ..snapshot.attach import attach, read_state
from ..snapshot.filling import fill
from ..snapshot.publish import is_current, require_history, work_folder
from ..snapshot.swap import swap

MOST_FAULTS = 20


def check_database(store: Store) -> list[str]:
    """Damaged pages, a schema that was altered, broken constraints, and vectors of the wrong length."""
    with store.reading() as reader:
        connection = reader.connection
        if store.database.is_sqlite:
            connection.exec_driver_sql(LARGE_CACHE)
            verdicts = connection.exec_driver_sql(f"PRAGMA integrity_check({MOST_FAULTS})").scalars().all()
            if verdicts != ["ok"]:
                return [f"SQLite reports: {verdict}" for verdict in verdicts]
        # A lab may add tables and indexes of its own.
        extras = ("remove_table", "remove_index")
        if altered := [each for each in schema_differences(connection) if not each.startswith(extras)]:
            return [f"the schema was altered: {difference}" for difference in altered]
        faults = (
            (connection.scalar(sa.select(sa.func.count()).select_from(table).where(wrong)), table, fault)
            for table, wrong, fault in _rules(checks=not store.database.is_sqlite)
        )
        return [f"{count:,} rows of {table.name} {fault}" for count, table, fault in faults if count]


def _rules(checks: bool) -> Iterator[tuple[sa.Table, sa.ColumnElement[bool], str]]:
    """Each table with a condition that none of its rows may meet. SQLite has done the `checks` itself."""
    for table in schema.metadata.sorted_tables:
        for key in table.foreign_keys:
            parent = key.column.table.alias()
            dangling = key.parent.is_not(None) & ~sa.exists().where(parent.c.id == key.parent)
            yield table, dangling, f"refer to a {key.column.table.name} that does not exist"
        for rule in table.constraints if checks else ():
            if isinstance(rule, sa.CheckConstraint):
                yield table, sa.literal_column(f"NOT ({rule.sqltext})", sa.Boolean), f"break {rule.name}"
    for table in ENTITIES:
        last = sa.select(schema.counter.c.last_id).where(schema.counter.c.name == table.name)
        yield table, table.c.id > sa.func.coalesce(last.scalar_subquery(), 0), "were not stored by earwitness"
    embedding, model = schema.embedding, schema.model
    expected = sa.select(4 * model.c.dimensions).where(model.c.id == embedding.c.model_id).scalar_subquery()
    yield embedding, sa.func.length(embedding.c.vector) != expected, "differ in length from their model"


def check_snapshot(store: Store) -> list[str]:
    """Compare the snapshot with one built from empty, which replaces it if it is behind or wrong.

    In a folder that this user cannot write to, the snapshot is only compared.
    """
    path, can_mend = store.snapshot, is_writable(store.folder)
    with work_folder(path) if can_mend else TemporaryDirectory() as work, store.reading() as reader:
        state, rebuilt = read_state(path), Path(work) / "rebuilt.duckdb"
        require_history(reader, state, store.folder)
        fill(reader, rebuilt, state.generation + 1 if state else 1)
        if not is_current(reader, state):
            faults = ["it could not be read"] if path.exists() and not state else []
        elif wrong := differing_tables(path, rebuilt):
            faults = [f"it differed from the database in {', '.join(wrong)}"]
        else:
            return []
        if can_mend:
            swap(rebuilt, path)
    return [f"{fault}, and has been rebuilt" for fault in faults] if can_mend else faults


def differing_tables(snapshot: Path, reference: Path) -> list[str]:
    """The tables whose rows differ between two snapshots, in whatever order they are stored."""
    with attach(reference) as expected, attach(snapshot) as found:
        tables = expected.sql(
            "SELECT schema_name, table_name, list((column_name, data_type) ORDER BY column_index) "
            "FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) "
            "WHERE database_name = 'analytics' AND table_name <> 'state' GROUP BY ALL ORDER BY ALL"
        ).fetchall()
        return [
            f"{part}.{table}"
            for part, table, columns in tables
            if not _agree(expected, found, _summary(part, table, columns))
        ]


def _summary(part: str, table: str, columns: list[tuple[str, str]]) -> str:
    """A hash of the rows. Computed fractions are summed instead, as their last bits depend on row order."""
    computed = [quote(name) for name, kind in columns if part == "derived" and kind == "DOUBLE"]
    row = f"hash({', '.join(quote(name) for name, _ in columns if quote(name) not in computed)})"
    sums = "".join(f", fsum({name} * (1 + {row} % 97)) FILTER (isfinite({name}))" for name in computed)
    return f"SELECT sum({row}){sums} FROM {part}.{quote(table)}"


def _agree(expected: duckdb.DuckDBPyConnection, found: duckdb.DuckDBPyConnection, query: str) -> bool:
    try:
        (theirs,) = found.sql(query).fetchall()
    except duckdb.Error:
        return False
    (ours,) = expected.sql(query).fetchall()
    return all(
        math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-6) if type(a) is type(b) is float else a == b
        for a, b in zip(ours, theirs, strict=True)
    )
