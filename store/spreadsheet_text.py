"""Keeping users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import polars as pl

# Text that already starts with an apostrophe gets one more, so that reading can always take one off.
_FORMULA = r"'*\s*[-=+@]"


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula. `as_typed` takes it off."""
    names = pl.Series(frame.columns, dtype=pl.String).str.replace(f"^{_FORMULA}", "'$0")
    safe = frame.with_columns(pl.col(pl.String).str.replace(f"^{_FORMULA}", "'$0"))
    safe.columns = names.to_list()
    return safe


def as_typed(frame: pl.DataFrame) -> pl.DataFrame:
    """The cells as they were before `spreadsheet_safe`."""
    return frame.with_columns(pl.col(pl.String).str.replace(f"^'({_FORMULA})", "$1"))
