"""JSON and JSON Lines as records, and as a frame of text cells."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from ...store.errors import UserError, examples, unknown
from .headers import SAMPLE_ROWS, fold, unique_names
from .text import MAX_COLUMNS, MAX_NESTING, read_text

JSON_FILES = {".json", ".jsonl", ".ndjson"}

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]\ufeff]*")
# Numbers stay as they are spelt, since an id such as 1.10 is text.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


Record = dict[str, Any]


def is_json(text: str) -> bool:
    """Whether text begins as records do, since JATOS gives its results the extension `.txt`."""
    return bool(re.match(r'[\s\[\]]{0,999}\{\s*"[^"\n]*"\s*:', text))


def read_records(path: Path, encoding: str | None = None) -> Iterator[tuple[int, Record]]:
    """Yield each object of a JSON array or JSON Lines file with its line. Numbers are text.

    Raises UserError if the file is not JSON, is cut off, or holds something other than objects.
    """
    return _records(read_text(path, encoding), path)


def _records(text: str, path: Path) -> Iterator[tuple[int, Record]]:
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


def read_json_table(
    text: str, path: Path, known: Collection[str], rows: str | None
) -> tuple[pl.DataFrame, str | None, dict[str, int]]:
    """Read records as text columns. A nested field is `outer.inner`, and a list is joined by `|`.

    Each item of the list called `rows` is a row, with the fields around it. Unless it is stated, that is the
    list with the most `known` names, if any. Also returns its name, and counts the records that lack it.
    """
    records = _records(text, path)
    first = list(islice(records, SAMPLE_ROWS))
    rows = _choose_rows([record for _, record in first], path, known, rows)
    records = chain(first, records)
    if not rows:
        return _frame(records, path), None, {}
    items = [(line, list(_items(record, rows, {}))) for line, record in records]
    lacking = sum(not found for _, found in items)
    frame = _frame(((line, row) for line, found in items for row in found), path)
    return frame, rows, {f"a record without {rows!r}": lacking} if lacking else {}


def _lists(record: Record, outer: str = "", depth: int = 1) -> Iterator[tuple[str, Record]]:
    """The name of each list of records within a record, with its first items."""
    for key, value in record.items() if depth < MAX_NESTING else ():
        for item in value[:SAMPLE_ROWS] if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from [(outer + key, item)] * isinstance(value, list)
                yield from _lists(item, f"{outer}{key}.", depth + 1)


def _choose_rows(records: list[Record], path: Path, known: Collection[str], stated: str | None) -> str | None:
    fields = defaultdict[str, set[str]](set)
    for rows, item in (found for record in records for found in _lists(record)):
        names = [name for name, _ in _flatten(item, "", 1, path, 1)]
        fields[rows] |= {fold(spelling) for name in names for spelling in (name, f"{rows}.{name}")}
    if stated:
        if stated not in fields and records:
            raise unknown(f"list of records in {path} called", stated, fields)
        return stated
    # A list that is itself a column, such as a lineup's voices, stays one.
    outer = {fold(key) for record in records for key in record}
    merits = {
        rows: len(names.intersection(known) - outer)
        for rows, names in fields.items()
        if fold(rows) not in known
    }
    most = max(merits.values(), default=0)
    best = [rows for rows, merit in merits.items() if merit == most]
    is_wrapped = len(records) == len(best) == 1 and outer.isdisjoint(known)
    # Where the records themselves have most of the names, a list inside them only describes their row.
    if most * 2 <= len(outer.intersection(known)) and not is_wrapped:
        return None
    if len(best) > 1:
        raise UserError(
            f'{path} has several lists that fit: {examples(best)}. Choose one with `rows = "{best[0]}"` in a '
            "mapping."
        )
    return best[0]


def _items(record: Record, rows: str, around: Record, outer: str = "") -> Iterator[Record]:
    """The items of the list `rows`, which may lie in other lists, each with the fields around it."""
    key = next((key for key in record if f"{rows}.".startswith(f"{outer}{key}.")), None)
    if key is None:
        return
    around = around | {
        outer + name: value for name, value in record.items() if not _holds_records(value) and name != key
    }
    for item in record[key] if isinstance(record[key], list) else [record[key]]:
        if isinstance(item, dict):
            yield from (
                [around | item] if outer + key == rows else _items(item, rows, around, f"{outer}{key}.")
            )


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:1])


def _frame(records: Iterable[tuple[int, Record]], path: Path) -> pl.DataFrame:
    columns: dict[str, list[str | None]] = {}
    lines: list[int] = []
    for line, record in records:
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
