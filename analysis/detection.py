"""How well scores separate target from non-target trials: ROC, EER, minDCF and Cllr.

Higher scores mean "more alike", and a trial is accepted when its score reaches the threshold. Tied scores are
one threshold, so the order of the trials never matters. Time is O(n log n) and memory O(n).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

P_TARGET = 0.05  # the default prior of a target trial


@dataclass(frozen=True)
class Detection:
    """A system's summary. Metrics are None without both kinds of trial, and `cllr` needs LLRs."""

    targets: int
    nontargets: int
    eer: float | None = None
    eer_hull: float | None = None
    min_dcf: float | None = None
    cllr: float | None = None
    min_cllr: float | None = None


@dataclass(frozen=True)
class Roc:
    """The error rates at each distinct score, in rising order, and last at infinity."""

    thresholds: Floats
    false_alarm_rates: Floats
    miss_rates: Floats


def evaluate(
    scores: ArrayLike, is_target: ArrayLike, *, llr: bool = False, p_target: float = P_TARGET
) -> Detection:
    """Summarise a set of trials. `llr` says that the scores are natural-log likelihood ratios.

    Raises ValueError for a NaN score, for arrays of different lengths, or unless 0 < `p_target` < 1.
    """
    if not 0 < p_target < 1:
        raise ValueError(f"the prior of a target trial must lie between 0 and 1, not {p_target}")
    targets, nontargets = _sorted_classes(scores, is_target)
    if not len(targets) or not len(nontargets):
        return Detection(len(targets), len(nontargets))
    misses, false_alarms = _corners(targets, nontargets)
    miss, false_alarm = misses / len(targets), false_alarms / len(nontargets)
    hull = _convex_hull(misses, false_alarms)
    cost = p_target * miss[hull] + (1 - p_target) * false_alarm[hull]
    return Detection(
        targets=len(targets),
        nontargets=len(nontargets),
        eer=_crossing(miss, false_alarm),
        eer_hull=_crossing(miss[hull], false_alarm[hull]),
        min_dcf=float(cost.min() / min(p_target, 1 - p_target)),
        cllr=_cllr(targets, nontargets) if llr else None,
        min_cllr=_min_cllr(miss[hull], false_alarm[hull]),
    )


def roc(scores: ArrayLike, is_target: ArrayLike) -> Roc:
    """Every point of the ROC, or none without both kinds of trial. Raises ValueError as `evaluate` does."""
    targets, nontargets = _sorted_classes(scores, is_target)
    if not len(targets) or not len(nontargets):
        return Roc(np.empty(0), np.empty(0), np.empty(0))
    thresholds = np.unique(np.concatenate([targets, nontargets]))
    accepted = len(nontargets) - np.searchsorted(nontargets, thresholds)
    return Roc(
        thresholds=np.append(thresholds, np.inf),
        false_alarm_rates=np.append(accepted / len(nontargets), 0.0),
        miss_rates=np.append(np.searchsorted(targets, thresholds) / len(targets), 1.0),
    )


def equal_error_threshold(curve: Roc) -> float | None:
    """The score at which the two error rates are nearest each other."""
    gaps = np.abs(curve.miss_rates - curve.false_alarm_rates)[:-1]
    return float(curve.thresholds[gaps.argmin()]) if len(gaps) else None


def equal_error_rate(curve: Roc) -> float:
    """The `eer` of `evaluate`, for a curve that has points."""
    return _crossing(curve.miss_rates, curve.false_alarm_rates)


def thin(curve: Roc, points: int) -> Roc:
    """At most this many points, with both ends, spaced evenly along the curve as a DET plot draws it."""
    if len(curve.thresholds) <= points:
        return curve
    rates = np.stack([curve.miss_rates, 1 - curve.false_alarm_rates])
    floor = np.minimum(rates, 1 - rates)
    floor = floor[floor > 0].min(initial=0.5) / 2
    travelled = np.log((rates + floor) / (1 - rates + floor)).sum(axis=0)  # the logit is near the probit
    kept = np.unique(np.searchsorted(travelled, np.linspace(travelled[0], travelled[-1], points)))
    return Roc(curve.thresholds[kept], curve.false_alarm_rates[kept], curve.miss_rates[kept])


def _sorted_classes(scores: ArrayLike, is_target: ArrayLike) -> tuple[Floats, Floats]:
    values, truth = np.asarray(scores, dtype=np.float64), np.asarray(is_target, dtype=bool)
    if values.ndim != 1 or values.shape != truth.shape:
        raise ValueError("there must be one label for each score")
    if np.isnan(values).any():
        raise ValueError("a score is NaN")
    return np.sort(values[truth]), np.sort(values[~truth])


def _corners(targets: Floats, nontargets: Floats) -> tuple[Counts, Counts]:
    """Misses and false alarms on each side of each distinct target score. The ROC is straight in between."""
    starts = np.flatnonzero(np.append(True, targets[1:] != targets[:-1]))
    distinct = targets[starts]
    misses = np.repeat(np.append(starts, len(targets)), 2)
    rejections = np.empty_like(misses)
    rejections[0], rejections[-1] = 0, len(nontargets)
    rejections[1:-1:2] = np.searchsorted(nontargets, distinct, side="left")
    rejections[2:-1:2] = np.searchsorted(nontargets, distinct, side="right")
    return misses, len(nontargets) - rejections


def _convex_hull(misses: Counts, false_alarms: Counts) -> Counts:
    """The positions of the ROC's convex hull, by quickhull on whole numbers, so that nothing is rounded."""
    vertices = [0, len(misses) - 1]
    chords = [(0, len(misses) - 1)]
    while chords:
        first, last = chords.pop()
        if last - first < 2:
            continue
        run, drop = misses[last] - misses[first], false_alarms[first] - false_alarms[last]
        cost = drop * misses[first:last] + run * false_alarms[first:last]
        if lowest := int(cost.argmin()):
            vertices.append(first + lowest)
            chords += [(first, first + lowest), (first + lowest, last)]
    return np.sort(vertices)


def _crossing(miss: Floats, false_alarm: Floats) -> float:
    """Where the line through these points has equal error rates."""
    return float(np.interp(0.0, miss - false_alarm, miss))


def _cllr(targets: Floats, nontargets: Floats) -> float:
    return float((np.logaddexp(0, -targets).mean() + np.logaddexp(0, nontargets).mean()) / np.log(4))


def _min_cllr(miss: Floats, false_alarm: Floats) -> float:
    """Cllr after the best monotonic calibration, whose ratios are the slopes of the hull."""
    target_share, nontarget_share = np.diff(miss), -np.diff(false_alarm)
    mixed = (target_share > 0) & (nontarget_share > 0)
    shares = np.stack([target_share[mixed], nontarget_share[mixed]])
    return float((shares * np.log2(shares.sum(axis=0) / shares)).sum() / 2)
