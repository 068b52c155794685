"""The errors that a user can put right. Commands print these without a traceback."""

import re
from collections.abc import Collection, Iterable, Mapping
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


def unknown(kind: str, name: str, known: Iterable[str], place: str = "") -> UserError:
    """Build the error for a name that is not among the known ones, suggesting the nearest."""
    names = sorted(known)
    choices = f"Choose from {examples(names, 12)}." if names else "There is none yet."
    hint = suggestion(name, names) or choices
    return UserError(f"There is no {kind} {name!r}{place}. {hint}")


def suggestion(name: str, known: Collection[str]) -> str:
    """A sentence that asks whether the nearest known name was meant. It is empty if none is near."""
    bare = _bare(name)
    nearest = [other for other in known if _bare(other) == bare] or get_close_matches(str(name), known, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else ""


def _bare(name: object) -> str:
    """A name without its letter case, punctuation and leading zeros, which are the usual slips."""
    return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", str(name).casefold())
