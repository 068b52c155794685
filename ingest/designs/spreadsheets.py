"""The spreadsheets that run a task in Gorilla or PsychoPy, and the mapping that reads its results.

A listener's browser receives the spreadsheet, so it holds only words and names that were made here.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

STIMULI = "stimuli"

_RESPONSES = {
    "gorilla": """\
# The display is called {task}. Its buttons answer {answers}.
# The confidence, if asked, is the answer on a screen called confidence.
platform = "gorilla"
confidence_scale = "{scale}"

[keep]
Display = "{task}"

[columns]
task = {{ value = "{task}" }}
trial = "trial_id"
confidence = {{ column = "Response", where = {{ Screen = "confidence" }} }}
""",
    "psychopy": """\
# The decision is a Keyboard component called decision, and the confidence a Slider called confidence.
# The keys are under [answers], or else are the positions. With --answers, the right one is $answer.
# If you ask no confidence, delete the line that starts with confidence =.
platform = "psychopy"
confidence_scale = "{scale}"

[keep]
task = "{task}"

[columns]
task = {{ value = "{task}" }}
trial = "trial_id"
response = "decision.keys"
confidence = "confidence.response"
""",
}


@dataclass(frozen=True)
class Export:
    """One task's share of an experiment.

    `trials` has the columns of `playable_trials`, and `files` and `speakers` in the order heard.
    `stimuli` has each `file` and its `key`.
    """

    task: str
    trials: pl.DataFrame
    stimuli: pl.DataFrame
    platform: str
    confidence_scale: tuple[float, float]

    @property
    def most_voices(self) -> int:
        return max(self.trials["files"].list.len())


def decision_mapping(export: Export, answers: str, keys: Mapping[str, str]) -> str:
    """The mapping of a task that takes one decision and a confidence. `keys` gives PsychoPy's for each."""
    scale = "{:g}:{:g}".format(*export.confidence_scale)
    text = _RESPONSES[export.platform].format(task=export.task, answers=answers, scale=scale)
    if export.platform == "psychopy":
        text += "\n[answers]\n" + "".join(f'{answer} = "{key}"\n' for answer, key in keys.items())
    return text


def spreadsheet(
    export: Export, trials: pl.DataFrame, voices: Sequence[str], keys: Mapping[str, str] | None = None
) -> pl.DataFrame:
    """A row for each trial, with its files in the columns `voices`, and any `order` and right `answer`."""
    folder = f"{STIMULI}/" if export.platform == "psychopy" else ""
    sheet = trials.sort("block", maintain_order=True).select(
        "task",
        pl.col("code").alias("trial_id"),
        pl.col("block", "^order$"),
        *((folder + pl.col("files").list.get(i, null_on_oob=True)).alias(n) for i, n in enumerate(voices)),
        pl.col("^answer$"),
    )
    if export.platform == "psychopy":
        # PsychoPy marks a response right if the name of the key equals the text of the correct answer.
        return sheet.with_columns(pl.col("^answer$").replace(keys or {}))
    # Gorilla shuffles the rows that share a number in `randomise_trials`, and leaves a blank row in place.
    sheet = sheet.rename({"task": "display"}).select(
        pl.lit(None, pl.Int64).alias("randomise_blocks"), pl.col("block").alias("randomise_trials"), pl.all()
    )
    pause = pl.DataFrame({"display": ["break"]})
    return pl.concat(
        [part for block in sheet.partition_by("block") for part in (block, pause)][:-1], how="diagonal"
    )


def translations(column: str, pairs: Iterable[tuple[str, str]]) -> str:
    names: dict[str, list[str]] = {}
    for key, name in pairs:
        names.setdefault(key, []).append(name)
    # A JSON string is a TOML string, once DEL is escaped too.
    lines = (f"{json.dumps(key, ensure_ascii=False)} = {json.dumps(made)}\n" for key, made in names.items())
    return f"\n[values.{column}]\n" + "".join(lines).replace("\x7f", r"\u007f") if names else ""
