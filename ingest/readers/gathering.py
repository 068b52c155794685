"""Choosing the rows of a table that are answers, and gathering what the other rows of a trial add."""

import logging
from collections import Counter

import polars as pl

from ...store.errors import UserError, examples
from .cells import find_column, has_stimuli, meets, narrow, own_stimuli, read_cells, translations
from .columns import ANSWERS, LISTENER_ATTRIBUTE, NAMES_A_TRIAL, Kind
from .mapping import Mapping, Source
from .numbers import refuse
from .platforms.preset import Preset
from .table import column

log = logging.getLogger(__name__)

_NO_ANSWER = "neither an answer nor part of one"
_AFTER_THE_ANSWER = ("confidence", "rating", "rt_ms", "reason", "answered_at")


def leave_out(frame: pl.DataFrame, test: pl.Expr, reason: str, left_out: Counter[str]) -> pl.DataFrame:
    kept = frame.filter(~test.fill_null(False))
    left_out[reason] += frame.height - kept.height
    return kept


def gather(
    preset: Preset, mapping: Mapping, sources: dict[str, Source], kind: Kind, left_out: Counter[str]
) -> pl.DataFrame:
    """One row per answer, with what the other rows of its trial add to it."""
    table = preset.table
    answer = next((name for name in ANSWERS if name in sources), None) if kind == "responses" else None
    elsewhere = {n: s for n, s in sources.items() if (s.where or s.count) and n != answer}
    listener = sources.get("listener", Source(value=""))
    frame = table.frame.with_columns(_who=read_cells(table, listener) if not listener.where else pl.lit(""))
    frame = _with_answers(frame, preset, mapping, sources, answer, elsewhere)
    if preset.trial:
        frame = frame.with_columns(_trial=pl.struct(map(column, preset.trial)).rle_id().over("_who"))
    values = {name: read_cells(table, source) for name, source in sources.items() if not source.count}
    values |= {name: _from_other_rows(preset, name, s, values.get(name)) for name, s in elsewhere.items()}
    frame = frame.with_columns(
        *(value.alias(f"_value {name}") for name, value in values.items()),
        *(
            _from_other_rows(preset, name, source, pl.col("_line")).alias(f"_line {name}")
            for name, source in elsewhere.items()
            if not source.count
        ),
    )
    _require_button_meanings(frame, preset, mapping, sources)
    frame = leave_out(frame, ~pl.col("_answer"), _NO_ANSWER, left_out)
    names = list(sources)
    if answer and "trial_number" not in sources and (preset.counter is not None or preset.clock is not None):
        frame = frame.with_columns(_running_order(preset, sources).alias("_value trial_number"))
        names.append("trial_number")
    for name, words in mapping.keep.items():
        frame = leave_out(frame, ~meets(table, {name: words}), f"[keep] {name}", left_out)
    for name, words in mapping.drop.items():
        frame = leave_out(frame, meets(table, {name: words}), f"[drop] {name}", left_out)
    if preset.trial and answer:
        frame = _one_answer_a_trial(frame, preset, sources[answer], left_out)
    left_out[_NO_ANSWER] = max(0, left_out[_NO_ANSWER] - _rows_drawn_on(frame, elsewhere))
    rows = frame.select(*(column(f"_value {name}").alias(name) for name in names), "_line", "_timeout")
    for name, source in sources.items():
        if source.where and rows.height and not rows[name].count():
            log.warning(f"Warning: {table.file} has no value for `{name}`. Check its `where` in the mapping.")
        if source.split or source.pattern:
            cells = narrow(rows[name], source)
            if (wrong := cells.is_null() & rows[name].is_not_null()).any():
                problem = f"lacks the `part` or does not match the `pattern` that the mapping gives `{name}`."
                refuse(rows.with_columns(_file=pl.lit(table.file)), wrong, name, problem, source.names[0])
            rows = rows.with_columns(cells)
    if answer and rows["_timeout"].any():
        blank = (pl.when(~pl.col("_timeout")).then(n).alias(n) for n in (answer, "rt_ms") if n in sources)
        reason = pl.coalesce(pl.when("_timeout").then(pl.lit("timeout")), pl.col("^reason$"))
        rows = rows.with_columns(*blank, reason=reason)
    return rows.drop("_timeout")


