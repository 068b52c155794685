"""The same/different task: two voices, and whether they are one speaker."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ..simulated_listener import Listener, Row
from ..spreadsheets import Export, decision_mapping, spreadsheet
from .pieces import Pieces

KEYS = {"same": "s", "different": "d"}

_SIMULATED_MAPPING = """\
# How to read gorilla.csv: the user's own columns, and which rows are trials.
platform = "gorilla"
confidence_scale = "1:5"

[columns]
stimulus_a = "first"
stimulus_b = "second"
confidence = { column = "Response", where = { Screen = "confidence" } }

[keep]
Display = "trial"
"""


def _spreadsheets(export: Export) -> dict[str, pl.DataFrame]:
    """Two sheets, the second with the voices the other way round."""
    files, speakers = pl.col("files"), pl.col("speakers")
    by_speakers = (speakers.list.first() == speakers.list.last()).replace_strict(
        {True: "same", False: "different"}, return_dtype=pl.String
    )
    # A spoof is neither answer, even where it is filed under the speaker whom it imitates.
    genuine = pl.col("truth").ne_missing("spoof")
    trials = export.trials.with_columns(answer=pl.when(genuine).then(pl.coalesce(by_speakers, "truth")))
    turned = trials.with_columns(files=pl.when("turnable").then(files.list.reverse()).otherwise(files))
    voices = ["first", "second"]
    return {
        f"{export.task}_{order}.csv": spreadsheet(export, rows.with_columns(order=order), voices, KEYS)
        for order, rows in ((1, trials), (2, turned))
    }


def _mapping(export: Export) -> str:
    return decision_mapping(export, "same or different", KEYS) + '\n[listener]\norder = "order"\n'


def _simulate(listener: Listener, number: int, trial: Row) -> Iterator[Row]:
    """The answer as Gorilla exports it, in a row for each screen."""
    first, second = listener.hear([trial["stimulus_a"], trial["stimulus_b"]], memory_load=1.0)
    margin = listener.criterion - np.linalg.norm(first - second)
    manner = listener.manner(margin)
    for screen, response, time in (
        ("decision", "Same" if margin > 0 else "Different", manner["rt_ms"]),
        ("confidence", str(manner["confidence"]), 900),
    ):
        yield {
            "Participant Private ID": listener.key,
            "Trial Number": number,
            "Display": "trial",
            "Screen": screen,
            "Response Type": "response",
            "Response": response,
            "Reaction Time": time,
            "Spreadsheet: first": f"{trial['stimulus_a']}.wav",
            "Spreadsheet: second": f"{trial['stimulus_b']}.wav",
        }


PIECES = Pieces(
    "pair",
    lambda stimuli: {"a_id": stimuli[0], "b_id": stimuli[1]},
    _spreadsheets,
    _mapping,
    _simulate,
    "gorilla.csv",
    _SIMULATED_MAPPING,
)
