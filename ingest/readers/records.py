"""JSON and JSON Lines as records, and as a frame of text cells."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from ...store.errors import UserError
from .headers import unique_names
from .text import MAX_COLUMNS, MAX_NESTING, read_text

JSON_FILES = {".json", ".jsonl", ".ndjson"}

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")
# Numbers stay as they are spelt, since an id such as 1.10 is text.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_records(path: Path, encoding: str | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object of a JSON array or JSON Lines file with its line. Numbers are text.

    Raises UserError if the file is not JSON, is cut off, or holds something other than objects.
    """
    text = read_text(path, encoding)
    line, start, end, open_arrays = 1, 0, 0, 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) is not None:
        open_arrays += gap[0].count("[") - gap[0].count("]")
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if open_arrays > MAX_NESTING:
            raise _too_deep(path, line)
        if start == len(text):
            break
        try:
            record, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise UserError(f"{path}, line {error.lineno}: this is not valid JSON ({error.msg}).") from None
        except RecursionError:
            raise _too_deep(path, line) from None
        if not isinstance(record, dict):
            raise UserError(f"{path}, line {line}: expected a record in {{braces}}.")
        yield line, record
    if open_arrays:
        raise UserError(f"{path}, line {line}: the list of records is not closed. The file may be cut off.")


def read_json_table(path: Path, encoding: str | None = None) -> pl.DataFrame:
    """Read records as text columns. A nested field is `outer.inner`, and a list is joined by `|`."""
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    for line, record in read_records(path, encoding):
        for name, value in dict(_flatten(record, "", 1, path, line)).items():
            cells = columns.setdefault(name, [])
            cells.extend([None] * (len(lines) - len(cells)))
            cells.append(value)
        lines.append(line)
        if len(columns) > MAX_COLUMNS:
            break
    names = unique_names(list(columns), str(path))
    series = [
        pl.Series(name, cells + [None] * (len(lines) - len(cells)), dtype=pl.String)
        for name, cells in zip(names, columns.values(), strict=True)
    ]
    return pl.DataFrame([*series, pl.Series("_line", lines, dtype=pl.Int64)])


def _flatten(value: Any, name: str, depth: int, path: Path, line: int) -> Iterator[tuple[str, str | None]]:
    if depth > MAX_NESTING:
        raise _too_deep(path, line)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{name}.{key}" if name else key, depth + 1, path, line)
    elif isinstance(value, list):
        cells = (cell for item in value for _, cell in _flatten(item, name, depth + 1, path, line))
        yield name, "|".join(cell or "" for cell in cells)
    elif isinstance(value, bool):
        yield name, str(value).lower()
    else:
        # JSON can spell half of a surrogate pair, which is not text.
        yield name, value and value.encode(errors="replace").decode()


def _too_deep(path: Path, line: int) -> UserError:
    return UserError(f"{path}, line {line}: the JSON is nested more than {MAX_NESTING} levels deep.")
