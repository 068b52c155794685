"""A system's error rates with their intervals, which cost more than the rates alone."""

from typing import Annotated, Any

import polars as pl

from .. import deadline
from ..analyses.scope import Study, interval, spread
from ..declared import RowType
from ..snapshot import Snapshot
from .error_rates import GROUPINGS, within_groups
from .scored import COUNTS, KEYS, Asked, GroupBy, ScoredPairs, Subset, System, Threshold

# A recording of an unknown speaker is at least the same speaker as itself.
_COLUMNS = (
    "turned AS likeness, is_target, "
    "coalesce(speaker_a_id, -a_id) AS speaker_a, coalesce(speaker_b_id, -b_id) AS speaker_b"
)
_RATES = {
    "threshold": "float: The score from which a pair is accepted.",
    **interval("eer", "The equal error rate."),
    **interval("miss_rate", "The share of same-speaker pairs rejected at `threshold`."),
    **interval("false_alarm_rate", "The share of different-speaker pairs accepted."),
    **interval("spoof_accept_rate", "The share of spoofs accepted."),
}
INTERVALS = RowType(
    "ErrorRateIntervals",
    "A system's error rates, with intervals for other speakers like these.",
    **KEYS | COUNTS | _RATES,
    group="text: The value of `by` that the speakers share.",
)
_TYPES = {"group": pl.String} | dict.fromkeys(COUNTS, pl.Int64) | dict.fromkeys(_RATES, pl.Float64)


def error_rate_intervals(
    snapshot: Snapshot,
    study: Study,
    system: System = None,
    *,
    by: Annotated[str | None, f"Answer for the pairs whose speakers share their {GROUPINGS}."] = None,
    threshold: Threshold = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, INTERVALS]:
    """The EER and the error rates at a threshold, with intervals that allow for shared speakers.

    Where speakers are unknown, they allow for shared recordings. Those of the rates take the threshold as
    given.
    """

    def answer(pairs: ScoredPairs) -> pl.DataFrame:
        if by:
            rows = snapshot.frame(f'SELECT "group", {_COLUMNS} FROM ({within_groups(pairs, by)}) ORDER BY 1')
            groups = {part["group"][0]: part for part in rows.partition_by("group")}
        else:
            groups = {None: pairs.read(_COLUMNS)}
        turned = pairs.whole_study.threshold(threshold)
        records = [
            {"group": name, "threshold": turned, **_rates(rows, turned)} for name, rows in groups.items()
        ]
        return pl.DataFrame(records, _TYPES).with_columns(pl.col("threshold") * pairs.sign)

    return Asked(snapshot, study, system, subset, group_by).tabulate(("intervals", by, threshold), answer)


def _rates(pairs: pl.DataFrame, threshold: float | None) -> dict[str, Any]:
    from ...analysis.error_intervals import equal_errors, error_rate

    deadline.check()
    record: dict[str, Any] = spread("eer", equal_errors(pairs.drop_nulls("is_target")))
    for count, rate, kind in (
        ("targets", "miss_rate", True),
        ("nontargets", "false_alarm_rate", False),
        ("spoofs", "spoof_accept_rate", None),
    ):
        own = pairs.filter(pl.col("is_target").eq_missing(kind))
        record[count] = own.height
        if threshold is not None:
            record |= spread(rate, error_rate(own, (pl.col("likeness") >= threshold) != bool(kind)))
    return record
