"""The odd-one-out task: three voices, and which is least like the other two."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ..simulated_listener import Listener, Row
from ..spreadsheets import Export, decision_mapping, spreadsheet
from .pieces import Pieces


def _spreadsheets(export: Export) -> dict[str, pl.DataFrame]:
    answers = [_answer(*row) for row in export.trials.select("speakers", "target_position").iter_rows()]
    trials = export.trials.with_columns(answer=pl.Series(answers, dtype=pl.String))
    return {f"{export.task}.csv": spreadsheet(export, trials, ["voice_1", "voice_2", "voice_3"])}


def _answer(speakers: Sequence[int | None], position: int | None) -> str | None:
    if None not in speakers:
        alone = [place for place, speaker in enumerate(speakers, 1) if speakers.count(speaker) == 1]
        position = alone[0] if len(alone) == 1 else None
    return None if position is None else str(position)


def _simulate(listener: Listener, number: int, trial: Row) -> Iterator[Row]:
    """The odd one is the voice outside the closest pair."""
    voices = listener.hear(trial["voices"].split("|"), memory_load=1.0)
    between_others = np.linalg.norm(voices[[1, 0, 0]] - voices[[2, 2, 1]], axis=1)
    margin = np.median(between_others) - between_others.min()
    pick = int(between_others.argmin()) + 1
    yield {**listener.answering(number, trial), "response": pick, **listener.manner(margin)}


PIECES = Pieces(
    "triplet",
    lambda stimuli: {"item_ids": stimuli},
    _spreadsheets,
    lambda export: decision_mapping(export, "1, 2 or 3", {}),
    _simulate,
    "triplets.csv",
)
