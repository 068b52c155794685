"""Vectors in a table: a column of keys, and a column for each dimension or one of lists."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...store.errors import UserError
from .damage import require_whole_keys
from .headers import fold, has_number
from .numbers import parse_numbers, refuse
from .records import JSON_FILES
from .table import Layout, read_table
from .workbook import WORKBOOKS

TABLES = {".csv", ".tsv", *JSON_FILES, *WORKBOOKS}
KEY_NAMES = (
    "utterance",
    "key",
    "keys",
    "utt",
    "uttid",
    "utteranceid",
    "id",
    "ids",
    "speaker",
    "path",
    "file",
)

_LIST = r"^\[.*\d|\d[|,;\s]+[-+]?\d*\.\d"


def key_name(path: Path, names: list[str]) -> str:
    """Which of these holds the keys. Raises UserError if that is open."""
    usual = [name for wanted in KEY_NAMES for name in names if fold(name) == wanted]
    if not usual and len(names) != 1:
        raise UserError(
            f"{path} does not show which of its columns or arrays has the keys. Call it `utterance`."
        )
    return (usual or names)[0]


def dimension_columns(names: Iterable[str]) -> list[str]:
    """The longest series of names such as x0, x1, …, by their numbers. A lone `f0` is no part."""
    series = defaultdict[str, list[tuple[int, str]]](list)
    for name in names:
        if numbered := re.fullmatch(r"([^#]*?)(\d{1,9})", name):
            series[numbered[1]].append((int(numbered[2]), name))
    return [name for _, name in sorted(max(series.values(), key=len, default=[]))]


def read_vector_table(path: Path) -> tuple[list[str], NDArray[np.float64]]:
    """The keys, and a matrix with a row for each. Raises UserError for a table of any other shape."""
    table = read_table(path, KEY_NAMES)
    names = [name.partition("#")[0] for name in table.columns[1:]]
    counts_columns = any(names == [str(i + start) for i in range(len(names))] for start in (0, 1))
    if all(has_number([name]) for name in names) and not counts_columns:
        table = read_table(path, layout=Layout(header=False))
    frame = table.frame.with_columns(_file=pl.lit(table.file))
    dimensions = dimension_columns(table.columns if table.has_header else table.columns[1:])
    others = [name for name in table.columns if name not in dimensions]
    lists = [name for name in others if frame[name].head().str.contains(_LIST).all()]
    key = key_name(path, [name for name in others if name not in lists])
    require_whole_keys(frame, key, key)
    if len(lists) == 1:
        numbers = frame[lists[0]].str.extract_all(r"[^\[\]|,;\s]+").cast(pl.List(pl.Float64), strict=False)
        lengths = numbers.list.len().fill_null(0)
        if (wrong := (lengths != lengths[0]) | (numbers.list.drop_nulls().list.len() != lengths)).any():
            refuse(frame, wrong.fill_null(True), lists[0], "is not a list of as many numbers as the first.")
        return frame[key].to_list(), numbers.explode().to_numpy().reshape(frame.height, -1)
    if lists or len(dimensions) < 2:
        raise UserError(f"{path} needs one column of vectors, or numbered columns such as x0, x1, …")
    columns = [parse_numbers(frame, name, separator=table.separator) for name in dimensions]
    return frame[key].to_list(), pl.DataFrame(columns).to_numpy()
