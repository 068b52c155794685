"""What reading must know of each task: the columns of its stimuli, and the answers that it takes."""

import re

import polars as pl

from ...store.tasks import LINEUP, ODD_ONE_OUT, SAME_DIFFERENT, SORT, TASKS
from .headers import fold
from .numbers import refuse
from .words import DECISIONS, respell, without_missing

TASK_WORDS = {fold(word): task.name for task in TASKS.values() for word in (task.name, task.title)}
_STIMULI = {
    SAME_DIFFERENT: ("stimulus_a", "stimulus_b"),
    LINEUP: ("probe", "lineup"),
    SORT: ("stimulus",),
    ODD_ONE_OUT: ("voices",),
}
_POSITION = r"(0?[0-9]|[1-9][0-9]{1,3})([.,]0+)?"  # `0024` is a voice's name
_ABSENT = ("absent", "notpresent", "targetabsent", "noneofthem", "noneofthese", "noneoftheabove")
_NON_ANSWERS = {"timeout": "timeout", "notsure": "not sure", "unsure": "not sure"}


def without_other_tasks(frame: pl.DataFrame) -> pl.DataFrame:
    """Empty the NA that R writes for the stimuli of a row's other tasks. In its own task, NA is a key."""
    tasks = [[name for name in _STIMULI[task] if name in frame.columns] for task in TASKS.values()]
    named = [pl.any_horizontal(False, *(pl.col(name) != "NA" for name in names)) for names in tasks]
    return frame.with_columns(
        pl.when((pl.col(name) == "NA") & ~own.fill_null(False) & pl.any_horizontal(named))
        .then(None)
        .otherwise(name)
        .alias(name)
        for names, own in zip(tasks, named, strict=True)
        for name in names
        if sum(map(bool, tasks)) > 1
    )


def spell_responses(frame: pl.DataFrame, source: str = "") -> pl.DataFrame:
    """Make `response` a decision or a position, moving non-answers to `reason`.

    Another word stays, as it may name one of a trial's voices. Raises UserError for an answer that does not
    fit its row's task.
    """

    def spell(cell: str) -> str | None:
        word = fold(cell)
        if position := re.fullmatch(_POSITION, word):
            return str(int(position[1]))
        return "0" if word in _ABSENT else DECISIONS.get(word) or without_missing(cell)

    answers = respell(frame, "response", spell)
    given = answers.drop_nulls().unique().to_list()
    if reasons := {word: _NON_ANSWERS[fold(word)] for word in given if fold(word) in _NON_ANSWERS}:
        reason = answers.replace_strict(reasons, default=None, return_dtype=pl.String)
        frame = frame.with_columns(reason=pl.coalesce(pl.col("^reason$"), reason))
        answers = answers.set(reason.is_not_null(), None)
    decisions = [word for word in given if word in ("same", "different")]
    positions = [word for word in given if re.fullmatch(_POSITION, word)]
    pair, lineup = (
        pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in names if name in frame.columns))
        for names in (("stimulus_a",), ("probe", "lineup_size"))
    )
    if "task" in frame.columns:
        pair = (pl.col("task") == SAME_DIFFERENT.name).fill_null(pair)
        lineup = (pl.col("task") == LINEUP.name).fill_null(lineup)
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
        (set(given) - {*decisions, *positions, *reasons}, pair & ~lineup, "an answer that earwitness knows"),
        (positions, pair & ~lineup, "'same' or 'different'"),
        (decisions, lineup & ~pair, "a position from 1, or 'absent'"),
    ):
        if words and (wrong := frame.select(rows & answers.is_in(list(words))).to_series()).any():
            refuse(frame, wrong.fill_null(False), "response", f"is not {expected}. {remedy}", source)
    return frame.with_columns(response=answers)
