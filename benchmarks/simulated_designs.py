"""The product's designs, and random pairs, on a corpus of simulated speakers.

Each is a frame with a row for each trial, which `earwitness.analysis.simulation.Simulation` takes.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from earwitness.analysis.designs.lineup import lineup_trials
from earwitness.analysis.designs.material import Cast, PlannedTrial, Speaker, Utterance
from earwitness.analysis.designs.same_different import same_different_trials
from earwitness.analysis.designs.sort import FOILS, sort_trials
from earwitness.analysis.designs.twins import Twins, twin_trials
from earwitness.analysis.similarity import unit

SPEAKERS, UTTERANCES, TARGETS, TWIN_PAIRS = 128, 20, 10, 15
"""Utterance u is of speaker u // UTTERANCES, and speakers with even numbers are female."""


def _speakers() -> list[Speaker]:
    return [
        Speaker(n, str(n), "c", "fm"[n % 2], None, [Utterance(n * UTTERANCES + u) for u in range(UTTERANCES)])
        for n in range(SPEAKERS)
    ]


def _casts(random: np.random.Generator, foils: int, corpus: int = SPEAKERS) -> list[Cast]:
    """Foils are a target's nearest neighbours of the same sex, in a random space. Targets can share them.

    They come from the first `corpus` speakers.
    """
    speakers, places = _speakers(), random.normal(size=(SPEAKERS, 3))
    casts = []
    for target in speakers[:TARGETS]:
        nearest = np.argsort(np.linalg.norm(places - places[target.id], axis=1))
        suitable = [speakers[n] for n in nearest if TARGETS <= n < corpus and speakers[n].sex == target.sex]
        casts.append(Cast(target, suitable[:foils]))
    return casts


def same_different(random: np.random.Generator) -> pl.DataFrame:
    """As in O'Brien et al. (2023), where only targets are paired with themselves."""
    return _frame(same_different_trials(_casts(random, 5), targets_only=True))


def even_same_different(random: np.random.Generator) -> pl.DataFrame:
    """The default of `design same-different`: the targets share their foils, and all are heard as often."""
    return _frame(same_different_trials(_casts(random, 5, TARGETS + 2 * 5), int(random.integers(10_000))))


def lineup(random: np.random.Generator, corpus: int = SPEAKERS) -> pl.DataFrame:
    return _frame(lineup_trials(_casts(random, 5, corpus)))


def sort(random: np.random.Generator, corpus: int = SPEAKERS) -> pl.DataFrame:
    return _frame(sort_trials(_casts(random, FOILS, corpus)))


def twins(random: np.random.Generator) -> pl.DataFrame:
    speakers = _speakers()
    pairs = [Twins(speakers[n], speakers[n + 16], 0.1) for n in range(TWIN_PAIRS)]

    def likeness(*_: Speaker) -> np.ndarray:
        return unit(random.normal(size=(UTTERANCES, 4))) @ unit(random.normal(size=(UTTERANCES, 4))).T

    return _frame(twin_trials(pairs, speakers[32:], likeness))


def random_pairs(random: np.random.Generator, speakers: int) -> pl.DataFrame:
    """200 distinct pairs, half of them of one speaker."""
    pairs: dict[frozenset[int], PlannedTrial] = {}
    while len(pairs) < 200:
        voices = random.choice(speakers, 2, replace=False)[[0, len(pairs) % 2]]
        stimuli = tuple((voices * UTTERANCES + random.choice(UTTERANCES, 2, replace=False)).tolist())
        pairs[frozenset(stimuli)] = PlannedTrial(stimuli)
    return _frame(list(pairs.values()))


def _frame(trials: Sequence[PlannedTrial]) -> pl.DataFrame:
    rows = []
    for number, trial in enumerate(trials):
        voices = [stimulus // UTTERANCES for stimulus in trial.stimuli]
        same = voices[0] in voices[1:]
        rows.append(
            {
                "trial": number,
                "stimuli": trial.stimuli,
                "target": trial.target,
                "stated_item": trial.item,
                "item": trial.item or str(sorted(trial.stimuli)),
                "same": same,
                "condition": trial.condition or ("same" if same else "different"),
                "speakers": list(dict.fromkeys(n for n in (trial.target, *voices) if n is not None)),
            }
        )
    return pl.DataFrame(
        rows, schema_overrides={"target": pl.Int64, "stated_item": pl.String, "stimuli": pl.List(pl.Int64)}
    )


DESIGNS: dict[str, Callable[[np.random.Generator], pl.DataFrame]] = {
    "same/different": same_different,
    "same/different, even": even_same_different,
    "lineup": lineup,
    "lineup, few foils": lambda random: lineup(random, TARGETS + 2 * 5),
    "sort": sort,
    "sort, few foils": lambda random: sort(random, TARGETS + 2 * FOILS),
    "twins": twins,
    "pairs of 10": lambda random: random_pairs(random, 10),
    "pairs of 20": lambda random: random_pairs(random, 20),
    "pairs of 40": lambda random: random_pairs(random, 40),
}
