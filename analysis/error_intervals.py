"""Intervals on a system's error rates, which allow for pairs that share a speaker.

A frame of pairs has `likeness`, `is_target`, and the numbers `speaker_a` and `speaker_b`.
"""

import numpy as np
import polars as pl

from .cluster_robust import Clusters, Estimate
from .detection import equal_error_rate, equal_error_threshold, roc


def error_rate(pairs: pl.DataFrame, wrong: pl.Expr) -> Estimate | None:
    """The share of pairs that are `wrong`, or None if there are none."""
    if pairs.is_empty():
        return None
    cells = _cells(pairs.with_columns(is_target=True), wrong)
    rate = float(cells["wrong"].sum()) / pairs.height
    return _interval(rate, cells)


def equal_errors(pairs: pl.DataFrame) -> Estimate | None:
    """The equal error rate, or None without both kinds of pair."""
    curve = roc(pairs["likeness"], pairs["is_target"])
    if (threshold := equal_error_threshold(curve)) is None:
        return None
    wrong = (pl.col("likeness") >= threshold) != pl.col("is_target")
    return _interval(equal_error_rate(curve), _cells(pairs, wrong))


def _cells(pairs: pl.DataFrame, wrong: pl.Expr) -> pl.DataFrame:
    """The pairs of the same two speakers, added up: they are one cluster, and far fewer than the pairs."""
    a, b = pl.col("speaker_a"), pl.col("speaker_b")
    return (
        pairs.group_by("is_target", low=pl.min_horizontal(a, b), high=pl.max_horizontal(a, b))
        .agg(pairs=pl.len().cast(pl.Float64), wrong=wrong.sum())
        .sort("is_target", "low", "high")
        .with_columns(speakers=pl.concat_list("low", "high").list.unique(maintain_order=True))
    )


def _interval(value: float, cells: pl.DataFrame) -> Estimate:
    """For a value whose error is that of the mean of each kind of pair's error rate."""
    pairs, wrong = (pl.col(name).sum().over("is_target") for name in ("pairs", "wrong"))
    influence = cells.select((pl.col("wrong") - pl.col("pairs") * wrong / pairs) / pairs).to_series()
    clusters = Clusters(cells.select("speakers"))
    if value in (0, 1):
        return clusters.rate(np.full(cells.height, value))
    kinds = cells["is_target"].rank("dense").to_numpy() - 1
    return clusters.proportion(
        value, influence.to_numpy() / (kinds.max() + 1), kinds, cells["pairs"].to_numpy()
    )
