"""The area under the ROC and the equal error rate, with intervals over listeners, items and speakers."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import stats

from .cluster_robust import Clusters, Difference, Estimate, Floats, codes, difference
from .detection import evaluate, roc
from .undefined import Undefined

Flags = NDArray[np.bool_]


def _class_influence(values: Floats, positive: Flags) -> Floats:
    """The influence of each value on the sum of the two classes' means."""
    means = np.where(positive, values[positive].mean(), values[~positive].mean())
    return (values - means) / np.where(positive, positive.sum(), (~positive).sum())


def auc(scores: Floats, positive: Flags) -> tuple[float, Floats]:
    """A score's placement is the share of the other class that it is on the right side of (DeLong)."""
    others_below = stats.rankdata(scores)
    for members in (positive, ~positive):
        others_below[members] -= stats.rankdata(scores[members])
    placement = np.where(positive, others_below / (~positive).sum(), 1 - others_below / positive.sum())
    return float(placement[positive].mean()), _class_influence(placement, positive)


def _eer(scores: Floats, positive: Flags) -> tuple[float, Floats]:
    """The influence is that of the mean of both error rates, at the threshold where they are closest."""
    curve = roc(scores, positive)
    threshold = curve.thresholds[1:-1][np.abs(curve.miss_rates - curve.false_alarm_rates)[1:-1].argsort()[:1]]
    wrong = ((scores >= threshold.max(initial=-np.inf)) != positive).astype(float)
    return evaluate(scores, positive).eer or 0.0, _class_influence(wrong, positive) / 2


def _classes(responses: pl.DataFrame, column: str, need: str) -> Flags:
    if responses[column].n_unique() < 2:
        raise Undefined(f"This needs both {need}.")
    return responses[column].cast(pl.Boolean).to_numpy()


def type_two_auc(responses: pl.DataFrame) -> Estimate:
    """How well `confidence` tells `correct` answers from wrong ones. Raises `Undefined` without both."""
    correct = _classes(responses, "correct", "right and wrong answers with a confidence")
    return Clusters(responses).proportion(
        *auc(responses["confidence"].cast(pl.Float64).to_numpy(), correct), correct
    )


@dataclass(frozen=True)
class Discrimination:
    """How well single `value`s, their means per trial, and a system's `score` tell `truth`."""

    human_eer: Estimate
    human_auc: Estimate
    pooled_human_eer: float
    system_eer: Estimate | None = None
    system_auc: Estimate | None = None
    eer_difference: Difference | None = None
    """Listeners less the system."""


def discrimination(responses: pl.DataFrame) -> Discrimination:
    """Listeners count once a response and the system, if there is a `score` column, once a `trial`.

    Raises `Undefined` without both target and non-target trials.
    """
    truth = _classes(responses, "truth", "target and non-target trials with a rating or a confidence")
    clusters, values = Clusters(responses), responses["value"].cast(pl.Float64).to_numpy()
    _, first, trial, sizes = np.unique(codes(responses["trial"]), True, True, True)
    eer, influence = _eer(values, truth)
    human = clusters.proportion(eer, influence, truth), clusters.proportion(*auc(values, truth), truth)
    pooled = evaluate(np.bincount(trial, values) / sizes, truth[first]).eer or 0.0
    if "score" not in responses.columns:
        return Discrimination(*human, pooled)

    scores = responses["score"].to_numpy()[first]
    system_eer, eer_influence = _eer(scores, truth[first])
    system_auc, auc_influence = auc(scores, truth[first])
    trials = Clusters(responses[first].drop("listener"))
    se, df = clusters.standard_error(influence - (eer_influence / sizes)[trial], truth)
    return Discrimination(
        *human,
        pooled,
        trials.proportion(system_eer, eer_influence, truth[first]),
        trials.proportion(system_auc, auc_influence, truth[first]),
        difference(eer - system_eer, se, df) if se > 1e-12 else None,
    )
