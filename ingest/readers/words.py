"""Decisions and truths, brought to their standard spellings."""

from collections.abc import Callable, Mapping

import polars as pl

from .headers import fold
from .numbers import MISSING, refuse

DECISIONS = {
    **dict.fromkeys(("same", "samespeaker", "samevoice"), "same"),
    **dict.fromkeys(("different", "diff", "differentspeaker", "differentspeakers"), "different"),
    **dict.fromkeys(("differentvoice", "differentvoices"), "different"),
}
TRUTHS = {
    **DECISIONS,
    **dict.fromkeys(("target", "tgt", "1", "true"), "same"),
    **dict.fromkeys(("nontarget", "imp", "impostor", "0", "false"), "different"),
    **dict.fromkeys(("spoof", "spoofed"), "spoof"),
}


def respell(frame: pl.DataFrame, column: str, spell: Callable[[str], str | None]) -> pl.Series:
    """Apply `spell` once to each distinct cell."""
    spellings = {cell: spell(cell) for cell in frame[column].drop_nulls().unique()}
    if all(cell == spelling for cell, spelling in spellings.items()):
        return frame[column]
    return frame[column].replace_strict(spellings, default=None, return_dtype=pl.String)


def without_missing(cell: str) -> str | None:
    return None if cell.lower() in MISSING else cell


def choose(frame: pl.DataFrame, column: str, words: Mapping[str, str], source: str = "") -> pl.Series:
    """Spell a column with the standard `words`. Raises UserError for any other word."""
    cells = respell(frame, column, lambda cell: words.get(fold(cell)) or without_missing(cell))
    allowed = list(dict.fromkeys(words.values()))
    if (wrong := ~cells.is_in(allowed).fill_null(True)).any():
        remedy = f"Correct it, or translate it under [values.{column}] in a mapping."
        refuse(frame, wrong, column, f"is not {' or '.join(map(repr, allowed))}. {remedy}", source)
    return cells
