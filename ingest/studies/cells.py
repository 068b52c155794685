"""The cells of a standard table, whichever columns it happens to have."""

import polars as pl

from ...store.errors import PLACE
from ..readers import numbers


def cell(frame: pl.DataFrame, name: str) -> pl.Expr:
    """A text column, which is empty where the table lacks it."""
    return pl.col(name) if name in frame.columns else pl.lit(None, pl.String)


def any_of(frame: pl.DataFrame, *names: str) -> pl.Expr:
    """Whether a row fills any of these columns."""
    return pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in names if name in frame.columns))


def first_in_each_file(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Drop the rows that repeat these columns. Each file keeps one, which shows that it had them."""
    names = [*columns, "_file"] if has_several_files(frame) else columns
    return frame.filter((pl.struct(names) if len(names) > 1 else pl.col(names)).is_first_distinct())


def has_several_files(frame: pl.DataFrame) -> bool:
    return "_file" in frame.columns and not frame["_file"].eq_missing(frame["_file"].head(1)).all()


def refuse(frame: pl.DataFrame, wrong: pl.Expr, column: str, problem: str) -> None:
    """Raises UserError at the first row that is `wrong`, quoting its cell before the `problem`."""
    if frame.select(wrong.any()).item():
        text = cell(frame, column).cast(pl.String)
        text = text.str.strip_suffix(".0") if frame.schema.get(column) == pl.Float64 else text
        cells = frame.select(*PLACE, text.alias(column), _wrong=wrong)
        numbers.refuse(cells, cells["_wrong"], column, problem)


def require_counts(frame: pl.DataFrame, column: str) -> None:
    """Raises UserError for a number that is negative or not whole."""
    if column in frame.columns:
        wrong = ~pl.col(column).is_between(0, 1e9) | (pl.col(column) % 1 != 0)
        refuse(frame, wrong, column, "is not a count. Correct it, or write NA if it is missing.")
