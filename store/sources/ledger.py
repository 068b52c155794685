"""Noting, as a transaction writes, which rows and cells each of its files states."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
import sqlalchemy as sa

from .supplies import ROW, Ids

EVERY_FILE = ""


class Ledger:
    """Rows are credited to their `_file` if `by_file`. Otherwise, or without one, they are every file's."""

    def __init__(self, by_file: bool) -> None:
        self._by_file = by_file
        self._notes: dict[tuple[sa.Table, str], dict[str, list[Ids]]] = defaultdict(lambda: defaultdict(list))

    def note(self, table: sa.Table, frame: pl.DataFrame, exact: Sequence[str] = ()) -> None:
        """Note the rows of a frame's `id`, and their cells. A NULL is stated only in an `exact` column."""
        if frame.is_empty() or not table.info.get("entity") or table.info.get("part_of"):
            return
        names = [c.name for c in table.c if c.name in frame.columns and c.name not in table.info["key"]]
        names = [name for name in names if name in exact or frame[name].count()]
        partial = [name for name in names if name not in exact and frame[name].has_nulls()]
        rows = frame.select(ROW, pl.col(partial).is_not_null(), pl.col("^_file$"))
        for file, part in self._by_source(rows):
            ids = part[ROW].to_numpy()
            for name in set(names) - {"revision_id"}:
                stated = ids[part[name].to_numpy()] if name in partial else ids
                self._notes[table, name][file].append(stated)

    def files(self) -> list[str]:
        """The values of `_file` that were seen, in order."""
        seen = dict.fromkeys(file for notes in self._notes.values() for file in notes)
        return [file for file in seen if file != EVERY_FILE]

    def ids(self, table: sa.Table, column: str = ROW) -> pl.Series:
        """The rows for which any file stated a column."""
        parts = [ids for notes in self._notes.get((table, column), {}).values() for ids in notes]
        return pl.Series(ROW, _union(parts))

    def supplies(self, file: str) -> Iterator[tuple[sa.Table, str, Ids]]:
        """Each table and column that a file stated, with the ids in rising order."""
        for (table, column), notes in self._notes.items():
            if len(ids := _union([ids for name in {file, EVERY_FILE} for ids in notes.get(name, ())])):
                yield table, column, ids

    def _by_source(self, rows: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
        if not (self._by_file and "_file" in rows.columns):
            yield EVERY_FILE, rows
        elif rows["_file"].eq_missing(rows["_file"][0]).all():
            yield rows["_file"][0] or EVERY_FILE, rows
        else:
            for (file,), part in rows.partition_by("_file", as_dict=True).items():
                yield str(file or EVERY_FILE), part


def _union(parts: Sequence[Ids]) -> Ids:
    ids = parts[0] if len(parts) == 1 else np.concatenate([np.zeros(0, np.int64), *parts])
    return ids if (ids[1:] > ids[:-1]).all() else pl.Series(ids).unique().sort().to_numpy()
