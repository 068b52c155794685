"""Simulated listeners for a design, in which speakers, items and listeners all differ.

A listener is right when their evidence on a trial is above 0. It is a sum of normal effects and of noise with
an SD of 1, so the effects' SDs are in the units of a probit model, which are about 0.6 of a logistic one's.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special

from .cluster_robust import Floats, codes


@dataclass(frozen=True)
class Spread:
    """The SD of each source's effect on the evidence."""

    speaker: float = 0.4
    item: float = 0.3
    listener: float = 0.3
    by_condition: float = 0.25
    """The share of each of those variances that is drawn anew in each condition."""
    first_speaker: float = 0.5
    """The share of the speakers' variance that is the first speaker's. The others split the rest."""

    @property
    def of_trials(self) -> float:
        """The SD of what all listeners share on a trial."""
        return float(np.hypot(self.speaker, self.item))

    @property
    def total(self) -> float:
        """The SD of the evidence, noise included."""
        return (1 + self.of_trials**2 + self.listener**2) ** 0.5


class Simulation:
    """Draws studies from trials with an `item`, a `condition` and a list of `speakers`, the target first.

    Each draw stands for new speakers, items and listeners in the same design.
    """

    def __init__(self, trials: pl.DataFrame, spread: Spread) -> None:
        self.spread, self._item, self._condition = spread, codes(trials["item"]), codes(trials["condition"])
        voices = trials.select("speakers").with_row_index().explode("speakers").drop_nulls()
        others = pl.len().over("index") - 1
        share = (
            pl.when(others == 0)
            .then(1.0)
            .when(pl.col("index").is_first_distinct())
            .then(spread.first_speaker)
            .otherwise((1 - spread.first_speaker) / others)
        )
        loadings = voices.select(share.sqrt()).to_series().to_numpy()
        self._voices = sparse.csr_array((loadings, (voices["index"].to_numpy(), codes(voices["speakers"]))))
        self._speakers = voices["speakers"].n_unique()

    def _effects(self, random: np.random.Generator, count: int, sd: float) -> Floats:
        """A row for each of `count` units, and a column for each condition."""
        share, shape = self.spread.by_condition, (count, self._condition.max() + 1)
        return sd * (
            (1 - share) ** 0.5 * random.normal(size=(count, 1)) + share**0.5 * random.normal(size=shape)
        )

    def ease(self, random: np.random.Generator) -> Floats:
        """What each trial's speakers add to the evidence, and in a second row what its item adds."""
        speakers = self._voices @ self._effects(random, self._speakers, self.spread.speaker)
        items = self._effects(random, self._item.max() + 1, self.spread.item)[self._item]
        return np.array([speakers, items])[:, np.arange(len(self._item)), self._condition]

    def evidence(
        self, random: np.random.Generator, ease: Floats, listeners: int, accuracy: ArrayLike
    ) -> Floats:
        """A row for each listener and a column for each trial.

        `accuracy`, one value or one a trial, is over all the speakers, items and listeners there could be.
        """
        skill = self._effects(random, listeners, self.spread.listener)[:, self._condition]
        return (
            self.spread.total * special.ndtri(accuracy)
            + ease.sum(0)
            + skill
            + random.normal(size=skill.shape)
        )


def chosen(
    random: np.random.Generator, right: NDArray[np.bool_], answer: NDArray[np.int64], options: int
) -> NDArray[np.int64]:
    """The `answer` where a listener is right, and else any other of the `options`, which count from 0.

    They are a lineup's positions with 0 for absent, or the groups into which a recording can be sorted.
    """
    return np.where(right, answer, (answer + random.integers(1, options, right.shape)) % options)
