"""Any table, as people save it, as a frame of stripped text cells under its own column names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import polars as pl

from ...store.errors import UserError, examples
from .delimited import find_separator, read_grid, sample_rows
from .headers import SAMPLE_ROWS, find_header, fold, has_number, known_names, unique_names
from .records import JSON_FILES, read_json_table
from .text import extension, read_text
from .workbook import WORKBOOKS, read_sheet

MAX_PARQUET_ROWS = 100_000_000
_PADDING = " \t\n\r\xa0\ufeff\u200b\u202f\u3000"


@dataclass(frozen=True)
class Layout:
    """What a mapping may state about a file. Whatever is left unstated is found from the file."""

    header: bool | tuple[str, ...] | None = None
    """False or the column names, for a file without a header. None: it has one if a known name is seen."""
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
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
            found = self._by_name.get(fold(name), [])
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
        nearest = get_close_matches(names[0], self.columns, n=1)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else f"It has {examples(self.columns, 12)}."
        raise UserError(f"{self.file} has no column {names[0]!r}. {hint}")


def read_table(path: Path, known: Iterable[str] = (), layout: Layout | None = None) -> Table:
    """Read CSV, TSV, a workbook, Parquet or JSON. `known` names help to find the header and separator.

    Raises UserError if the file is unreadable, empty, malformed or beyond a limit.
    """
    layout, names, file = layout or Layout(header=True), {fold(name) for name in known}, str(path)
    kind = extension(path)
    if kind in (".parquet", ".pq"):
        table = Table(file, _tidy(_read_parquet(path)))
    elif kind in JSON_FILES:
        table = Table(file, _tidy(read_json_table(path, layout.encoding)))
    elif kind in WORKBOOKS:
        table = _name_columns(_tidy(read_sheet(path, layout.sheet, names)), names, layout, file)
    else:
        table = _read_delimited(path, names, layout)
    if not table.columns:
        raise UserError(f"{path} is empty.")
    return table


def _read_delimited(path: Path, known: Collection[str], layout: Layout) -> Table:
    text, file = read_text(path, layout.encoding), str(path)
    if not text or text.isspace():
        raise UserError(f"{path} is empty.")
    separator = layout.separator or find_separator(text, known)
    may_be_padded = not text.isascii() or any(mark in text for mark in ' \t"' if mark != separator)
    grid = _tidy(read_grid(text, separator, file, layout.quotes), may_be_padded)
    if "'" in text:  # Exports put an apostrophe before text that a spreadsheet would take for a formula.
        grid = grid.with_columns(pl.col(pl.String).str.replace(r"^'('*[-=+@])", "$1"))
    table = _name_columns(grid, known, layout, file, text, separator)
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


def _name_columns(
    grid: pl.DataFrame,
    known: Collection[str],
    layout: Layout,
    file: str,
    text: str = "",
    separator: str | None = None,
) -> Table:
    """Find the header in a grid, and keep the rows below it."""
    if grid.is_empty():
        raise UserError(f"{file} is empty.")
    cells = grid.drop("_line")
    sample = cells.head(SAMPLE_ROWS).rows()
    used = [int(column.name) for column in cells if column.null_count() < grid.height]
    has_header = layout.header is True or (
        layout.header is None and any(known_names(row, known) and not has_number(row) for row in sample)
    )
    if has_header:
        index = find_header(sample, known)
        header = list(sample[index])
        body = grid.slice(index + 1)
        width = max(i for i, cell in enumerate(header) if cell) + 1
        if separator is None:
            width = len(header)
        elif separator != " ":
            start = text.split("\n", grid["_line"][index] - 1)[-1] if grid["_line"][index] > 1 else text
            width = max(width, len(sample_rows(start, separator)[0]))
    else:
        header = list(layout.header) if isinstance(layout.header, tuple) else []
        header = header or [str(i + 1) for i in range(max(used) + 1)]
        body, width = grid, len(header)
        if width > cells.width or (isinstance(layout.header, tuple) and width > max(used) + 2):
            raise UserError(f"{file} has {max(used) + 1} columns, but the mapping's `header` names {width}.")
    body, left_out = _without_asides(body, header if has_header else None, used)
    spare = [pl.col(str(i)).is_not_null() for i in used if i >= width]
    if spare and (wide := body.filter(pl.any_horizontal(spare))).height:
        raise UserError(
            f"{file}, line {wide['_line'][0]}: this row has more than the {width} cells that the header "
            f"names. Put quotes around any value that contains {separator!r}, or name the extra column."
        )
    names = unique_names(header[:width], file)
    kept = [pl.col(str(i)).alias(name) for i, name in enumerate(names) if header[i] or i in used]
    return Table(
        file, body.select(*kept, "_line"), has_header, separator, left_out, bool(text) and text.isascii()
    )


def _without_asides(
    body: pl.DataFrame, header: Sequence[str | None] | None, used: list[int]
) -> tuple[pl.DataFrame, dict[str, int]]:
    """Drop comment lines, rules, a row of totals, and the header where joined files repeat it."""
    first, *others = (pl.col(str(i)) for i in used)
    asides = {}
    if others and body[str(used[0])].str.starts_with("#").any():
        alone = pl.all_horizontal(other.is_null() for other in others)
        asides["comment line"] = first.str.starts_with("#") & first.str.contains(" ", literal=True) & alone
    named = [(i, name) for i, name in enumerate(header or ()) if name][:3]
    if named and (body[str(named[0][0])] == named[0][1]).any():
        asides["repeated header"] = pl.all_horizontal(pl.col(str(i)) == name for i, name in named)
    left_out = {}
    for reason, test in asides.items():
        found = body.select(test.fill_null(False)).to_series()
        if found.any():
            body, left_out[reason] = body.filter(~found), int(found.sum())
    if body.height > 1:
        top, bottom = (body.slice(index, 1).select(first, *others).row(0) for index in (0, -1))
        label = next(cell for cell in bottom if cell)
        if None in bottom and re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?|```", label):
            body, left_out["totals or closing line"] = body.head(-1), 1
        if header and not any(cell and cell.strip("-=") for cell in top):
            body, left_out["rule under the header"] = body.slice(1), 1
    return body, left_out


def _tidy(grid: pl.DataFrame, may_be_padded: bool = True) -> pl.DataFrame:
    """Strip the cells, and drop empty rows."""
    names = [c.name for c in grid if c.dtype == pl.String and c.null_count() < grid.height]
    if not names:
        return grid.clear()
    cells = pl.selectors.by_name(names).as_expr()
    if may_be_padded:
        grid = grid.with_columns(cells.str.strip_chars(_PADDING))
        grid = grid.with_columns(pl.when(cells != "").then(cells))
    if any(grid[name].null_count() == 0 for name in names):
        return grid
    return grid.filter(pl.any_horizontal(cells.is_not_null()))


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
