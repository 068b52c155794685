"""Reading a large table in parts. PostgreSQL's driver would otherwise hold the whole result in memory."""

from collections.abc import Iterator
from typing import Any

import polars as pl
import sqlalchemy as sa

from .reader import Reader


def pages(
    reader: Reader, select: sa.Select[*tuple[Any, ...]], key: sa.Column[Any], rows: int, after: Any = None
) -> Iterator[pl.DataFrame]:
    """The rows whose `key`, a unique selected column, comes after a value, in that order."""
    select = select.order_by(key).limit(rows)
    while (frame := reader.query(select if after is None else select.where(key > after))).height:
        yield frame
        if frame.height < rows:
            return
        after = frame[key.name][-1]
