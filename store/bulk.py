"""Loading a frame into a table as fast as each database's driver allows."""

import io
from itertools import count, islice
from typing import Any

import polars as pl
import sqlalchemy as sa

ROWS_PER_STATEMENT = 100
ROWS_PER_SLICE = 50_000  # bounds the Python objects alive at once
LEAST_ROWS_TO_REINDEX = 100_000


def load(connection: sa.Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    """Insert every row of a frame whose columns are the table's. Raises the driver's errors."""
    quote = connection.dialect.identifier_preparer.quote
    frame = frame.select(series for series in frame.iter_columns() if series.null_count() < len(series))
    target = f"{quote(table.name)} ({', '.join(quote(name) for name in frame.columns)})"
    write = _insert if connection.dialect.name == "sqlite" else _copy
    indexes = _quicker_rebuilt(connection, table, frame.height)
    for index in indexes:
        index.drop(connection, checkfirst=True)
    cursor = connection.connection.cursor()
    for part in frame.iter_slices(ROWS_PER_SLICE):
        write(cursor, target, part)
    cursor.close()
    for index in indexes:
        index.create(connection)


def _quicker_rebuilt(connection: sa.Connection, table: sa.Table, rows: int) -> list[sa.Index]:
    """SQLite sorts a whole index several times as fast as it adds rows to one, out of its order."""
    plain = [index for index in table.indexes if not index.unique]
    if connection.dialect.name != "sqlite" or not plain or rows < LEAST_ROWS_TO_REINDEX:
        return []
    stored = connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()
    return plain if stored < 2 * rows else []


def _insert(cursor: Any, target: str, frame: pl.DataFrame) -> None:
    """Many rows a statement. Its parameters go column by column, with one for a column that does not vary."""
    columns = [
        (series.head(1) if series.eq_missing(series.head(1)).all() else series).to_list() for series in frame
    ]

    def parameters(start: int, size: int) -> list[Any]:
        found = []
        for cells in columns:
            found += cells[start : start + size] if len(cells) > 1 else cells
        return found

    whole = frame.height - frame.height % ROWS_PER_STATEMENT
    for first, end, size in ((0, whole, ROWS_PER_STATEMENT), (whole, frame.height, frame.height - whole)):
        if first < end:
            slots = count(1)
            places = [
                list(islice(slots, size)) if len(cells) > 1 else [next(slots)] * size for cells in columns
            ]
            rows = (", ".join(f"?{slot}" for slot in row) for row in zip(*places, strict=True))
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({'), ('.join(rows)})",
                (parameters(start, size) for start in range(first, end, size)),
            )


def _copy(cursor: Any, target: str, frame: pl.DataFrame) -> None:
    """COPY in CSV, where a quoted empty field is text and a bare one is NULL."""
    buffer = io.BytesIO()
    as_text = frame.with_columns(
        ("\\x" + pl.col(name).bin.encode("hex")).alias(name)
        for name, kind in frame.schema.items()
        if kind == pl.Binary
    )
    as_text.write_csv(buffer, include_header=False, quote_style="necessary")
    with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
        copy.write(buffer.getbuffer())
