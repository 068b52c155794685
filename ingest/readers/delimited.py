"""Delimited text (CSV, TSV, lists split by spaces) as a grid of text cells with true line numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from itertools import islice

import polars as pl

from ...store.errors import UserError
from .headers import SAMPLE_ROWS, filled, known_names
from .text import MAX_COLUMNS

SEPARATORS: tuple[str, ...] = ("\t", ";", ",", "|", " ")
SAMPLE_CHARACTERS = 1_000_000
MAX_CELL = 10_000_000  # jsPsych can keep a whole recording in one cell

csv.field_size_limit(MAX_CELL)


def sample_rows(text: str, separator: str) -> list[list[str]]:
    """The first rows, split leniently."""
    head = text[:SAMPLE_CHARACTERS]
    if separator == " ":
        lines = head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
        return [[cell.strip('"') for cell in re.findall(r'"[^"]*"(?!\S)|\S+', line)] for line in lines]
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    return list(islice(reader, SAMPLE_ROWS))


def find_separator(text: str, known: Collection[str]) -> str:
    """The separator that reveals the most `known` column names, or else splits the rows most evenly."""

    def merit(separator: str) -> tuple[int, float]:
        rows = [row for row in sample_rows(text, separator) if filled(row)]
        if separator == "|" and rows and len(rows[0]) == 1 and known_names(rows[0], known):
            return 0, 0  # Under a header of one column, a bar joins the parts of a cell.
        widths = Counter(len(row) for row in rows if len(row) > 1)
        evenness = max(widths.values(), default=0) / max(len(rows), 1)
        # A title's words are not column names, so spaces count only where they split most rows alike.
        if separator == " " and evenness < 0.8:
            return 0, round(evenness, 1)
        return max((known_names(row, known) for row in rows), default=0), round(evenness, 1)

    if stated := re.match(r'"?sep=(.)"?\n', text):
        return stated[1]
    return max(SEPARATORS, key=merit)


def read_grid(text: str, separator: str, file: str, quotes: bool = True) -> pl.DataFrame:
    """Split text into columns "0", "1", … and `_line`. Blank lines stay, as empty rows.

    Raises UserError if a quote is never closed, or there are too many columns.
    """
    if separator == " " and any(gap in text for gap in ("\t", "  ", "\n ", "\xa0")) | text.startswith(" "):
        spaced = pl.Series([text]).str.replace_all(r"[ \t\xa0]+", " ").str.replace_all(r"(?m)^ | $", "")
        text = spaced.item()
    # Spare columns catch rows with more cells than the header has.
    width = max(map(len, sample_rows(text, separator)), default=0) + 2
    quotes = quotes and '"' in text
    is_loose = quotes and not _is_well_quoted(text, separator)
    if separator == "\t" and is_loose:
        quotes = is_loose = False  # Tab-separated files often hold quotes as ordinary characters.
    while width <= MAX_COLUMNS:
        if is_loose:
            grid = _read_loosely_quoted(text, separator, width, file)
        else:
            grid = _read_well_quoted(text, separator, width, quotes)
        # A file that was joined to the end of another may have more columns than the first rows show.
        if not grid[str(width - 1)].replace("", None).count():
            return grid
        width *= 2
    raise UserError(f"{file} has more than {MAX_COLUMNS:,} columns. Keep only those that you need.")


def _read_well_quoted(text: str, separator: str, width: int, quotes: bool) -> pl.DataFrame:
    names = [str(i) for i in range(width)]
    grid = pl.read_csv(
        (separator.join(names) + "\n").encode() + text.encode(),
        separator=separator,
        quote_char='"' if quotes else None,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    line = pl.int_range(1, pl.len() + 1, dtype=pl.Int64)
    if quotes and text.count("\n") + (not text.endswith("\n")) != grid.height:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)).cast(pl.Int64)
        line += breaks.cum_sum() - breaks
    return grid.with_columns(_line=line)


def _is_well_quoted(text: str, separator: str) -> bool:
    """Whether every quote opens or closes a whole cell, as Polars requires."""
    mark = f"\\x{{{ord(separator):x}}}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}\n]*)'
    return pl.Series([text]).str.contains(rf"\A{cell}(?:[{mark}\n]{cell})*\z").item()


def _read_loosely_quoted(text: str, separator: str, width: int, file: str) -> pl.DataFrame:
    """Read typed quoting, such as `a, "b" ,5" disc`."""
    text = re.sub(rf'" +(?=[{re.escape(separator)}\n]|\Z)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for row in reader:
            rows.append([*row[:width], *[None] * (width - len(row)), line])
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f'{file}, line {line}: a quote (") opens a cell but does not close it. '
            'Close it, and write a quote inside a cell twice ("").'
        ) from None
    schema = {str(i): pl.String for i in range(width)} | {"_line": pl.Int64}
    return pl.DataFrame(rows, schema=schema, orient="row")
