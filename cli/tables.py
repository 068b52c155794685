"""Printing a table for a person to read."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


def show(frame: "pl.DataFrame", digits: int = 4) -> None:
    """Print every row and column of a frame."""
    show_rows(frame.columns, frame.rows(), digits)


def show_rows(names: Sequence[str], rows: Sequence[Sequence[object]], digits: int = 4) -> None:
    """Print rows in aligned columns, with numbers to the right."""
    columns = []
    for name, *values in zip(names, *rows, strict=True):
        cells = [_cell(value, digits) for value in (name, *values)]
        width = max(map(len, cells))
        cells.insert(1, "-" * width)
        is_numeric = any(type(value) in (int, float, Decimal) for value in values)
        columns.append([cell.rjust(width) if is_numeric else cell.ljust(width) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def _cell(value: object, digits: int) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.{digits}g}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"
    # A control character in a user's text would otherwise reach the terminal.
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(value))