def _with_answers(
    frame: pl.DataFrame,
    preset: Preset,
    mapping: Mapping,
    sources: dict[str, Source],
    answer: str | None,
    elsewhere: dict[str, Source],
) -> pl.DataFrame:
    """Add `_answer`: the row stands for one response. And `_timeout`: it is one that never came."""
    table, chosen = preset.table, pl.lit(True)
    where = answer and sources[answer].where
    if where:
        chosen = meets(table, where)
    elif answer:
        for source in elsewhere.values():
            chosen &= ~meets(table, source.where or source.count)
    if not answer or preset.answered is None or preset.timed_out is None:
        return frame.with_columns(_answer=chosen.fill_null(False), _timeout=False)
    frame = frame.with_columns(
        _answer=(chosen & preset.answered).fill_null(False),
        _timeout=(chosen & preset.timed_out & ~preset.answered).fill_null(False),
    )
    # A screen that asks nothing, such as a fixation cross, also times out. Such screens are told from
    # unanswered questions by their name, by the mapping, or by the rest of their trial.
    answered, timeout = pl.col("_answer"), pl.col("_timeout")
    if preset.screen:
        frame = frame.with_columns(timeout & answered.any().over([column(name) for name in preset.screen]))
    elif preset.plugin is not None and not where:
        is_trial = has_stimuli(table, sources) & meets(table, mapping.keep)
        frame = frame.with_columns(timeout & is_trial & (answered & is_trial).any().over(preset.plugin))
        # Neighbouring screens with the same stimuli are one trial, whose first screens may only play them.
        is_screen = timeout | (answered & is_trial)
        stimuli = pl.concat_str(pl.lit(""), *own_stimuli(table, sources), separator="|")
        trial, line = (
            pl.when(is_screen).then(stimuli).forward_fill().rle_id(),
            pl.when(is_screen).then("_line"),
        )
        is_unanswered = ~(answered & is_trial).any().over(trial)
        frame = frame.with_columns(timeout & is_unanswered & (line == line.max().over(trial)))
    return frame.with_columns(answered | timeout)


def _running_order(preset: Preset, sources: dict[str, Source]) -> pl.Expr:
    """The platform's own number for a trial, unless that starts again in each block: then its clock counts.

    This precedes [keep] and [drop], so that a trial has one number however much of the file is loaded.
    """
    stimuli = (pl.col(f"_value {name}").is_not_null() for name in NAMES_A_TRIAL if name in sources)
    is_trial, trial = pl.any_horizontal(False, *stimuli), pl.col("_trial" if preset.trial else "_line")
    counter, clock = (
        pl.when(is_trial).then(pl.lit(None, pl.Float64) if each is None else each)
        for each in (preset.counter, preset.clock)
    )
    if preset.trial:
        clock = clock.min().over("_who", "_trial")
    is_unique = counter.drop_nulls().n_unique() == trial.filter(is_trial).n_unique()
    place = pl.when(is_unique.over("_who")).then(counter).otherwise(clock.rank("dense").over("_who"))
    return place.cast(pl.Int64).cast(pl.String)


def _rows_drawn_on(answers: pl.DataFrame, elsewhere: dict[str, Source]) -> int:
    """How many other rows gave these answers a value, and so were not left out."""
    lines = {line for name, s in elsewhere.items() if not s.count for line in answers[f"_line {name}"]}
    counted = (answers[f"_value {name}"].cast(pl.Int64).sum() for name, s in elsewhere.items() if s.count)
    return len(lines.difference(answers["_line"], [None])) + int(sum(counted))


