"""Excel and OpenDocument workbooks as a grid of text cells, numbered by the sheet's own rows."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import fastexcel
import polars as pl

from ...store.errors import UserError, examples, unknown
from .headers import SAMPLE_ROWS, known_names
from .text import MAX_BYTES, NoRows, read_bytes, too_large

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
MAX_CELLS = 50_000_000


def read_sheet(path: Path, sheet: str | None, known: Collection[str]) -> pl.DataFrame:
    """Read the named sheet, or else the one with the most `known` column names.

    Raises UserError if the workbook is damaged or too large, or if several sheets fit equally.
    """
    content = read_bytes(path)
    try:
        _check_size(content, path)
        book = fastexcel.read_excel(content)
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown(f"sheet in {path} called", sheet, book.sheet_names)
        grids = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([sheet] if sheet else book.sheet_names)
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(f"{path} is not a readable workbook ({cause}). Save it again, or as CSV.") from None
    merits = {
        name: max(known_names(row, known) for row in grid.head(SAMPLE_ROWS).rows())
        for name, grid in grids.items()
        if grid.height
    }
    if not merits:
        raise NoRows(f"{path} is empty.")
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1 and merits[best[0]]:
        raise UserError(
            f"{path} has several sheets that fit: {examples(best)}. "
            f'Choose one with `sheet = "{best[0]}"` in a mapping.'
        )
    name = max(best, key=lambda name: grids[name].height)
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = (_in_full(*pair).alias(str(i)) for i, pair in enumerate(zip(grids[name], numbers, strict=True)))
    return pl.DataFrame(list(columns)).with_columns(_line=pl.int_range(1, pl.len() + 1, dtype=pl.Int64))


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Cells as text, with every digit of a number: fastexcel's own text stops at nine decimal places."""
    is_cut = text.cast(pl.Float64, strict=False) != numbers
    exact = numbers.cast(pl.String)
    # A workbook keeps 15 digits of a number, so longer ones are shown as rounded. Text has all its digits.
    is_long = text.str.contains(r"^[1-9]\d{15,}$")
    long = [f"{number:.14e}" for number in numbers.filter(is_long)]
    if long and [float(number) for number in long] == numbers.filter(is_long).to_list():
        exact, is_cut = exact.scatter(is_long.arg_true(), long), is_cut | is_long
    return exact.zip_with(is_cut.fill_null(False), text)


def _check_size(content: bytes, path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away can ask for all of memory."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise too_large(path)
        for name in archive.namelist():
            if "worksheets/" not in name or not name.endswith(".xml"):
                continue
            xml = archive.read(name)
            rows = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
            far = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml))
            columns = max((_column_number(letters) for letters in far), default=26)
            if rows * columns > MAX_CELLS:
                raise UserError(
                    f"{path} has a sheet that spans more than {MAX_CELLS:,} cells. "
                    "Delete any stray cell far from the table, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))
