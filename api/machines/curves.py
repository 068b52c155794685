"""A system's detection metrics at any prior, and the points of its DET and Tippett plots."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
import polars as pl

from ...analysis.detection import P_TARGET, evaluate, thin
from ...store.errors import UserError
from ..analyses.scope import Study
from ..declared import RowType
from ..snapshot import Snapshot
from .scored import COUNTS, KEYS, ScoredPairs, System, for_each_system, require_within

MOST_POINTS = 10_000
Points = Annotated[int, "The most points for each system, up to 10,000."]

METRICS = {
    "eer": "float: The equal error rate, interpolated on the ROC.",
    "eer_hull": "float: The equal error rate on the ROC's convex hull.",
    "min_dcf": "float: The least normalised detection cost.",
    "cllr": "float: The log-likelihood-ratio cost, in bits. Only for a system on the `llr` scale.",
    "min_cllr": "float: That cost after ideal calibration.",
}
METRIC_TYPES = dict.fromkeys(COUNTS, pl.Int64) | dict.fromkeys(METRICS, pl.Float64)
DETECTION = RowType(
    "DetectionMetrics",
    "A system's metrics at a chosen prior.",
    **KEYS | COUNTS | METRICS,
    p_target="float!: The prior of a target trial, for `minDcf`.",
    threshold="float: The score at which the two error rates are nearest each other.",
)
DET = RowType(
    "DetPoint",
    "A point of a system's DET curve.",
    **KEYS,
    threshold="float: The score from which a pair is accepted. Null where none is.",
    false_alarm_rate="float!: The share of different-speaker pairs accepted.",
    miss_rate="float!: The share of same-speaker pairs rejected.",
)
TIPPETT = RowType(
    "TippettPoint",
    "A point of a system's Tippett plot.",
    **KEYS,
    score="float!: A score, on the system's own scale.",
    log10_lr="float: That score as a base-10 log likelihood ratio. Only for a system on the `llr` scale.",
    same_share="float!: The share of same-speaker pairs that are at least this alike.",
    different_share="float!: The share of different-speaker pairs that are.",
)


def detection_metrics(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    p_target: Annotated[float, "The prior of a target trial."] = P_TARGET,
) -> Annotated[pl.DataFrame, DETECTION]:
    """EER, minDCF at any prior, and Cllr."""
    if not 0 < p_target < 1:
        raise UserError("The prior of a target trial must lie between 0 and 1, such as 0.01.")

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        result = evaluate(*pairs.labelled().iter_columns(), llr=pairs.scale == "llr", p_target=p_target)
        threshold = pl.lit(pairs.threshold(), pl.Float64) * pairs.sign
        return pl.DataFrame([asdict(result)], schema=METRIC_TYPES).with_columns(
            p_target=p_target, threshold=threshold
        )

    return for_each_system(snapshot, study, system, ("detection metrics", p_target), answer)


def det_points(
    snapshot: Snapshot, study: Study, system: System = None, *, points: Points = 200
) -> Annotated[pl.DataFrame, DET]:
    """Points of each system's DET curve."""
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
    snapshot: Snapshot, study: Study, system: System = None, *, points: Points = 200
) -> Annotated[pl.DataFrame, TIPPETT]:
    """Points of each system's Tippett plot."""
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
