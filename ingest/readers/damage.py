"""Values that a spreadsheet destroyed before the file was saved."""

import logging

import polars as pl

from .numbers import refuse

log = logging.getLogger(__name__)

# In English, German, French, Spanish and Dutch, LibreOffice's codes, and a column too narrow to show.
_ERROR_VALUE = (
    r"^(#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|N/A|SPILL!|CALC!|WERT!|BEZUG!|ZAHL!|NV|VALEUR!|NOM\?|NOMBRE[!?]"
    r"|¡\w+(/0)?!|¿NOMBRE\?|N/D|DEEL/0!|WAARDE!|VERW!|NAAM\?|GETAL!|N/B|#{3,}))$"
)
# Excel saves a number of 12 digits or more in this way, with six of them left.
_ROUNDED = r"(?i)(^|\|)\d(([.,]\d+)?e\+|\.\d+e)(1[1-9]|[2-9]\d)($|\|)"


def require_whole_keys(frame: pl.DataFrame, column: str, source: str) -> None:
    """Raises UserError for a key that can no longer tell one person or recording from another."""
    cells = frame[column]
    if (wrong := cells.str.contains(_ROUNDED).fill_null(False)).any():
        problem = (
            "is an id that a spreadsheet has rounded, so different ids may have become one. Load the "
            "original file, or open that again with this column as text."
        )
        refuse(frame, wrong, column, problem, source)
    if (wrong := cells.str.contains(_ERROR_VALUE).fill_null(False)).any():
        refuse(frame, wrong, column, "is a spreadsheet's error value. Correct the cell.", source)


def without_error_values(frame: pl.DataFrame, column: str, source: str) -> pl.Series:
    """A column that describes something, with errors such as `#DIV/0!` as missing values."""
    cells = frame[column]
    if not (wrong := cells.str.contains(_ERROR_VALUE).fill_null(False)).any():
        return cells
    log.warning(
        f"Warning: {frame['_file'][0]}, column {source!r}: took {wrong.sum():,} of a spreadsheet's error "
        f"values, such as {cells.filter(wrong)[0]}, as missing."
    )
    return cells.set(wrong, None)
