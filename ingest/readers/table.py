"""Any table, as people save it, as a frame of stripped text cells under its own column names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import polars as pl

from ...store.errors import UserError, examples
from .delimited import find_separator, read_grid, sample_rows
from .grid import name_columns, tidy
from .headers import fold, unique_names
from .ibex import is_ibex, read_ibex
from .records import JSON_FILES, is_json, read_json_table
from .text import NoRows, extension, read_text
from .workbook import WORKBOOKS, read_sheet

MAX_PARQUET_ROWS = 100_000_000


@dataclass(frozen=True)
class Layout:
    """What a mapping may state about a file. Whatever is left unstated is found from the file."""

    header: bool | tuple[str, ...] | None = None
    """False or the column names, for a file without a header. None: it has one if a known name is seen."""
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    rows: str | None = None
    """The list, inside a JSON file's records, whose items are the rows."""
    decimal: str | None = None
    quotes: bool = True


@dataclass(frozen=True)
class Table:
    """Text cells (null where empty) and `_line`. Without a header, the columns are "1", "2", …"""

    file: str
    frame: pl.DataFrame
    has_header: bool = True
    separator: str | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    is_ascii: bool = False
    may_be_damaged: bool = True
    """False where the text has no `#` or `+`, and so nothing that `damage.py` looks for."""
    rows: str | None = None
    """The JSON list that gave the rows. Its name may stand before a column's."""

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name != "_line"]

    def find(self, *names: str) -> str | None:
        """The column that has the first of these names, whatever its case and spacing.

        Raises UserError if two columns have that name and differ.
        """
        for name in names:
            if name.endswith("#1") and name[:-2] in self.frame.columns:
                return name[:-2]
            inner = name.removeprefix(f"{self.rows}.") if self.rows else name
            found = self._by_name.get(fold(name)) or self._by_name.get(fold(inner), [])
            if any(not self.frame[other].equals(self.frame[found[0]]) for other in found[1:]):
                raise UserError(
                    f"{self.file} has more than one column called {name!r}. Rename one, or choose in a "
                    f"mapping between {examples(c if '#' in c else f'{c}#1' for c in found)}."
                )
            if found:
                return found[0]
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        columns = defaultdict(list)
        for name in self.columns:
            for spelling in {fold(name), fold(re.sub(r"(?<=.)#\d+$", "", name))}:
                columns[spelling].append(name)
        return columns

    def require(self, *names: str) -> str:
        """As `find`, but raises UserError, suggesting the nearest, if there is no such column."""
        if found := self.find(*names):
            return found
        raise self.no_column(names[0])

    def no_column(self, name: str) -> UserError:
        nearest = get_close_matches(name, self.columns, n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else f"It has {examples(self.columns, 12)}."
        return UserError(f"{self.file} has no column {name!r}. {hint}")


def column(name: str) -> pl.Expr:
    """A column by its exact name: `pl.col` would take `*` or `^a$` for a pattern."""
    is_pattern = name == "*" or name.startswith("^")
    return pl.selectors.by_name(name).as_expr() if is_pattern else pl.col(name)


def read_table(path: Path, known: Iterable[str] = (), layout: Layout | None = None) -> Table:
    """Read CSV, TSV, a workbook, Parquet or JSON. `known` names help to find the header and separator.

    Raises UserError if the file is unreadable, empty, malformed or beyond a limit.
    """
    layout, names, file = layout or Layout(header=True), {fold(name) for name in known}, str(path)
    kind = extension(path)
    if kind in (".parquet", ".pq"):
        table = Table(file, tidy(_read_parquet(path)))
    elif kind in WORKBOOKS:
        grid = _filled(tidy(read_sheet(path, layout.sheet, names)), file)
        frame, has_header, left_out = name_columns(grid, names, layout.header, file)
        table = Table(file, frame, has_header, left_out=left_out)
    else:
        text = read_text(path, layout.encoding)
        if kind in JSON_FILES or is_json(text):
            frame, rows, left_out = read_json_table(text, path, names, layout.rows)
            table = Table(file, tidy(frame), left_out=left_out, rows=rows)
        elif is_ibex(text):
            table = Table(file, tidy(read_ibex(text, file)), separator=",")
        else:
            table = _read_delimited(text, file, names, layout)
    if not table.columns:
        raise NoRows(f"{path} is empty.")
    return table


def _filled(grid: pl.DataFrame, file: str) -> pl.DataFrame:
    if grid.is_empty():
        raise NoRows(f"{file} is empty.")
    return grid


def _read_delimited(text: str, file: str, known: Collection[str], layout: Layout) -> Table:
    separator = layout.separator or find_separator(text, known)
    may_be_padded = not text.isascii() or any(mark in text for mark in ' \t"' if mark != separator)
    grid = _filled(tidy(read_grid(text, separator, file, layout.quotes), may_be_padded), file)
    if "'" in text:  # Exports put an apostrophe before text that a spreadsheet would take for a formula.
        grid = grid.with_columns(pl.col(pl.String).str.replace(r"^'('*[-=+@])", "$1"))
    frame, has_header, left_out = name_columns(grid, known, layout.header, file, text, separator)
    table = Table(file, frame, has_header, separator, left_out, text.isascii(), "#" in text or "+" in text)
    last = text[text.rfind("\n") + 1 :]
    if last.strip() and '"' not in last and table.has_header and table.frame.height > 1:
        before = text[text.rfind("\n", 0, -len(last) - 1) + 1 : -len(last)]
        cells = len(sample_rows(last, separator)[0])
        is_row = table.frame["_line"][-1] == grid["_line"][-1] and last.upper() != "END OF FILE"
        if is_row and cells < len(table.columns) <= before.count(separator) + 1:
            raise UserError(
                f"{file}, line {grid['_line'][-1]}: the last row stops after {cells} of "
                f"{len(table.columns)} cells. If the file is not cut off, end that row with a line break."
            )
    return table


def _read_parquet(path: Path) -> pl.DataFrame:
    """Read Parquet as text. Whole floats lose their `.0`: pandas makes floats of ids beside a gap."""
    try:
        source = pl.scan_parquet(path, glob=False)
        if source.select(pl.len()).collect().item() > MAX_PARQUET_ROWS:
            raise UserError(f"{path} has more than {MAX_PARQUET_ROWS:,} rows. Split it.")
        frame = source.collect()
        frame.columns = unique_names(frame.columns, str(path))
        columns = [
            column.cast(pl.List(pl.String)).list.join("|")
            if isinstance(column.dtype, pl.List | pl.Array)
            else column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            if column.dtype.is_float()
            else column.cast(pl.String)
            for column in frame
        ]
    except (pl.exceptions.PolarsError, OSError) as error:
        raise UserError(f"{path} cannot be read as a Parquet table: {str(error).splitlines()[0]}") from None
    return pl.DataFrame(columns).with_columns(_line=pl.int_range(1, pl.len() + 1, dtype=pl.Int64))