def _from_other_rows(preset: Preset, name: str, source: Source, cells: pl.Expr | None) -> pl.Expr:
    """The `cells` of the trial's row that the source picks or, without any, its count of rows."""
    table = preset.table
    after = source.look == "after" if source.look else name in _AFTER_THE_ANSWER
    starts = pl.col("_answer") if after else pl.col("_answer").shift(1, fill_value=False)
    if name == "listener" or name.startswith(LISTENER_ATTRIBUTE):
        trial = ["_who"]
    else:
        trial = ["_who", "_trial" if preset.trial else starts.cum_sum().over("_who")]
    if cells is None:
        return meets(table, source.count).sum().over(trial).cast(pl.String)
    wanted = meets(table, source.where) & read_cells(table, source).is_not_null()
    if preset.trial and preset.answered is not None and name in _AFTER_THE_ANSWER:
        wanted &= preset.answered
    cells = pl.when(wanted).then(cells).drop_nulls()
    return (cells.first() if after and not preset.trial else cells.last()).over(trial)


def _one_answer_a_trial(
    frame: pl.DataFrame, preset: Preset, answer: Source, left_out: Counter[str]
) -> pl.DataFrame:
    trial = ["_who", "_trial"]
    was_answered = (~pl.col("_timeout")).any().over(trial)
    frame = leave_out(frame, pl.col("_timeout") & was_answered, _NO_ANSWER, left_out)
    picked = {find_column(preset.table, name) for name in answer.where}
    for name in (*preset.screen[::-1], *preset.control, *preset.part):
        several = frame.filter(column(name).n_unique().over(trial) > 1)
        # Two buttons in a few trials are changes of mind. In half of all trials, they are two questions.
        is_seldom = several.n_unique(trial) * 2 < frame.n_unique(trial)
        if several.height and not (name in preset.part and (is_seldom or name in picked)):
            where = f'{{ "{name}" = "{several[name][0] or ""}" }}'
            raise UserError(
                f"{preset.table.file}, lines {several['_line'][0]} and {several['_line'][1]}: one trial has "
                "answers to more than one question. Say which is the decision in the mapping, such as "
                f'`response = {{ column = "{answer.names[0]}", where = {where} }}`. '
                "A list or `*` there covers several buttons."
            )
    return leave_out(frame, ~pl.struct(trial).is_last_distinct(), "changed by a later answer", left_out)


def _require_button_meanings(
    frame: pl.DataFrame, preset: Preset, mapping: Mapping, sources: dict[str, Source]
) -> None:
    """A button's index from 0 looks like a position or a rating, but is usually one less."""
    if preset.button is None or preset.answered is None:
        return
    for name in ("response", "rating", "confidence"):
        source = sources.get(name, Source())
        found = [find_column(preset.table, each) for each in source.columns]
        if len(found) != 1 or found[0] not in preset.buttons or source.add is not None:
            continue
        rows = meets(preset.table, source.where) if source.where else pl.col("_answer")
        rows &= meets(preset.table, mapping.keep) if not source.where else True
        for each, words in mapping.drop.items():
            rows &= ~meets(preset.table, {each: words})
        pressed = frame.filter(rows, preset.button, preset.answered)[found[0]].drop_nulls().unique().sort()
        explained = {
            *translations(mapping.values.get(name, {}), mapping.file),
            *translations(mapping.non_answers, mapping.file),
        }
        if left := [cell for cell in pressed if cell.isdigit() and cell not in explained]:
            table = "answers" if name == "response" else f"values.{name}"
            raise UserError(
                f"{preset.table.file}: `{name}` is read from buttons, which jsPsych numbers from 0. In the "
                f"mapping, say what {examples(left, 12)} mean under [{table}], or give `{name}` an `add = 1` "
                "(or `add = 0`, to keep the numbers)."
            )
