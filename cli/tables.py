"""Printing a frame for a person to read."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


def show(frame: "pl.DataFrame", digits: int = 4) -> None:
    """Print every row and column in aligned columns, with numbers to the right."""
    columns = []
    for series in frame.iter_columns():
        cells = [series.name, *(_cell(value, digits) for value in series.to_list())]
        width = max(map(len, cells))
        cells.insert(1, "-" * width)
        columns.append(
            [cell.rjust(width) if series.dtype.is_numeric() else cell.ljust(width) for cell in cells]
        )
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def _cell(value: object, digits: int) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.{digits}g}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"
    # A control character in a user's text would otherwise reach the terminal.
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(value))
