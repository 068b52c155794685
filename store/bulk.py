"""Loading a frame into a table as fast as each database's driver allows."""

import io
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

ROWS_PER_STATEMENT = 100
ROWS_PER_SLICE = 50_000  # bounds the Python objects alive at once


def load(connection: sa.Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    """Insert every row of a frame whose columns are the table's. Raises the driver's errors."""
    quote = connection.dialect.identifier_preparer.quote
    frame = frame.select(series for series in frame.iter_columns() if series.null_count() < len(series))
    target = f"{quote(table.name)} ({', '.join(quote(name) for name in frame.columns)})"
    write = _insert if connection.dialect.name == "sqlite" else _copy
    cursor = connection.connection.cursor()
    for part in frame.iter_slices(ROWS_PER_SLICE):
        write(cursor, target, part)
    cursor.close()


def _insert(cursor: Any, target: str, frame: pl.DataFrame) -> None:
    """Many rows a statement, binding once each column that does not vary."""
    fixed = [name for name in frame.columns if frame[name].eq_missing(frame[name].head(1)).all()]
    varying = [name for name in frame.columns if name not in fixed]
    cells = np.empty((frame.height, len(varying)), dtype=object)
    for index, name in enumerate(varying):
        cells[:, index] = frame[name].to_list()
    shared = [frame[name][0] for name in fixed]

    whole = frame.height - frame.height % ROWS_PER_STATEMENT
    for block, size in ((cells[:whole], ROWS_PER_STATEMENT), (cells[whole:], frame.height - whole)):
        if len(block):
            slots = {name: (index + 1, 0) for index, name in enumerate(fixed)}
            slots |= {name: (len(fixed) + index + 1, len(varying)) for index, name in enumerate(varying)}
            rows = (
                ", ".join(f"?{slots[name][0] + row * slots[name][1]}" for name in frame.columns)
                for row in range(size)
            )
            statements = block.reshape(len(block) // size, size * len(varying)).tolist()
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({'), ('.join(rows)})", (shared + row for row in statements)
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
