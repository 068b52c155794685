"""The spreadsheets that run a task in Gorilla or PsychoPy, and the mapping that reads its results.

A listener's browser receives the spreadsheet, so it holds only words and names that were made here.
"""

import json
from collections.abc import Iterable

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
_ANSWERS = {"same_different": "same or different", "lineup": "a position from 1, or absent"}
_KEYS = {"same_different": 'same = "s"\ndifferent = "d"\n', "lineup": 'absent = "x"\n'}
_SORT = """\
# For a table with a row for each placed recording, and the columns on the right.
[columns]
task = { value = "sort" }
listener = "listener"
trial = "trial_id"
stimulus = "stimulus"
group = "group"
"""


def spreadsheets(trials: pl.DataFrame, platform: str) -> dict[str, pl.DataFrame]:
    """One task's spreadsheets by file name. Pairs get a second, with the voices the other way round.

    `trials` has `task`, `code`, `block` (a number), `answer`, and `files` in the order heard.
    """
    task, files = trials["task"][0], pl.col("files")
    if task != "same_different":
        return {f"{task}.csv": _spreadsheet(trials, platform)}
    # Where the study has a pair in both orders, each stays as it is, or answers would go to the wrong one.
    has_mirror = files.list.reverse().list.join(" ").is_in(files.list.join(" ").implode())
    turned = trials.with_columns(files=pl.when(has_mirror).then(files).otherwise(files.list.reverse()))
    return {
        f"{task}_{order}.csv": _spreadsheet(rows.with_columns(order=order), platform)
        for order, rows in ((1, trials), (2, turned))
    }


def mapping(trials: pl.DataFrame, stimuli: pl.DataFrame, platform: str, scale: tuple[float, float]) -> str:
    """One task's mapping. It turns the made-up names back into the keys of trials and stimuli."""
    task = trials["task"][0]
    if task == "sort":
        used = stimuli.filter(pl.col("file").is_in(trials["files"].explode().implode()))
        names = used.select("key", pl.concat_list("file", STIMULI + "/" + pl.col("file"))).explode("file")
        text = _SORT + _translations("stimulus", names.iter_rows())
    else:
        text = _RESPONSES[platform].format(
            task=task, answers=_ANSWERS[task], scale="{:g}:{:g}".format(*scale)
        )
        text += f"\n[answers]\n{_KEYS[task]}" if platform == "psychopy" else ""
        text += '\n[listener]\norder = "order"\n' if task == "same_different" else ""
    renamed = trials.filter(pl.col("key") != pl.col("code"))
    return text + _translations("trial", renamed.select("key", "code").iter_rows())


def _spreadsheet(trials: pl.DataFrame, platform: str) -> pl.DataFrame:
    task, width = trials["task"][0], max(trials["files"].list.len())
    names = {
        "same_different": ["first", "second"],
        "lineup": ["probe", *(f"voice_{number}" for number in range(1, width))],
        "sort": [f"voice_{number}" for number in range(1, width + 1)],
    }
    folder = f"{STIMULI}/" if platform == "psychopy" else ""
    sheet = trials.sort("block", maintain_order=True).select(
        "task",
        pl.col("code").alias("trial_id"),
        pl.col("block", "^order$"),
        *(
            (folder + pl.col("files").list.get(i, null_on_oob=True)).alias(n)
            for i, n in enumerate(names[task])
        ),
        *(["answer"] if task != "sort" else []),
    )
    if platform == "psychopy":
        return sheet
    # Gorilla shuffles the rows that share a number in `randomise_trials`, and leaves a blank row in place.
    sheet = sheet.rename({"task": "display"}).select(
        pl.lit(None, pl.Int64).alias("randomise_blocks"), pl.col("block").alias("randomise_trials"), pl.all()
    )
    pause = pl.DataFrame({"display": ["break"]})
    return pl.concat(
        [part for block in sheet.partition_by("block") for part in (block, pause)][:-1], how="diagonal"
    )


def _translations(column: str, pairs: Iterable[tuple[str, str]]) -> str:
    names: dict[str, list[str]] = {}
    for key, name in pairs:
        names.setdefault(key, []).append(name)
    # A JSON string is a TOML string, once DEL is escaped too.
    lines = (f"{json.dumps(key, ensure_ascii=False)} = {json.dumps(made)}\n" for key, made in names.items())
    return f"\n[values.{column}]\n" + "".join(lines).replace("\x7f", r"\u007f") if names else ""
