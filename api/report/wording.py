"""Numbers and counts as the report prints them."""

from collections.abc import Mapping
from functools import partial
from typing import Any, SupportsFloat

UNDEFINED = "–"


def number(value: float | None, digits: int = 2) -> str:
    """With a true minus sign, and none on a zero."""
    return UNDEFINED if value is None else f"{value:z.{digits}f}".replace("-", "−")


def percent(rate: float | None, digits: int = 0) -> str:
    return UNDEFINED if rate is None else f"{number(100 * rate, digits)}%"


def p_value(p: float) -> str:
    return ("p < 0.001" if p < 0.001 else f"p = {p:.3f}").replace(" ", "\N{NO-BREAK SPACE}")


def estimate(
    row: Mapping[str, Any], column: str, *, rate: bool = False, stem: str | None = None, digits: int = 2
) -> str:
    """A value and, if it has one, the interval in the columns `STEM_low` and `STEM_high`."""
    show = percent if rate else partial(number, digits=digits)
    low, high = (row.get(f"{stem or column}_{end}") for end in ("low", "high"))
    interval = "" if low is None or high is None else f" [{show(low)},\N{NO-BREAK SPACE}{show(high)}]"
    return show(row[column]) + interval


def count(amount: SupportsFloat, noun: str) -> str:
    """As in `1 trial` and `1,200 trials`."""
    return f"{float(amount):,.0f} {noun}{'' if amount == 1 else 's'}"


def share(part: int | None, whole: int) -> str:
    """As in `3 of 1,200`."""
    return (
        f"{part:,} of {whole:,}".replace(" ", "\N{NO-BREAK SPACE}")
        if whole and part is not None
        else UNDEFINED
    )
