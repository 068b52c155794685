"""A matrix of scores, as VOCALISE, R and pandas write it, as a row for each pair."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from .columns import STANDARDS
from .grid import TOTALS
from .headers import fold
from .numbers import MISSING, parse_numbers
from .table import Table, column

_SAMPLE = 20
# A system that computes in float32 scores a pair's two orders differently, by this share of the top score.
_ROUNDING = 1e-5


def is_matrix(table: Table) -> bool:
    """Whether rows and columns are both named for recordings, with numbers where they meet."""
    if not table.has_header or len(table.columns) < 2 or table.find(*STANDARDS["scores"].names):
        return False
    corner, *names = table.columns
    cells = table.frame.head(_SAMPLE).select(map(column, names[:_SAMPLE])).unpivot()["value"].drop_nulls()
    are_numbers = cells.str.contains(r"^\W*\d[\W\deE]*$") | cells.str.to_lowercase().is_in(MISSING)
    # It is a matrix if most cells are numbers, so that a faulty cell gets its own message later.
    return are_numbers.sum() * 2 > len(cells) and (corner == "#1" or set(table.frame[corner]) == set(names))


def as_pairs(table: Table, decimal: str | None) -> Table:
    """Each row's recording with each column's. A symmetric matrix gives a pair once, and not twice.

    Raises UserError for a cell that is no number.
    """
    left_out = Counter(table.left_out)
    totals = table.frame[:, 0].str.contains(TOTALS).fill_null(False)
    left_out += Counter({"totals or closing line": int(totals.sum())})
    table = replace(table, frame=table.frame.filter(~totals))
    corner, *names = (name for name in table.columns if not re.match(TOTALS, name))
    rows = table.frame[corner].to_list()
    # R's read.csv turns `1-a.wav` into `X1.a.wav` in the header, and leaves the rows' names alone.
    as_r_has_them = [re.sub(r"^(?=[\d_])", "X", re.sub(r"[^\w.]", ".", row or "")) for row in rows]
    are_alike = as_r_has_them == names or [fold(row or "") for row in rows] == list(map(fold, names))
    recordings = rows if are_alike else names
    size = len(rows)
    a, b = np.divmod(np.arange(size * len(names)), size)[::-1]
    frame = pl.DataFrame(
        {
            "stimulus_a": table.frame[corner].gather(a),
            "stimulus_b": pl.Series(recordings).gather(b),
            "score": pl.concat([table.frame[name].alias("score") for name in names]),
            "_line": table.frame["_line"].gather(a),
        }
    )
    with_itself = (frame["stimulus_a"] == frame["stimulus_b"]).fill_null(False)
    frame = frame.with_columns(frame["score"].set(with_itself, None), _file=pl.lit(table.file))
    scores = parse_numbers(frame, "score", decimal=decimal, separator=table.separator)
    left_out += Counter({"a recording with itself": int(with_itself.sum())})
    kept = scores.is_not_null()
    if len(set(rows)) == size and set(rows) == set(recordings):
        place = {name: index for index, name in enumerate(rows)}
        b = np.array([place[name] for name in recordings])[b]
        matrix = np.empty((size, size))
        matrix[a, b] = scores.to_numpy()
        tolerance = _ROUNDING * np.nanmax(np.abs(matrix), initial=0)
        if not (np.abs(matrix - matrix.T) > tolerance).any():
            mirrored = kept & pl.Series((a > b) & ~np.isnan(matrix[b, a]))
            left_out += Counter({"the same pair, across the diagonal": int(mirrored.sum())})
            kept &= ~mirrored
    frame = frame.drop("_file").filter(kept).sort("_line", maintain_order=True)
    return replace(table, frame=frame, left_out=dict(left_out))
