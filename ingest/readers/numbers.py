"""Numbers as people spell them: decimal commas, thousands marks, NA."""

from typing import NoReturn

import polars as pl

from ...store.errors import UserError, locate

MISSING = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none")
NUMBER = r"(?i)^[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|na|inf)$"

# A word processor's minus, and the digits that a Japanese or Chinese keyboard types.
_TYPED = dict(zip("−–－０１２３４５６７８９．", "---0123456789.", strict=True))
_GROUPED = r"^[-+]?[1-9]\d{0,2}(([\s'’]\d{3})+([.,]\d+)?|(\.\d{3})+,\d+|(,\d{3})+\.\d+)$"


def refuse(frame: pl.DataFrame, wrong: pl.Series, column: str, problem: str, source: str = "") -> NoReturn:
    """Raise a UserError about the first wrong row. `source` is the column's name in the file."""
    row = frame.filter(wrong).row(0, named=True)
    more = int(wrong.sum()) - 1
    others = f" ({more:,} more row{'s' * (more > 1)} too.)" if more else ""
    value = "the empty cell" if row[column] is None else repr(str(row[column])[:200])
    raise UserError(f"{locate(row, source or column)}: {value} {problem}{others}")


def parse_numbers(
    frame: pl.DataFrame,
    column: str,
    *,
    whole: bool = False,
    decimal: str | None = None,
    separator: str | None = None,
    source: str = "",
) -> pl.Series:
    """Turn a text column into finite numbers. `separator` is the file's, which hints at its locale.

    Raises UserError for a cell that is no number, or whose `.` or `,` could mean two things.
    """
    cells = frame[column]
    numbers = cells.cast(pl.Float64, strict=False)
    plain = numbers.null_count() == cells.null_count() and numbers.is_finite().all()
    if not plain or decimal == "," or separator == ";":
        text = _plain_digits(frame, column, decimal, separator, source)
        numbers = text.cast(pl.Float64, strict=False)
        if (wrong := text.is_not_null() & ~numbers.is_finite().fill_null(False)).any():
            refuse(frame, wrong, column, "is not a finite number. Correct it, or leave it empty.", source)
    if not whole:
        return numbers
    if (wrong := ((numbers != numbers.round()) | (numbers.abs() > 2**31 - 1)).fill_null(False)).any():
        refuse(frame, wrong, column, "is not a whole number of a usual size.", source)
    return numbers.cast(pl.Int64)


def plain_if_numbers(
    frame: pl.DataFrame, column: str, decimal: str | None, separator: str | None, source: str
) -> pl.Series:
    """An attribute that holds numbers alone, spelt so that any program reads them. Other text stays as it is.

    In a file split by commas or tabs, `1,3` may be two ticked boxes, so a comma alone is no decimal mark.
    """
    cells = frame[column]
    if cells.cast(pl.Int64, strict=False).null_count() == cells.null_count():
        return cells
    spellings = cells.drop_nulls().unique()
    missing = spellings.filter(spellings.is_in(["NA", "NaN", "nan", "<NA>", "NULL"]))
    typed = spellings.filter(~spellings.is_in(missing.implode()))
    given = typed.str.replace_many(_TYPED)
    is_grouped = given.str.contains(_GROUPED)
    if given.is_empty() or not (is_grouped | given.str.contains(NUMBER)).all():
        return cells
    if decimal or separator == ";" or is_grouped.any():
        return _plain_digits(frame, column, decimal, separator, source)
    if missing.is_empty() and given.equals(typed):
        return cells
    return cells.replace_strict(typed, given, default=None)


def _plain_digits(
    frame: pl.DataFrame, column: str, decimal: str | None, separator: str | None, source: str
) -> pl.Series:
    """The cells with a decimal point, no thousands marks, and null for a missing value."""
    cells = frame[column]
    text = cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)
    text = text.str.replace_many(_TYPED).str.replace_all(r"(\d)[\s'’](\d{3})", "$1$2")
    text = text.str.replace_all(r"(\d)[\s'’](\d{3})", "$1$2")
    if (decimal := decimal or _find_decimal_mark(text, separator)) is None:
        refuse(
            frame,
            text.str.contains("[.,]").fill_null(False),
            column,
            "could have a decimal mark or a thousands mark. Save the numbers without thousands marks, "
            'or give `decimal = ","` or `decimal = "."` in a mapping.',
            source,
        )
    group = "," if decimal == "." else "."
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d*)?$")
    text = text.str.replace_all(group, "", literal=True).zip_with(grouped.fill_null(False), text)
    return text.str.replace(",", ".", literal=True)


def _find_decimal_mark(text: pl.Series, separator: str | None) -> str | None:
    """Tell the decimal mark from the whole column, or return None where `1,234` stays ambiguous."""
    marked = text.filter(text.str.contains("[.,]"))
    if marked.is_empty():
        return "."
    either = marked.str.contains(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
    telling = marked.filter(~either)
    comma = telling.str.contains(r"^[^,]*,[^.,]*$|\..*\.").any()
    point = telling.str.contains(r"^[^.]*\.[^.,]*$|,.*,").any()
    if comma != point:
        return "," if comma else "."
    # The column has both decimal marks, which is safe only if no value can be read in two ways.
    if comma:
        return None if either.any() else "."
    has_commas = marked.str.contains(",").any()
    # In a column that also has values such as 987, the point in 1.234 may well mark thousands.
    beside_hundreds = text.str.contains(r"^[-+]?\d{3}$").any()
    if separator == ";" and not beside_hundreds:
        return "," if has_commas else "."
    return None if has_commas or separator == ";" else "."
