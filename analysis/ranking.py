"""Listeners ranked by accuracy, with the luck of few or easy trials taken out."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import special

from .cluster_robust import Clusters
from .mixed import regress
from .undefined import Undefined


def rank_listeners(responses: pl.DataFrame, others: Sequence[str] = ("trial",)) -> pl.DataFrame:
    """Rank by each `listener`'s best linear prediction of `correct`, with the `others` as random intercepts.

    The model is linear because Laplace's approximation fails where a trial has few listeners: the trials
    then absorb nearly all the variance. Raises `Undefined` where listeners differ by no more than chance.
    """
    random = ["listener", *(name for name in others if 1 < responses[name].n_unique() < responses.height)]
    fit = regress(responses, "correct ~ 1" + "".join(f" + (1 | {name})" for name in random))
    if fit.units["listener"].variance < 1e-9:
        raise Undefined("The listeners differ by no more than chance would give, so they cannot be ranked.")
    advantage = fit.units["listener"].modes
    margin = special.ndtri(0.975) * np.sqrt(fit.units["listener"].mode_variances)
    whole = np.hypot(margin, _margin_of_voices(responses))
    shrunk, low, high = np.clip(fit.coefficients[0] + advantage + np.outer([0, -1, 1], whole), 0, 1)
    raw = responses.group_by("listener").agg(decisions=pl.len().cast(pl.Int64), accuracy=pl.mean("correct"))
    ranked = raw.sort("listener").with_columns(
        rank=pl.Series(advantage).round(9).rank("min", descending=True).cast(pl.Int64),
        shrunk_accuracy=shrunk,
        shrunk_accuracy_low=low,
        shrunk_accuracy_high=high,
        above_average=advantage > margin,
    )
    return ranked.sort("rank", "listener")


def _margin_of_voices(responses: pl.DataFrame) -> float:
    """How far other items and speakers could move every listener's accuracy alike."""
    correct = responses["correct"].cast(pl.Float64).to_numpy()
    se, df = Clusters(responses.drop("listener")).standard_error((correct - correct.mean()) / len(correct))
    return float(np.nan_to_num(special.stdtrit(df, 0.975) * se))
