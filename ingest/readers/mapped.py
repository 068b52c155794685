"""Apply a mapping to a table: choose the answer rows, and gather each one's standard columns."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ...store.errors import UserError, unknown
from .cells import find_column, meets, narrow, read_cells, spelling, translations
from .columns import ATTRIBUTES, LISTENER_ATTRIBUTE, NAMES_A_TRIAL, STANDARDS, Kind
from .mapping import Mapping, Source
from .numbers import refuse
from .platforms import FILE_NAME, FOLDER_NAME, PRESETS, Preset, column
from .table import Table
from .words import respell

log = logging.getLogger(__name__)

ANSWERS = ("response", "rating", "group")
_NO_ANSWER = "neither an answer nor part of one"
_AFTER_THE_ANSWER = ("confidence", "rating", "rt_ms", "reason", "answered_at")


@dataclass(frozen=True)
class Mapped:
    """Text cells under standard names, and `_line`."""

    frame: pl.DataFrame
    sources: dict[str, Source]
    used_columns: set[str]
    left_out: Counter[str]
    time_unit: str


def apply_mapping(table: Table, mapping: Mapping, kind: Kind) -> Mapped:
    """Raises UserError if the mapping does not fit the table, or leaves its meaning open."""
    path = Path(table.file)
    names = {FILE_NAME: Path(path.name.removesuffix(".gz")).stem, FOLDER_NAME: path.resolve().parent.name}
    table = replace(table, frame=table.frame.with_columns(pl.lit(v).alias(k) for k, v in names.items()))
    preset = PRESETS[mapping.platform].prepare(table, mapping) if mapping.platform else Preset(table)
    left_out, frame = Counter[str](), preset.table.frame
    for reason, never in preset.never.items():
        frame = _leave_out(frame, never, reason, left_out)
    table = replace(table, frame=frame)
    preset = replace(preset, table=table)
    common = _of_kind(mapping.columns, kind, mapping)
    repeats = [sources for repeat in mapping.repeats if (sources := _of_kind(repeat, kind, mapping))]
    frames, used, sources = [], {find_column(table, name) for name in (*mapping.keep, *mapping.drop)}, {}
    for repeat in repeats or [{}]:
        sources = _with_defaults(common | repeat, preset, kind)
        rows = _gather(preset, mapping, sources, kind, left_out)
        if repeats and (answers := [name for name in (*ANSWERS, "score") if name in sources]):
            empty = pl.all_horizontal(pl.col(answers).is_null())
            rows = _leave_out(rows, empty, "question not answered", left_out)
        frames.append(_translated(rows, mapping))
        used |= {find_column(table, name) for source in sources.values() for name in source.names}
    tests = (
        *preset.never.values(),
        preset.answered,
        preset.timed_out,
        preset.button,
        preset.counter,
        preset.clock,
    )
    used |= {name for test in tests if test is not None for name in test.meta.root_names()}
    used |= {*preset.trial, *preset.screen, *preset.control}
    frame = pl.concat(frames, how="diagonal").sort("_line", maintain_order=True)
    if repeats and "trial_number" not in sources:  # a row's place does not order the answers within it
        frame = frame.drop("trial_number", strict=False)
    return Mapped(frame, sources, used, +left_out, mapping.time_unit or preset.time_unit)


def _of_kind(sources: dict[str, Source], kind: Kind, mapping: Mapping) -> dict[str, Source]:
    """One mapping may serve a study's trials, responses, scores and listeners; each takes its own part."""
    standard, chosen = STANDARDS[kind], {}
    of_a_study = {*STANDARDS["responses"].columns, *STANDARDS["scores"].columns}
    for name, source in sources.items():
        if kind == "listeners" and name.startswith(LISTENER_ATTRIBUTE):
            chosen[name.removeprefix(LISTENER_ATTRIBUTE)] = source
        elif name.startswith(ATTRIBUTES):
            if name.startswith(standard.attributes):
                chosen[name] = source
        elif name in standard.columns:
            chosen[name] = source
        elif kind == "listeners" and name in of_a_study and set(ANSWERS) & {*sources, *mapping.values}:
            continue
        elif standard.keeps_other_columns:
            chosen[name] = source
        elif name not in of_a_study:
            raise UserError(f"{mapping.file}: {unknown('standard column', name, standard.columns)}")
    return chosen


def _with_defaults(sources: dict[str, Source], preset: Preset, kind: Kind) -> dict[str, Source]:
    defaults = {name: source for name, source in preset.defaults.items() if name in STANDARDS[kind].columns}
    if set(ANSWERS) & set(sources):
        defaults.pop("response", None)
    if "rating" in sources and sources["rating"].columns == defaults.get("confidence", Source()).columns:
        defaults.pop("confidence", None)
    return defaults | sources


def _leave_out(frame: pl.DataFrame, test: pl.Expr, reason: str, left_out: Counter[str]) -> pl.DataFrame:
    kept = frame.filter(~test.fill_null(False))
    left_out[reason] += frame.height - kept.height
    return kept


