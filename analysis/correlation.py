"""Correlations between trial means and scores, with tests that allow for listeners, items and speakers.

The frames have one row per response, with its `listener`, `item`, `speakers`, `trial` and `value`.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from .cluster_robust import Clusters, Difference, Estimator, Floats, codes, difference
from .undefined import Undefined


def standardise(values: Floats, what: str) -> Floats:
    """z-scores. Raises `Undefined`, naming `what`, for a constant."""
    if np.ptp(values) <= 1e-12 * np.abs(values).max():
        raise Undefined(f"{what} is the same on every trial.")
    return (values - values.mean()) / values.std()


def _pearson(responses: pl.DataFrame, first: str, second: str) -> tuple[float, Floats]:
    """r between two columns' means per trial, and each response's influence on it."""
    trial = codes(responses["trial"])
    sizes = np.bincount(trial)
    if len(sizes) < 4:
        raise Undefined("A correlation needs four scored trials to be tested.")
    points, offsets = [], []
    for name in (first, second):
        values = responses[name].cast(pl.Float64).to_numpy()
        means = np.bincount(trial, values) / sizes
        points.append(standardise(means, "The listeners' mean" if name == "value" else "The score")[trial])
        offsets.append((values - means[trial]) / means.std())
    (x, y), weight = points, 1 / (len(sizes) * sizes[trial])
    r = float(weight @ (x * y))
    # The first terms are the influence of the whole trial on r. The last two are that of this response's
    # distance from its trial's means.
    return r, weight * (x * y - r * (x**2 + y**2) / 2 + (y - r * x) * offsets[0] + (x - r * y) * offsets[1])


def over_trials(responses: pl.DataFrame) -> Estimator:
    """For a statistic in which every trial weighs the same, however many responses it has."""
    trial = codes(responses["trial"])
    sizes = np.bincount(trial)
    return Estimator(Clusters(responses), 1 / (len(sizes) * sizes[trial, None]))


def _standard_error(estimator: Estimator, influence: Floats) -> tuple[float, float]:
    """Callers set a floor."""
    found = estimator.uncertainty(influence[:, None])
    df = found.of([1])[1].item()
    return max(found.covariance.item(), 0) ** 0.5, df


def significance(r: float, points: int, se: float, df: float, *, ranks: bool = False) -> dict[str, float]:
    """`p` from the standard error of Fisher's z, and the textbook's interval and p for independent points.

    For Spearman's rho (`ranks`), that interval is Bonett and Wright's.
    """
    z, t = np.arctanh(r), r * np.sqrt((points - 2) / (1 - r**2))
    margin = special.ndtri(0.975) * np.sqrt((1 + ranks * r**2 / 2) / (points - 3))
    return {
        "p": difference(z, se, df).p,
        "independent_low": float(np.tanh(z - margin)),
        "independent_high": float(np.tanh(z + margin)),
        "independent_p": float(2 * special.stdtr(points - 2, -abs(t))),
    }


def correlate(responses: pl.DataFrame, estimator: Estimator | None = None) -> dict[str, float]:
    """Pearson's `r` for a `score` that differs from response to response, its interval and `significance`.

    Give the rows' `over_trials` as `estimator`, where it serves several scores.
    Raises `Undefined` with fewer than four trials, for a constant, or where r is ±1.
    """
    r, influence = _pearson(responses, "score", "value")
    if abs(r) > 1 - 1e-12:
        raise Undefined("The points lie on one line, so the correlation cannot be tested.")
    points = responses["trial"].n_unique()
    se, df = _standard_error(estimator or over_trials(responses), influence)
    z = difference(float(np.arctanh(r)), max(se / (1 - r**2), (points - 3) ** -0.5), df)
    bounds = {"r_low": float(np.tanh(z.low)), "r_high": float(np.tanh(z.high))}
    return {"points": points, "r": r, **bounds, **significance(r, points, z.se, df)}


@dataclass(frozen=True)
class SystemComparison:
    """Two systems' correlations with the listeners on the same trials, and the first less the second."""

    trials: int
    first_r: float
    second_r: float
    between_r: float
    difference: Difference


def compare_systems(responses: pl.DataFrame) -> SystemComparison:
    """Correlate each trial's mean `value` with its `first` and `second` score.

    Raises `Undefined` with fewer than four trials, or where a column is constant or the systems agree fully.
    """
    (a, of_first), (b, of_second) = (_pearson(responses, name, "value") for name in ("first", "second"))
    between, count = _pearson(responses, "first", "second")[0], responses["trial"].n_unique()
    if between > 1 - 1e-12:
        raise Undefined("One system's scores are a linear function of the other's.")
    se, df = _standard_error(over_trials(responses), of_first - of_second)
    # The floor is the variance for independent normal trials (Pearson and Filon).
    shared = between * (1 - a**2 - b**2) - a * b * (1 - a**2 - b**2 - between**2) / 2
    floor = ((1 - a**2) ** 2 + (1 - b**2) ** 2 - 2 * shared) / (count - 3)
    return SystemComparison(count, a, b, between, difference(a - b, max(se**2, floor) ** 0.5, df))
