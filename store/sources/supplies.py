"""Reading and writing the `supply` table, which keeps sets of ids as their unbroken runs."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from .. import schema
from ..reader import Reader

ROW = "id"  # the column that stands for having the row at all

Ids = NDArray[np.int64]


def pack(ids: Ids) -> bytes:
    """A set of ids, given in rising order, as `supply.row_ids`."""
    gaps = np.diff(ids) > 1
    runs = np.column_stack([ids[np.append(True, gaps)], ids[np.append(gaps, True)]])
    return zlib.compress(runs.astype("<i8").tobytes(), 1)


def unpack(*packed: bytes) -> pl.Series:
    """The ids that are in any of these sets, in rising order."""
    first, last = _runs(*packed)
    ids = pl.Series(ROW, _between(first, last + 1))
    return ids if len(packed) == 1 else ids.unique().sort()


def sources(reader: Reader) -> pl.DataFrame:
    """Every loaded file, with its `batch_id` and that batch's `command` and `arguments`, oldest first."""
    source, revision, batch = schema.source, schema.revision, schema.batch
    select = sa.select(source, revision.c.batch_id, batch.c.command, batch.c.arguments)
    return reader.query(select.select_from(source.join(revision).join(batch)).order_by(source.c.id))


def shown(name: str) -> str:
    """A source's path for a message: from the working folder, if it lies in that."""
    path = Path(name)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else name


def stated_columns(reader: Reader, source_ids: Sequence[int] | pl.Series) -> dict[sa.Table, list[str]]:
    """The columns of each table that any of these sources stated."""
    stated = reader.read(schema.supply, ["table_name", "column_name"], source_id=source_ids).unique()
    by_table = stated.sort("column_name").group_by("table_name").agg("column_name")
    return {schema.metadata.tables[name]: columns for name, columns in by_table.iter_rows()}


def supplied(reader: Reader, source_ids: int | pl.Series, table: sa.Table, column: str = ROW) -> pl.Series:
    """The ids of the rows that sources have, or state a column of. Some may since have been deleted."""
    return unpack(*_read(reader, table, column, source_ids)["row_ids"])


def suppliers(
    reader: Reader, table: sa.Table, ids: pl.Series, source_ids: pl.Series, column: str = ROW
) -> pl.DataFrame:
    """A row's `id`, with the `source_id` and `revision_id` of each of these sources that supplied it."""
    found = _read(reader, table, column, source_ids)
    wanted, matches = ids.unique().sort().to_numpy(), [np.zeros(0, np.int64)]
    for blob in found["row_ids"]:
        first, last = _runs(blob)
        matches.append(wanted[_between(wanted.searchsorted(first), wanted.searchsorted(last, "right"))])
    owners = np.repeat(np.arange(found.height), [len(match) for match in matches[1:]])
    return found.select("source_id", "revision_id")[owners].with_columns(id=np.concatenate(matches))


def without(ids: pl.Series, others: pl.Series) -> pl.Series:
    return ids.filter(~ids.is_in(others.implode()))


def _read(reader: Reader, table: sa.Table, column: str, source_ids: int | pl.Series) -> pl.DataFrame:
    columns = ["source_id", "revision_id", "row_ids"]
    return reader.read(
        schema.supply, columns, source_id=source_ids, table_name=table.name, column_name=column
    )


def _runs(*blobs: bytes) -> tuple[Ids, Ids]:
    runs = np.frombuffer(b"".join(map(zlib.decompress, blobs)), "<i8").reshape(-1, 2)
    return runs[:, 0], runs[:, 1]


def _between(starts: NDArray[np.integer], stops: NDArray[np.integer]) -> Ids:
    """All the half-open ranges, end to end."""
    lengths = stops - starts
    return np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
