"""jsPsych's data: a row for each screen."""

from dataclasses import replace

import polars as pl

from ....store.errors import UserError
from ..mapping import Mapping
from ..table import Table, column
from .preset import FILE_NAME, Preset, numbers, present, sources

_LISTENERS = ("listener", "subject_id", "participant_id", "subject", "participant", "prolific_pid", "run_id")
_JATOS_RUNS = ("studyResultId", "jatosStudyResultId", "workerId")
# Up to version 6, each kind of screen has its own name for the answer.
_ANSWERS = ("response", "button_pressed", "key_press")
_ANY_ANSWER = "(response)"


def jspsych(table: Table, mapping: Mapping) -> Preset:
    plugin = column(table.require("trial_type"))
    listener, index, rt = table.find(*_LISTENERS), table.find("trial_index"), table.find("rt")
    has_several_runs = index and (table.frame[index] == "0").sum() > 1
    if has_several_runs or table.file.endswith(
        ".txt"
    ):  # JATOS names a download for its time, not its listener
        listener = listener or table.find(*_JATOS_RUNS)
    if has_several_runs and not listener and "listener" not in mapping.columns:
        raise UserError(
            f"{table.file} holds several runs, but no column that is known to identify the listener. "
            'Name it under [columns] in the mapping: `listener = "…"`.'
        )
    frame, answers = table.frame, present(table, *_ANSWERS)
    if listener and frame[listener].drop_nulls().n_unique() == 1:
        frame = frame.with_columns(column(listener).max())
    # jsPsych's own CSV spells a missing value `null`. Up to version 5, no answer is -1, with a negative time.
    frame = frame.with_columns(
        column(name).replace("null", None) for name in (*answers, *present(table, "rt"))
    )
    answered, ran_out = pl.lit(False), plugin.str.contains("response|survey")
    if rt:
        is_minus_one = pl.any_horizontal(False, *(column(name) == "-1" for name in answers))
        gave_none = (column(rt).str.starts_with("-") & (is_minus_one | (column(rt) == "-1"))).fill_null(False)
        answered, ran_out = column(rt).is_not_null() & (column(rt) != "NA") & ~gave_none, ran_out | gave_none
    if len(answers) > 1:
        frame = frame.with_columns(
            pl.coalesce(column(n).replace("NA", None) for n in answers).alias(_ANY_ANSWER)
        )
    response = _ANY_ANSWER if len(answers) > 1 else next(iter(answers), None)
    return Preset(
        replace(table, frame=frame),
        sources(listener=listener or FILE_NAME, response=response, rt_ms=rt),
        answered=answered,
        timed_out=~answered & ran_out,
        plugin=plugin,
        button=plugin.str.contains("button-response"),
        buttons=(*answers, _ANY_ANSWER),
        clock=numbers(table, "trial_index"),  # which counts screens, and not trials
    )
