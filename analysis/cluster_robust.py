"""Uncertainty that allows for responses sharing a listener, an item or a speaker.

A statistic's error is, to first order, a sum of one influence per response. Its variance is the sum of the
products of the influences of each two responses that share something. `docs/concepts/methods.md` has the
formulas, and `store/views/fragments/cluster_variance.sql` computes the same for the views.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy import linalg, special

from .cluster_sums import Floats, Matrix, SpeakerSums, Sums, adder, sum_products
from .shared_foils import SharedFoils, whole_df
from .shared_speakers import codes, crossed, ties
from .undefined import Undefined

# The speakers' term is divided by the share of pairs of trials that have no speaker in common. With two or
# three speakers that share is near 0, and would magnify noise, so it is raised to this.
_LEAST_UNTIED = 0.25
_MOST_DENSE_CELLS = 5_000_000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, where it has one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Uncertainty:
    """The joint uncertainty of some statistics. `covariance` can be indefinite, so its uses have a floor."""

    covariance: Floats
    independent: Floats
    """The covariance if all responses were independent, which is that floor."""
    inverse_df: Floats
    """A matrix for each kind of cluster: each statistic's 1/df, and how far two rest on the same clusters."""

    def of(self, combinations: ArrayLike) -> tuple[Floats, Floats]:
        """The standard error and degrees of freedom of each row's weighted sum of the statistics.

        The degrees of freedom combine as in Welch's test, and are those of the scarcest kind of cluster.
        Both are NaN for a single listener on a single item.
        """
        rows = np.atleast_2d(combinations)
        variance = np.maximum(_quadratic(rows, self.covariance), _quadratic(rows, self.independent))
        parts = rows**2 * np.maximum(self.covariance, self.independent).diagonal().clip(1e-30)
        inverse_df = _quadratic(parts / parts.sum(1, keepdims=True), self.inverse_df).max(0)
        lone = self.inverse_df.max(0).diagonal() == 0
        inverse_df[rows[:, lone].any(1)] = np.nan
        return np.where(inverse_df > 0, np.sqrt(variance), np.nan), whole_df(1 / inverse_df)

    def floored(self, combinations: Floats) -> Floats:
        """The covariance of the rows' weighted sums. Raises `Undefined` if the responses do not vary."""
        covariance, floor = (
            combinations @ each @ combinations.T for each in (self.covariance, self.independent)
        )
        try:
            ratios, directions = linalg.eigh(covariance, floor)
        except linalg.LinAlgError as error:
            raise Undefined("The responses do not vary enough for a test.") from error
        back = floor @ directions
        return (back * np.maximum(ratios, 1)) @ back.T


class Clusters:
    """What the rows of a frame share, from those of these columns that it has.

    Without `listener`, all rows are one judge's, such as a system's. Without `item`, each row is its own.
    `speakers` is a list of a row's distinct, known speakers: a pair's in any order, or a lineup's with the
    probe's first. A number `point`, which only rows with the same speakers share, is quicker to group by.
    """

    def __init__(self, rows: pl.DataFrame) -> None:
        everyone = np.arange(rows.height)
        listener = codes(rows["listener"]) if "listener" in rows.columns else everyone * 0
        item = codes(rows["item"]) if "item" in rows.columns else everyone
        self.by_listener, self.by_item = adder(listener), adder(item)
        self.by_cell = adder(crossed(listener, item)) if listener.any() else self.by_item
        self.speakers: list[SpeakerSums] = []
        if "speakers" in rows.columns:
            # The responses to one item with the same speakers are added up first, which saves work.
            first = everyone
            if "item" in rows.columns:
                keys = "item", "point" if "point" in rows.columns else "speakers"
                first = rows.select(*keys, row=everyone).select(pl.first("row").over(keys))["row"].to_numpy()
            is_first = first == everyone
            self.by_trial = adder((np.cumsum(is_first) - 1)[first])
            self.speakers = [
                SpeakerSums(each, item[is_first]) for each in ties(rows["speakers"].filter(is_first))
            ]

    def of_classes(self, influence: Floats, classes: ArrayLike, weights: Floats | None = None) -> Uncertainty:
        """Of one statistic for each class of rows. Classes count from 0, and weights default to equal."""
        column = np.asarray(classes, np.intp)
        weights = np.ones(len(column)) if weights is None else weights
        weights = weights / np.bincount(column, weights)[column]
        member = adder(column).T
        if member.shape[0] * member.shape[1] < _MOST_DENSE_CELLS:
            member = member.toarray()
        return Estimator(self, member * weights[:, None]).uncertainty(member * influence[:, None])

    def standard_error(
        self, influence: Floats, classes: ArrayLike | None = None, weights: Floats | None = None
    ) -> tuple[float, float]:
        """The standard error of one statistic, and its degrees of freedom.

        Give `classes`, such as whether each row is a target, if it adds up a mean over each of them.
        """
        found = self.of_classes(influence, np.zeros(len(influence)) if classes is None else classes, weights)
        se, df = found.of(np.ones(len(found.covariance)))
        return se.item(), df.item()

    def proportion(
        self, value: float, influence: Floats, classes: ArrayLike | None = None, weights: Floats | None = None
    ) -> Estimate:
        """The interval of an AUC, an EER or the like, on the logit scale. At 0 or 1 there is none.

        Near either end, a few hard speakers make most of the errors, and most studies miss them. The end
        towards one half is therefore moved out by the logit's bias.
        """
        return _logit_interval(value, *self.standard_error(influence, classes, weights), skewed=True)

    def rate(self, outcomes: ArrayLike) -> Estimate:
        """The mean of one outcome a row. A rate of 0 or 1 gets the exact bound for one outcome a cluster."""
        values = np.asarray(outcomes, np.float64)
        rate = float(values.mean())
        se, df = self.standard_error((values - rate) / len(values))
        if 0 < rate < 1:
            return _logit_interval(rate, se, df, skewed=False)
        bound = 0.025 ** (1 / (df + 1))
        return Estimate(rate) if np.isnan(bound) else Estimate(rate, rate * bound, 1 - (1 - rate) * bound)


