"""Users' text as part of DuckDB's SQL."""

from .errors import UserError


def quote(name: str) -> str:
    """An SQL identifier that is exactly this text."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """An SQL string that is exactly this text. Raises UserError if it holds a NUL."""
    if "\0" in text:
        raise UserError(f"{text!r} holds a NUL character, which no stored name has.")
    return "'" + text.replace("'", "''") + "'"
