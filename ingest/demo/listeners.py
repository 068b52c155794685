"""Simulated listeners. They hear each voice's traits through noise, and never see a machine's score."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .voices import Voice

LISTENERS = 24
SALIENCE = np.array([1.4, 1.1, 0.8, 0.5, 0.6, 0.6])  # how audible each trait is
MEMORY_LOAD = {"same_different": 1.0, "lineup": 1.15, "sort": 0.8}

MAPPING = """\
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

Row = dict[str, Any]


class Listener:
    """One simulated participant, with an acuity and a bias of their own."""

    def __init__(self, number: int, traits: Mapping[str, NDArray[np.float64]], seed: int) -> None:
        self.key = f"sim{number:02}"
        self.group = "trained" if number % 2 else "untrained"
        self._traits = traits
        self._random = np.random.default_rng([seed, number])
        self._noise = (0.5 if number % 2 else 0.62) * np.exp(self._random.normal(0, 0.12))
        self._criterion = 3.3 * self._noise + self._random.normal(0.3, 0.2)

    def compare(self, trial: Row) -> Row:
        first, second = self._hear([trial["stimulus_a"], trial["stimulus_b"]], "same_different")
        margin = self._criterion - np.linalg.norm(first - second)
        return {"response": "same" if margin > 0 else "different", **self._manner(margin)}

    def pick(self, trial: Row) -> Row:
        probe, *voices = self._hear([trial["probe"], *trial["lineup"].split("|")], "lineup")
        distances = np.linalg.norm(voices - probe, axis=1)
        margin = self._criterion + 0.1 - distances.min()
        return {"response": str(distances.argmin() + 1) if margin > 0 else "absent", **self._manner(margin)}

    def sort(self, trial: Row) -> Iterator[Row]:
        """Put each recording with the nearest group so far, or start a new one."""
        stimuli = [str(key) for key in self._random.permutation(trial["recordings"].split("|"))]
        groups: list[list[NDArray[np.float64]]] = []
        for stimulus, heard in zip(stimuli, self._hear(stimuli, "sort"), strict=True):
            distances = [np.linalg.norm(np.mean(group, axis=0) - heard) for group in groups]
            nearest = int(np.argmin([*distances, 0.8 * self._criterion]))
            if nearest == len(groups):
                groups.append([])
            groups[nearest].append(heard)
            yield {"stimulus": stimulus, "group": nearest + 1}

    def _hear(self, stimuli: list[str], task: str) -> NDArray[np.float64]:
        true = np.array([self._traits[key.split("/")[0]] for key in stimuli]) * SALIENCE
        return true + self._random.normal(0, self._noise * MEMORY_LOAD[task], true.shape)

    def _manner(self, margin: float) -> Row:
        """A clear case gets a surer and quicker answer."""
        return {
            "confidence": int(np.clip(round(1.8 + 1.8 * abs(margin) + self._random.normal(0, 0.7)), 1, 5)),
            "rt_ms": round(2200 * np.exp(self._random.normal(-0.2 * min(abs(margin), 3), 0.25))),
        }


def write_answers(folder: Path, voices: list[Voice], trials: pl.DataFrame, seed: int) -> None:
    """Answer the rows of the `trials` view: pairs as a Gorilla export, and the rest as standard tables."""
    traits = {voice.key: voice.traits for voice in voices}
    listeners = [Listener(number, traits, seed) for number in range(1, LISTENERS + 1)]
    by_task = {task: trials.filter(task=task).to_dicts() for task in MEMORY_LOAD}
    events, lineups, sorts = [], [], []
    for listener in listeners:
        for number, trial in enumerate(by_task["same_different"], 1):
            events += _gorilla_events(listener.key, number, trial, listener.compare(trial))
        for trial in by_task["lineup"]:
            lineups.append({"listener": listener.key, "trial": trial["trial"], **listener.pick(trial)})
        for trial in by_task["sort"]:
            sorts += (
                {"listener": listener.key, "trial": trial["trial"], **row} for row in listener.sort(trial)
            )
    pl.DataFrame(events).write_csv(folder / "gorilla.csv")
    (folder / "gorilla.toml").write_text(MAPPING, encoding="utf-8")
    pl.DataFrame(lineups).write_csv(folder / "lineups.csv")
    pl.DataFrame(sorts).write_csv(folder / "sorts.csv")
    pl.DataFrame([{"listener": each.key, "group": each.group} for each in listeners]).write_csv(
        folder / "listeners.csv"
    )


def _gorilla_events(listener: str, number: int, trial: Row, answer: Row) -> Iterator[Row]:
    for screen, response, time in (
        ("decision", answer["response"].title(), answer["rt_ms"]),
        ("confidence", str(answer["confidence"]), 900),
    ):
        yield {
            "Participant Private ID": listener,
            "Trial Number": number,
            "Display": "trial",
            "Screen": screen,
            "Response Type": "response",
            "Response": response,
            "Reaction Time": time,
            "Spreadsheet: first": f"{trial['stimulus_a']}.wav",
            "Spreadsheet: second": f"{trial['stimulus_b']}.wav",
        }
