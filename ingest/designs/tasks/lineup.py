"""The lineup task: a probe, and which of several voices is its speaker, if any."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ..simulated_listener import Listener, Row
from ..spreadsheets import Export, decision_mapping, spreadsheet
from .pieces import Pieces

LETTERS = "abcdefghijklmnopqrstuvw"


def _keys(export: Export) -> dict[str, str]:
    """A position up to 9 is its own key, and later ones take letters."""
    return {"absent": "x", **dict(zip(map(str, range(10, export.most_voices)), LETTERS, strict=False))}


def _spreadsheets(export: Export) -> dict[str, pl.DataFrame]:
    answers = [_answer(*row) for row in export.trials.select("speakers", "target_position").iter_rows()]
    trials = export.trials.with_columns(answer=pl.Series(answers, dtype=pl.String))
    voices = ["probe", *(f"voice_{number}" for number in range(1, export.most_voices))]
    return {f"{export.task}.csv": spreadsheet(export, trials, voices, _keys(export))}


def _answer(speakers: Sequence[int | None], position: int | None) -> str | None:
    probe, *voices = speakers
    if None not in speakers:
        position = voices.index(probe) + 1 if probe in voices else 0
    return None if position is None else str(position or "absent")


def _simulate(listener: Listener, number: int, trial: Row) -> Iterator[Row]:
    probe, *voices = listener.hear([trial["probe"], *trial["lineup"].split("|")], memory_load=1.15)
    distances = np.linalg.norm(voices - probe, axis=1)
    margin = listener.criterion + 0.1 - distances.min()
    pick = str(distances.argmin() + 1) if margin > 0 else "absent"
    yield {**listener.answering(number, trial), "response": pick, **listener.manner(margin)}


PIECES = Pieces(
    "lineup",
    lambda stimuli: {"a_id": stimuli[0], "item_ids": stimuli[1:]},
    _spreadsheets,
    lambda export: decision_mapping(export, "a position from 1, or absent", _keys(export)),
    _simulate,
    "lineups.csv",
)