class Estimator:
    """For some statistics, one a column. `weights` are the rows' shares of each, and add up to 1.

    A statistic is taken as conditional on a listener, item or main speaker that all its rows share.
    """

    def __init__(self, clusters: Clusters, weights: Matrix) -> None:
        self._clusters = clusters
        self._listeners, self._items, self._cells = listeners, items, _ = [
            Sums.over(by, weights) for by in (clusters.by_listener, clusters.by_item, clusters.by_cell)
        ]
        self._inverse_df = [listeners.inverse_df(listeners), items.inverse_df(items)]
        self._speakers: list[Sums] = []
        if clusters.speakers:
            (main, *foils), trials = clusters.speakers, clusters.by_trial @ weights
            self._speakers.append(main.between_items(trials, conditional=True))
            self._speakers += [each.between_items(trials, conditional=False) for each in foils]
            self._inverse_df.append(self._speakers[0].inverse_df(items))

    def uncertainty(self, influence: Matrix, noise: Floats | None = None) -> Uncertainty:
        """Where rows are means over listeners, `noise` is the covariance from their listener-item cells."""
        listeners, items, cells, inverse_df = self._listeners, self._items, self._cells, [*self._inverse_df]
        by_voices = items.variance(items.products(influence), items.varied)
        in_cells = cells.products(influence)
        if self._speakers:
            main, trials = self._speakers[0], self._clusters.by_trial @ influence
            untied = np.maximum(1 - items.tied - main.tied, _LEAST_UNTIED)
            by_voices += main.addition(trials, by_voices, untied)
            if len(self._speakers) > 1:
                one, two = self._speakers[1:]
                foils = SharedFoils(one.tied, two.tied, one.memberships)
                noise = cells.variance(in_cells, cells.varied) if noise is None else noise
                hidden = foils.hidden(by_voices - noise, items.tied + main.tied)
                added = one.addition(trials, by_voices, foils.together) + hidden
                # A variance that is only rounding error counts as all the foils'.
                part = 1 - by_voices.diagonal() / (by_voices + added).diagonal().clip(1e-22)
                by_voices += added
                inverse_df.append(foils.inverse_df(part, np.max(inverse_df[1:], axis=0).diagonal()))
        by_listeners = listeners.variance(listeners.products(influence), listeners.varied)
        covariance = by_voices + by_listeners - cells.variance(in_cells, listeners.varied & items.varied)
        return Uncertainty(covariance, sum_products(influence), np.array(inverse_df))


def _logit_interval(value: float, se: float, df: float, *, skewed: bool) -> Estimate:
    if not (0 < value < 1 and se > 0):
        return Estimate(value)
    se /= value * (1 - value)
    margin, bias = special.stdtrit(df, 0.975) * se, skewed * (value - 0.5) * se**2
    ends = special.logit(value) + np.array([-margin - max(bias, 0), margin - min(bias, 0)])
    return Estimate(value, *special.expit(ends).tolist())


def _quadratic(rows: Floats, matrix: Floats) -> Floats:
    return ((rows @ matrix) * rows).sum(-1)


@dataclass(frozen=True)
class Difference:
    """A difference with its 95% interval and two-sided test."""

    estimate: float
    se: float
    df: float
    low: float
    high: float
    p: float


def difference(estimate: float, se: float, df: float) -> Difference:
    """Student's interval and test. Raises `Undefined` where the standard error is zero."""
    if not se > 1e-12:
        raise Undefined("The difference does not vary, so it cannot be tested.")
    margin, p = float(special.stdtrit(df, 0.975)) * se, float(2 * special.stdtr(df, -abs(estimate) / se))
    return Difference(estimate, se, df, estimate - margin, estimate + margin, p)