def _gather(
    preset: Preset, mapping: Mapping, sources: dict[str, Source], kind: Kind, left_out: Counter[str]
) -> pl.DataFrame:
    """One row per answer, with what the other rows of its trial add to it."""
    table = preset.table
    answer = next((name for name in ANSWERS if name in sources), None) if kind == "responses" else None
    elsewhere = {n: s for n, s in sources.items() if (s.where or s.count) and n != answer}
    listener = sources.get("listener", Source(value=""))
    frame = table.frame.with_columns(_who=read_cells(table, listener) if not listener.where else pl.lit(""))
    frame = frame.with_columns(_mark_answers(preset, sources[answer] if answer else None, elsewhere))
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
    frame = _leave_out(frame, ~pl.col("_answer"), _NO_ANSWER, left_out)
    names = list(sources)
    if answer and "trial_number" not in sources and (preset.counter is not None or preset.clock is not None):
        frame = frame.with_columns(_running_order(preset, sources).alias("_value trial_number"))
        names.append("trial_number")
    for name, words in mapping.keep.items():
        frame = _leave_out(frame, ~meets(table, {name: words}), f"[keep] {name}", left_out)
    for name, words in mapping.drop.items():
        frame = _leave_out(frame, meets(table, {name: words}), f"[drop] {name}", left_out)
    if preset.trial and answer:
        frame = _one_answer_a_trial(frame, preset, left_out)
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


def _mark_answers(preset: Preset, answer: Source | None, elsewhere: dict[str, Source]) -> list[pl.Expr]:
    """`_answer`: the row stands for one response. `_timeout`: it is one that never came."""
    table, chosen, timeout = preset.table, pl.lit(True), pl.lit(False)
    if answer and answer.where:
        chosen = meets(table, answer.where)
    elif answer:
        for source in elsewhere.values():
            chosen &= ~meets(table, source.where or source.count)
    if answer and preset.answered is not None and preset.timed_out is not None:
        answered = chosen & preset.answered
        timeout = chosen & preset.timed_out & ~preset.answered
        # Screens that ask nothing run out too. They are told apart by name, or else by the mapping.
        if preset.screen:
            timeout &= answered.any().over([column(name) for name in preset.screen])
        elif preset.button is not None and not answer.where:
            timeout = pl.lit(False)
        chosen = answered | timeout
    return [chosen.fill_null(False).alias("_answer"), timeout.fill_null(False).alias("_timeout")]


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


def _one_answer_a_trial(frame: pl.DataFrame, preset: Preset, left_out: Counter[str]) -> pl.DataFrame:
    trial = ["_who", "_trial"]
    was_answered = (~pl.col("_timeout")).any().over(trial)
    frame = _leave_out(frame, pl.col("_timeout") & was_answered, _NO_ANSWER, left_out)
    asked = pl.struct(map(column, (*preset.screen, *preset.control, "_who")))
    if (several := frame.filter(asked.n_unique().over(trial) > 1)).height:
        name = next(n for n in (*preset.screen[::-1], *preset.control) if several[n].head(2).n_unique() > 1)
        raise UserError(
            f"{preset.table.file}, lines {several['_line'][0]} and {several['_line'][1]}: one trial has "
            "answers to more than one question. Say which is the decision in the mapping, such as "
            f'`response = {{ column = "Response", where = {{ "{name}" = "{several[name][0]}" }} }}`.'
        )
    return _leave_out(frame, ~pl.struct(trial).is_last_distinct(), "changed by a later answer", left_out)


def _require_button_meanings(
    frame: pl.DataFrame, preset: Preset, mapping: Mapping, sources: dict[str, Source]
) -> None:
    """A button's index from 0 looks like a position or a rating, but is usually one less."""
    if preset.button is None:
        return
    for name in ("response", "rating", "confidence"):
        source = sources.get(name, Source())
        if [n.lower() for n in source.columns] != ["response"] or source.add is not None:
            continue
        rows = meets(preset.table, source.where) if source.where else pl.col("_answer")
        rows &= meets(preset.table, mapping.keep) if not source.where else True
        if not mapping.values.get(name) and frame.select((rows & preset.button).any()).item():
            table = "answers" if name == "response" else f"values.{name}"
            raise UserError(
                f"{preset.table.file}: `{name}` is read from buttons, which jsPsych numbers from 0. In the "
                f"mapping, say what each number means under [{table}], or give `{name}` an `add = 1` "
                "(or `add = 0`, to keep the numbers)."
            )


def _translated(rows: pl.DataFrame, mapping: Mapping) -> pl.DataFrame:
    """Replace the study's own words, and move its non-answers to `reason`."""
    answer = next((name for name in ANSWERS if name in rows.columns), None)
    if answer and mapping.non_answers:
        reasons = translations(mapping.non_answers, mapping.file)
        reason = respell(rows, answer, lambda cell: reasons.get(spelling(cell)))
        # On a combined scale, the confidence is read from the same cell as the decision.
        same_cell = [n for n in (answer, "confidence") if n in rows.columns and rows[n].equals(rows[answer])]
        rows = rows.with_columns(
            *(rows[name].set(reason.is_not_null(), None) for name in same_cell),
            reason=pl.coalesce(reason, pl.col("^reason$")),
        )
    for name in rows.columns:
        if words := mapping.values.get(name) or mapping.values.get(name.partition(".")[2]):
            known = translations(words, mapping.file)
            rows = rows.with_columns(respell(rows, name, lambda c, known=known: known.get(spelling(c), c)))
    return rows
