"""Answer words, truths and task names, brought to their standard spellings."""

import re
from collections.abc import Callable, Mapping

import polars as pl

from .headers import fold
from .numbers import MISSING, refuse

_DECISIONS = {
    **dict.fromkeys(("same", "samespeaker", "samevoice"), "same"),
    **dict.fromkeys(("different", "diff", "differentspeaker", "differentspeakers"), "different"),
    **dict.fromkeys(("differentvoice", "differentvoices"), "different"),
}
TRUTHS = {
    **_DECISIONS,
    **dict.fromkeys(("target", "tgt", "1", "true"), "same"),
    **dict.fromkeys(("nontarget", "imp", "impostor", "0", "false"), "different"),
}
TASKS = {"samedifferent": "same_different", "same/different": "same_different"} | {
    "lineup": "lineup",
    "sort": "sort",
}
_ABSENT = ("absent", "notpresent", "targetabsent", "noneofthem", "noneofthese", "noneoftheabove")
_NON_ANSWERS = {"timeout": "timeout", "notsure": "not sure", "unsure": "not sure"}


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


def spell_responses(frame: pl.DataFrame, source: str = "") -> pl.DataFrame:
    """Make `response` a decision or a position, moving non-answers to `reason`.

    Raises UserError for any other word, and for an answer that does not fit its row's task.
    """

    def spell(cell: str) -> str | None:
        word = fold(cell)
        if position := re.fullmatch(r"([0-9]{1,4})([.,]0+)?", word):
            return str(int(position[1]))
        return "0" if word in _ABSENT else _DECISIONS.get(word) or without_missing(cell)

    answers = respell(frame, "response", spell)
    given = answers.drop_nulls().unique().to_list()
    if reasons := {word: _NON_ANSWERS[fold(word)] for word in given if fold(word) in _NON_ANSWERS}:
        reason = answers.replace_strict(reasons, default=None, return_dtype=pl.String)
        frame = frame.with_columns(reason=pl.coalesce(pl.col("^reason$"), reason))
        answers = answers.set(reason.is_not_null(), None)
    decisions = [word for word in given if word in ("same", "different")]
    positions = [word for word in given if re.fullmatch("[0-9]{1,4}", word)]
    pair, lineup = (
        pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in names if name in frame.columns))
        for names in (("stimulus_a",), ("probe", "lineup_size"))
    )
    if "task" in frame.columns:
        pair = (pl.col("task") == "same_different").fill_null(pair)
        lineup = (pl.col("task") == "lineup").fill_null(lineup)
    # A row that gives only a trial's key is taken for a lineup if the table has positions.
    none = [cell for cell in frame["response"].drop_nulls().unique() if cell.lower() == "none"]
    unclear = pl.col("response").is_in(none) & (lineup | (~pair & bool(positions)))
    if none and (wrong := frame.select(unclear.fill_null(False)).to_series()).any():
        problem = (
            "could mean none of the voices, or no answer. Write 'absent' or leave the cell empty, or say "
            "which it means under [answers] or [non_answers] in a mapping."
        )
        refuse(frame, wrong, "response", problem, source)
    remedy = "Say what it means under [answers] or [non_answers] in a mapping."
    for words, rows, expected in (
        (set(given) - {*decisions, *positions, *reasons}, pl.lit(True), "an answer that earwitness knows"),
        (positions, pair & ~lineup, "'same' or 'different'"),
        (decisions, lineup & ~pair, "a position from 1, or 'absent'"),
    ):
        if words and (wrong := frame.select(rows & answers.is_in(list(words))).to_series()).any():
            refuse(frame, wrong.fill_null(False), "response", f"is not {expected}. {remedy}", source)
    return frame.with_columns(response=answers)
