"""The errors that a user can put right. Commands print these without a traceback."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Any

PLACE = ("_file", "_line")  # the columns in which readers say where a row came from


class UserError(Exception):
    """A mistake in the input or the request. The message names the cause and the remedy."""


class Contradiction(UserError):
    """A row disagrees with a stored row, or with another row of the same input."""


def locate(row: Mapping[str, Any], column: str | None = None) -> str:
    """Say where a row came from."""
    parts = [row.get("_file"), row.get("_line") and f"line {row['_line']}", column and f"column '{column}'"]
    return ", ".join(str(part) for part in parts if part) or "the input"


def examples(values: Iterable[object], limit: int = 5) -> str:
    """Quote the first few values, for a message."""
    shown = [repr(value) for value in islice(values, limit + 1)]
    return ", ".join(shown[:limit]) + (", …" if len(shown) > limit else "")


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """Build the error for a name that is not among the known ones, suggesting the nearest."""
    names = sorted(known)
    nearest = get_close_matches(name, names, n=1)
    if nearest:
        hint = f"Did you mean {nearest[0]!r}?"
    else:
        hint = f"Choose from {examples(names, 12)}." if names else "There is none yet."
    return UserError(f"There is no {kind} {name!r}. {hint}")
