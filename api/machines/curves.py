"""A system's detection metrics at any prior, and the points of its DET and Tippett plots."""

from dataclasses import asdict

import numpy as np
import polars as pl

from ...analysis.detection import P_TARGET, evaluate, thin
from ...store.errors import UserError
from ..snapshot import Snapshot
from .scored import ScoredPairs, for_each_system, require_within

MOST_POINTS = 10_000
METRICS = {"targets": pl.Int64, "nontargets": pl.Int64} | dict.fromkeys(
    ("eer", "eer_hull", "min_dcf", "cllr", "min_cllr"), pl.Float64
)


def detection_metrics(
    snapshot: Snapshot, study: str, system: str | None = None, *, p_target: float = P_TARGET
) -> pl.DataFrame:
    """`system_performance` with `min_dcf` at any prior, and the `threshold` of equal errors.

    Raises UserError for an unknown study or system, and unless 0 < `p_target` < 1.
    """
    if not 0 < p_target < 1:
        raise UserError("The prior of a target trial must lie between 0 and 1, such as 0.01.")

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        result = evaluate(*pairs.labelled().iter_columns(), llr=pairs.scale == "llr", p_target=p_target)
        threshold = pl.lit(pairs.threshold(), pl.Float64) * pairs.sign
        return pl.DataFrame([asdict(result)], schema=METRICS).with_columns(
            p_target=p_target, threshold=threshold
        )

    return for_each_system(snapshot, study, system, ("detection metrics", p_target), answer)


def det_points(
    snapshot: Snapshot, study: str, system: str | None = None, *, points: int = 200
) -> pl.DataFrame:
    """Up to `points` of each system's DET curve: `threshold`, `false_alarm_rate` and `miss_rate`.

    The last point accepts nothing, and has no threshold. Raises UserError for an unknown study or system.
    """
    require_within("points", points, 2, MOST_POINTS)

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        curve = thin(pairs.curve(), points)
        thresholds = pl.Series(curve.thresholds * pairs.sign).replace([np.inf, -np.inf], None)
        return pl.DataFrame(
            {
                "threshold": thresholds,
                "false_alarm_rate": curve.false_alarm_rates,
                "miss_rate": curve.miss_rates,
            }
        )

    return for_each_system(snapshot, study, system, ("det points", points), answer)


def tippett_points(
    snapshot: Snapshot, study: str, system: str | None = None, *, points: int = 200
) -> pl.DataFrame:
    """For up to `points` scores, the shares of same- and different-speaker pairs that are at least as alike.

    `log10_lr` is the score in base 10, for a system on the `llr` scale.
    Raises UserError for an unknown study or system.
    """
    scales = snapshot.cached_frame("SELECT name AS system, scale FROM raw.system")
    return (
        det_points(snapshot, study, system, points=points)
        .drop_nulls("threshold")
        .join(scales, on="system", maintain_order="left")
        .select(
            "study",
            "system",
            score="threshold",
            log10_lr=pl.when(pl.col("scale") == "llr").then(pl.col("threshold") / np.log(10)),
            same_share=1 - pl.col("miss_rate"),
            different_share="false_alarm_rate",
        )
    )
