"""A system's detection metrics at any prior, and the points of its DET and Tippett plots."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
import polars as pl

from ...analysis.detection import P_TARGET, evaluate, thin
from ...store.errors import UserError
from ...store.snapshot.derive import RATIO_SCALES
from ..analyses.scope import Study
from ..declared import RowType
from ..snapshot import Snapshot
from .scored import COUNTS, KEYS, Asked, GroupBy, ScoredPairs, Subset, System, require_within

MOST_POINTS = 10_000
Points = Annotated[int, "The most points for each system, up to 10,000."]

METRICS = {
    "eer": "float: The equal error rate, interpolated on the ROC.",
    "eer_hull": "float: The equal error rate on the ROC's convex hull.",
    "min_dcf": "float: The least normalised detection cost.",
    "cllr": "float: The log-likelihood-ratio cost, in bits. Only for likelihood ratios.",
    "min_cllr": "float: That cost after ideal calibration.",
}
METRIC_TYPES = dict.fromkeys(("targets", "nontargets"), pl.Int64) | dict.fromkeys(METRICS, pl.Float64)
DETECTION = RowType(
    "DetectionMetrics",
    "A system's metrics at a chosen prior.",
    **KEYS | COUNTS | METRICS,
    p_target="float!: The prior of a target trial, for `minDcf`.",
    threshold="float: The score at which the two error rates are nearest each other.",
    spoof_eer="float: The EER of targets against spoofs. A group with no targets uses the study's.",
    spoof_accept_rate="float: The share of spoofs accepted at `threshold` or, without one, at the study's.",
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
    log10_lr="float: That score as a base-10 log likelihood ratio. Only for likelihood ratios.",
    same_share="float!: The share of same-speaker pairs that are at least this alike.",
    different_share="float!: The share of different-speaker pairs that are.",
    spoof_share="float: The share of spoofs that are, if there are any.",
)


def detection_metrics(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    p_target: Annotated[float, "The prior of a target trial."] = P_TARGET,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, DETECTION]:
    """EER, minDCF at any prior and Cllr, with spoofs apart."""
    if not 0 < p_target < 1:
        raise UserError("The prior of a target trial must lie between 0 and 1, such as 0.01.")

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        genuine = pairs.read("likeness, is_target", "is_target IS NOT NULL")
        result = evaluate(*genuine.iter_columns(), llr=pairs.scale in RATIO_SCALES, p_target=p_target)
        attacked = pairs.against_spoofs("turned, is_target")
        spoofs, own = attacked.remove("is_target")["turned"], pairs.threshold()
        threshold = pairs.whole_study.threshold() if own is None and len(spoofs) else own
        accepted = None if threshold is None else (spoofs >= threshold).mean()
        return pl.DataFrame([asdict(result)], schema=METRIC_TYPES).with_columns(
            p_target=p_target,
            threshold=pl.lit(own, pl.Float64) * pairs.sign,
            spoofs=pl.lit(len(spoofs), pl.Int64),
            spoof_eer=pl.lit(evaluate(*attacked.iter_columns()).eer, pl.Float64),
            spoof_accept_rate=pl.lit(accepted, pl.Float64),
        )

    return Asked(snapshot, study, system, subset, group_by).tabulate(("detection metrics", p_target), answer)


def det_points(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    points: Points = 200,
    subset: Subset = None,
    group_by: GroupBy = None,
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

    return Asked(snapshot, study, system, subset, group_by).tabulate(("det points", points), answer)


def tippett_points(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    points: Points = 200,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, TIPPETT]:
    """Points of each system's Tippett plot."""
    require_within("points", points, 2, MOST_POINTS)

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        curve, score = thin(pairs.curve(), points), pl.col("score")
        spoofs = pairs.read("turned", "is_target IS NULL")["turned"].sort().to_numpy()
        in_base_10 = {"llr": score / np.log(10), "log10_lr": score, "lr": score.log10()}
        return (
            pl.DataFrame({"score": curve.thresholds * pairs.sign})
            .with_columns(
                log10_lr=in_base_10.get(pairs.scale, pl.lit(None, pl.Float64)),
                same_share=1 - curve.miss_rates,
                different_share=curve.false_alarm_rates,
                spoof_share=1 - pl.Series(np.searchsorted(spoofs, curve.thresholds)) / len(spoofs),
            )
            .filter(score.is_finite())
            .fill_nan(None)
        )

    return Asked(snapshot, study, system, subset, group_by).tabulate(("tippett points", points), answer)
