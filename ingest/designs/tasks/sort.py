"""The sorting task: several recordings, to be put in groups by speaker."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..simulated_listener import Listener, Row
from ..spreadsheets import STIMULI, Export, spreadsheet, translations
from .pieces import Pieces

_MAPPING = """\
# For a table with a row for each placed recording, and the columns on the right.
[columns]
task = { value = "sort" }
listener = "listener"
trial = "trial_id"
stimulus = "stimulus"
group = "group"
trial_number = { column = "trial_number", optional = true }
answered_at = { column = "answered_at", optional = true }
"""


def _spreadsheets(export: Export) -> dict[str, pl.DataFrame]:
    voices = [f"voice_{number}" for number in range(1, export.most_voices + 1)]
    # The stored order of the recordings may follow their speakers, whereas that of their names is random.
    trials = export.trials.with_columns(pl.col("files").list.sort())
    return {f"{export.task}.csv": spreadsheet(export, trials, voices)}


def _mapping(export: Export) -> str:
    used = export.stimuli.filter(pl.col("file").is_in(export.trials["files"].explode().implode()))
    names = used.select("key", pl.concat_list("file", STIMULI + "/" + pl.col("file"))).explode("file")
    return _MAPPING + translations("stimulus", names.iter_rows())


def _simulate(listener: Listener, number: int, trial: Row) -> Iterator[Row]:
    """Put each recording with the nearest group so far, or start a new one."""
    stimuli = [str(key) for key in listener.random.permutation(trial["recordings"].split("|"))]
    groups: list[list[NDArray[np.float64]]] = []
    for stimulus, heard in zip(stimuli, listener.hear(stimuli, memory_load=0.8), strict=True):
        distances = [np.linalg.norm(np.mean(group, axis=0) - heard) for group in groups]
        nearest = int(np.argmin([*distances, 0.8 * listener.criterion]))
        if nearest == len(groups):
            groups.append([])
        groups[nearest].append(heard)
        yield {**listener.answering(number, trial), "stimulus": stimulus, "group": nearest + 1}


PIECES = Pieces(
    "sort", lambda stimuli: {"item_ids": stimuli}, _spreadsheets, _mapping, _simulate, "sorts.csv"
)
