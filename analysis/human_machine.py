"""Listeners against systems: how far a score can track them, and where they say "same".

Each function takes one row per response, with its `listener`, `item`, `speakers` and `trial`.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse, special

from . import deadline
from .cluster_robust import Clusters, Estimate, Estimator
from .correlation import standardise
from .mixed.laplace import logistic_regression
from .shared_speakers import Codes, codes
from .undefined import Undefined

_SPLITS = 200
_ROWS_OVER_ALL_SPLITS = 10_000_000


@dataclass(frozen=True)
class NoiseCeiling:
    """The largest correlation with the listeners' mean that any score could be expected to reach."""

    trials: int
    split_half_r: float
    reliability: float
    ceiling: Estimate


def noise_ceiling(responses: pl.DataFrame, seed: int = 0, *, with_interval: bool = True) -> NoiseCeiling:
    """From the mean correlation between random halves of each trial's listeners, in their mean `value`.

    Raises `Undefined` without three trials of two listeners, or where the halves do not agree.
    """
    shared = pl.selectors.by_name("speakers", require_all=False).first()
    cells = responses.group_by("trial", "listener").agg(
        pl.col("value").cast(pl.Float64).mean(), pl.min("item"), shared
    )
    cells = cells.filter(pl.len().over("trial") > 1).sort("trial", "listener")
    if cells["trial"].n_unique() < 3:
        raise Undefined("A noise ceiling needs three trials that two or more listeners answered.")
    trial, listener, values = codes(cells["trial"]), codes(cells["listener"]), cells["value"].to_numpy()
    sizes, totals, listeners = np.bincount(trial), np.bincount(trial, values), listener.max() + 1
    # One order of the listeners splits every trial, so a listener's bias stays in one half.
    in_first_half = np.arange(len(trial)) - (np.cumsum(sizes) - sizes)[trial] < (sizes // 2)[trial]
    random, correlations = np.random.default_rng(seed), []
    for _ in range(min(_SPLITS, max(10, _ROWS_OVER_ALL_SPLITS // len(trial)))):
        deadline.check()
        order = np.argsort(trial * listeners + random.permutation(listeners)[listener])
        half = np.bincount(trial, values[order] * in_first_half)
        means = np.array([half / (sizes // 2), (totals - half) / (sizes - sizes // 2)])
        if np.ptp(means, axis=1).min() > 1e-12:
            correlations.append(np.asarray(np.corrcoef(means))[0, 1])
    r = float(np.mean(correlations)) if correlations else 0.0
    if r <= 0:
        raise Undefined("Halves of the listeners do not agree on how the trials differ.")
    reliability = 2 * r / (1 + r)
    margin = _margin_of_noise(cells, trial, listener) if with_interval else np.nan
    ends = 1 - (1 - reliability) * np.exp(np.array([1, -1]) * margin)
    bounds = np.sqrt(ends.clip(0)).tolist() if np.isfinite(ends).all() else []
    return NoiseCeiling(len(sizes), r, reliability, Estimate(reliability**0.5, *bounds))


def _margin_of_noise(cells: pl.DataFrame, trial: Codes, listener: Codes) -> float:
    """Half the width of the interval for log(1 − reliability): of the means' noise over their variance."""
    values, sizes = cells["value"].to_numpy(), np.bincount(trial)
    means = np.bincount(trial, values) / sizes
    apart, residual = (means - means.mean())[trial], values - means[trial]
    # A listener's bias moves all the means that they have a part in alike. The more trials they heard, the
    # less it adds to the differences between trials, so that share of it is taken out.
    residual -= np.bincount(listener, residual)[listener] / len(sizes)
    weights = 1 / (len(sizes) * sizes[trial])
    noise = residual**2 / (sizes[trial] - 1)
    if weights @ noise < 1e-12 * means.var():
        return np.nan
    influence = weights * (noise / (weights @ noise) - (apart**2 + 2 * apart * residual) / means.var())
    # The least variance is that of independent trials. Adding up single responses would overstate it, because
    # their influences partly cancel within a trial.
    floor = (np.bincount(trial, influence) ** 2).sum().reshape(1, 1)
    found = Clusters(cells).of_classes(influence, trial * 0, weights)
    se, df = (each.item() for each in replace(found, independent=floor).of([1]))
    return min(float(special.stdtrit(df, 0.975)) * se, 100)


@dataclass(frozen=True)
class HumanThreshold:
    """The score at which listeners say "same" half the time, and the log odds gained per unit of score."""

    threshold: Estimate
    slope: float


def human_threshold(responses: pl.DataFrame) -> HumanThreshold:
    """A logistic regression of `same` on `score`, with Fieller's interval, which a weak slope leaves open.

    Raises `Undefined` unless "same" grows likelier with the score, and crosses one half within its range.
    """
    if responses["same"].n_unique() < 2:
        raise Undefined('A threshold needs both "same" and "different" answers on scored trials.')
    scores, same = responses["score"].to_numpy(), responses["same"].cast(pl.Float64).to_numpy()
    matrix = np.column_stack([np.ones(len(same)), standardise(scores, "The score")])
    if scores[same == 1].min() >= scores[same == 0].max():
        raise Undefined('Separation: every "same" answer has a score at least as high as every "different".')
    intercept, slope = coefficients = logistic_regression(sparse.csr_array(matrix), same)
    if slope <= 0:
        raise Undefined('Listeners do not say "same" more often as the score rises.')
    if not matrix[:, 1].min() <= -intercept / slope <= matrix[:, 1].max():
        raise Undefined('The rate of "same" answers does not cross one half within the range of the scores.')
    fitted = special.expit(matrix @ coefficients)
    bread = np.linalg.inv((matrix.T * fitted * (1 - fitted)) @ matrix)
    influence = (same - fitted)[:, None] * matrix @ bread
    found = Estimator(Clusters(responses), np.full(influence.shape, 1 / len(same))).uncertainty(influence)
    covariance, df = found.floored(np.eye(2)), found.of([1, 0])[1].item()
    form = np.outer(coefficients, coefficients) - special.stdtrit(df, 0.975) ** 2 * covariance
    bounds = np.sort(np.roots([form[1, 1], 2 * form[0, 1], form[0, 0]])) if form[1, 1] > 0 else []
    on_scale = scores.mean() + scores.std() * np.array([-intercept / slope, *bounds])
    return HumanThreshold(Estimate(*on_scale.tolist()), float(slope / scores.std()))
