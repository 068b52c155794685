"""Predicting how alike listeners find two voices, from a weighted sum of the ways in which the voices differ.

The weights are fitted within groups of pairs, such as those of one task and truth. Otherwise the gap between
same-speaker and different-speaker pairs would decide them, and foils and twins are all different speakers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import special

from .cluster_robust import Clusters, Estimator, Floats
from .correlation import correlate
from .similarity import DECIMALS, PAIRS_AT_ONCE, Cosine, Indices, Voices, add_by_group, blocks, pair_scores
from .undefined import Undefined

FOLDS = 20
UNHEARD = FOLDS  # the fold of a speaker who was not in the training
# A penalty worth one pair keeps the weights finite where two cues are nearly the same.
_RIDGE = 1.0


@dataclass(frozen=True)
class Traits:
    """What is known of some voices: their vectors in each model, and a column for each measurement."""

    embeddings: Sequence[Voices]
    measured: Floats

    @property
    def complete(self) -> NDArray[np.bool_]:
        """Whether each voice has every vector and measurement."""
        embedded = [each.counts > 0 for each in self.embeddings]
        return np.all([np.isfinite(self.measured).all(1), *embedded], axis=0)

    def differences(self, first: Indices, second: Indices) -> Floats:
        """For each pair, the cosine distance in each model, and then the gap in each measurement."""
        distances = [1 - pair_scores(Cosine(), each, first, second) for each in self.embeddings]
        return np.column_stack([*distances, np.abs(self.measured[first] - self.measured[second])])

    def means(self, voices: Indices, groups: Indices) -> "Traits":
        """The mean of these voices within each group, such as a speaker. Groups count from 0."""
        counts = np.bincount(groups)

        def mean(values: NDArray[np.floating]) -> Floats:
            totals = np.zeros((len(counts), values.shape[1]))
            add_by_group(totals, groups, values[voices])
            return totals / counts[:, None]

        one_each = np.ones(len(counts), np.int64)
        return Traits([Voices(mean(each.sums), one_each) for each in self.embeddings], mean(self.measured))


@dataclass(frozen=True)
class ListenerModel:
    """`weights[a, b]` is the likeness lost for one unit of each difference, fitted without folds a and b.

    No fit's own mean enters a score. A mean that leaves a pair out moves against that pair's answers, and
    would make the scores correlate negatively with mere noise.
    """

    weights: Floats
    centre: Floats

    def score(self, traits: Traits, folds: Indices, first: Indices, second: Indices) -> Floats:
        """How much more alike each pair of voices should sound than the average pair of the training.

        Each voice has a fold, and a pair's weights are those that were fitted without its two.
        """
        scores = np.empty(len(first))
        for block in blocks(len(first), PAIRS_AT_ONCE):
            a, b = first[block], second[block]
            scores[block] = np.vecdot(
                self.centre - traits.differences(a, b), self.weights[folds[a], folds[b]]
            )
        return scores.round(DECIMALS)

    def distances(self, differences: Floats) -> Floats:
        """The likeness that each pair loses, by the fit to all speakers."""
        return differences @ self.weights[UNHEARD, UNHEARD]


def within(values: Floats, groups: Indices) -> Floats:
    """Each value, or row, less the mean of its group."""
    members = np.eye(groups.max() + 1)[groups]
    return values - members @ np.linalg.solve(members.T @ members, members.T @ values)


def fit_listeners(
    differences: Floats, likeness: Floats, groups: Indices, first_folds: Indices, second_folds: Indices
) -> ListenerModel:
    """Least squares of each pair's mean `likeness`, once without each two folds. Groups count from 0."""
    centre, spread = differences.mean(0), _spread(differences, groups)
    rows = np.column_stack([(centre - differences) / spread, np.eye(groups.max() + 1)[groups], likeness])
    # Least squares needs only the sums of products of the columns. They are found once for the pairs between
    # each two folds, and a fit adds up those that involve neither of its held-out folds.
    cells = first_folds * FOLDS + second_folds
    present, sizes = np.unique(cells, return_counts=True)
    products = np.array([each.T @ each for each in np.split(rows[cells.argsort()], sizes.cumsum()[:-1])])
    free = np.all([fold != np.arange(FOLDS + 1)[:, None] for fold in np.divmod(present, FOLDS)], axis=0)
    sums = np.tensordot(free[:, None] & free[None], products, 1)
    # The tiny penalty on the groups' means keeps a fit solvable when all of a group's pairs are held out.
    penalty = np.diag(np.repeat([_RIDGE, 1e-9], [len(centre), groups.max() + 1]))
    solved = np.linalg.solve(sums[..., :-1, :-1] + penalty, sums[..., :-1, -1:])
    return ListenerModel(solved[..., : len(centre), 0] / spread, centre)


def predicts(scores: Floats, likeness: Floats, groups: Indices, responses: pl.DataFrame) -> bool:
    """Whether held-out scores correlate with likeness within the groups, with a 95% interval above 0.

    `responses` has a row for each answer, with its `value`, the number of its pair as `trial`, and what
    `Clusters` takes.
    """
    trial = responses["trial"].to_numpy()
    centred = responses.with_columns(
        value=pl.col("value") - (likeness - within(likeness, groups))[trial],
        score=within(scores, groups)[trial],
    )
    try:
        return correlate(centred)["r_low"] > 0
    except Undefined:
        return False


def contributions(
    model: ListenerModel, differences: Floats, groups: Indices, responses: pl.DataFrame
) -> pl.DataFrame:
    """Each difference's `weight`, in SDs of the pairs' likeness for one SD, with its 95% `low` and `high`.

    `responses` is as for `predicts`. A difference that never varies has nulls.
    """
    trial, values = responses["trial"].to_numpy(), responses["value"].to_numpy()
    sizes = np.bincount(trial)
    means, spread = np.bincount(trial, values) / sizes, _spread(differences, groups)
    varies = np.isfinite(spread)
    cues, likeness = -(within(differences, groups) / spread)[:, varies], within(means, groups)
    weights = model.weights[UNHEARD, UNHEARD][varies] * spread[varies]
    pulls = cues @ np.linalg.inv(cues.T @ cues + _RIDGE * np.eye(len(weights)))
    # Residuals are smaller than the true errors, as the fit has seen them. Dividing by one less the leverage
    # gives the residual that each pair would have if it were left out.
    residuals = (likeness - cues @ weights) / (1 - np.vecdot(cues, pulls))
    influence = pulls[trial] * ((residuals[trial] + values - means[trial]) / sizes[trial])[:, None]
    shares = np.tile(1 / (len(sizes) * sizes[trial, None]), len(weights))
    se, df = Estimator(Clusters(responses), shares).uncertainty(influence).of(np.eye(len(weights)))
    found = np.full((len(varies), 3), np.nan)
    found[varies] = (weights + np.outer([0, -1, 1], special.stdtrit(df, 0.975) * se)).T / likeness.std()
    return pl.DataFrame(found, ["weight", "low", "high"], orient="row").fill_nan(None)


def _spread(differences: Floats, groups: Indices) -> Floats:
    """The SD of each difference within the groups. It is infinite for a constant, which so gets no weight."""
    spread = within(differences, groups).std(0)
    return np.where(spread > 1e-9 * np.abs(differences).max(0), spread, np.inf)
