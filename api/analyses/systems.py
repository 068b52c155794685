"""Listeners beside systems: error rates, thresholds, and which system tracks listeners better."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.errors import UserError
from ...store.quoting import literal
from ...store.tasks import TASKS
from ..snapshot import Snapshot
from .listeners import MEASURE, LikenessMeasure, likeness_measures
from .scope import GroupBy, Part, Scope, Study, Subset, System, Table, Task, choose, interval, spread

MOST_ROC_POINTS = 500
_PAIR_TASKS = ", ".join(literal(task.name) for task in TASKS.values() if task.judges_pairs)
SYSTEM = "text!: The system's name."


def _pair_scores(system: str) -> str:
    """Joins the score of each pair as it was listed, as `m`."""
    return (
        "LEFT JOIN (SELECT comparison_id, likeness, scale FROM derived.pair_score "
        f"WHERE system = {literal(system)} AND task IN ({_PAIR_TASKS})) AS m "
        "ON m.comparison_id = d.comparison_id"
    )


def predictors(scope: Scope, system: str | None) -> list[str]:
    """`Scope.systems`, less those that fuse the listeners' answers in. Raises UserError if one is named."""
    fused = scope.snapshot.cached_frame("SELECT system FROM systems WHERE with_listeners")["system"]
    if system is not None and system in fused:
        raise UserError(f"System {system!r} holds the listeners' own answers, so it cannot predict them.")
    return [name for name in scope.systems(system) if name not in fused]


def _of_pairs(parts: Iterable[Part]) -> Iterable[Part]:
    """The parts, with a reason where a task has more than two voices a decision, and so no usable rows."""
    reason = (
        "This needs pairs of voices: a choice among more has no one score that a threshold could apply to."
    )
    for part in parts:
        task = TASKS.get(part.labels["task"])
        yield (
            part if task is None or task.judges_pairs else Part({**part.labels, "reason": reason}, part.rows)
        )


DISCRIMINATION = Table(
    "Discrimination",
    "Listeners' equal error rate and area under the ROC, alone or beside a system's on the same trials.",
    system="text: The system. Null in the row of listeners alone, which covers unscored trials too.",
    measure=MEASURE,
    trials="int: The trials with a truth, as listed.",
    **interval("human_eer", "The equal error rate of single responses."),
    **interval("human_auc", "The area under their ROC."),
    pooled_human_eer="float: The equal error rate of each trial's mean response.",
    **interval("system_eer", "The system's equal error rate on those trials."),
    **interval("system_auc", "The area under its ROC."),
    **interval("eer_difference", "`human_eer` less `system_eer`."),
    eer_difference_p="float: The two-sided p of that difference.",
)


def discrimination(
    snapshot: Snapshot,
    study: Study,
    *,
    system: System = None,
    measure: Annotated[
        str | None,
        "`rating`, `similarity` or `same_rate`. Default: `rating` where there is one, else `similarity`.",
    ] = None,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, DISCRIMINATION]:
    """Human EER and AUC on pairs of voices, and each system's on the same trials."""
    from ...analysis import discrimination as statistics

    scope = Scope(snapshot, study, task, subset, group_by)
    measures = ["rating", "similarity"]
    if measure:
        measures = [choose("measure of likeness called", measure, [*measures, "same_rate"])]
    columns = f"d.comparison_id AS trial, CASE WHEN d.task IN ({_PAIR_TASKS}) THEN d.is_target END AS truth"

    def parts() -> Iterable[Part]:
        if system is None:
            yield from scope.measured(measures, columns)
        for name in scope.systems(system, required=False):
            yield from scope.measured(
                measures, f"{columns}, m.likeness AS score", _pair_scores(name), system=name
            )

    def compute(part: Part) -> dict[str, Any]:
        found = statistics.discrimination(part.rows)
        record = {"trials": part.rows["trial"].n_unique(), "pooled_human_eer": found.pooled_human_eer}
        for name in ("human_eer", "human_auc", "system_eer", "system_auc"):
            record |= spread(name, getattr(found, name))
        if gap := found.eer_difference:
            record |= {"eer_difference": gap.estimate}
            record |= {f"eer_difference_{end}": getattr(gap, end) for end in ("low", "high", "p")}
        return record

    return scope.tabulate(DISCRIMINATION, (system, measure), lambda: _of_pairs(parts()), compute)


SYSTEM_ROC = Table(
    "SystemRocPoint",
    "A point of a system's ROC, on the trials that listeners answered.",
    system=SYSTEM,
    threshold="float: The least alike score that is accepted, on the system's own scale.",
    hit_rate="float: The share of same-speaker trials accepted.",
    false_alarm_rate="float: The share of different-speaker trials accepted.",
)


def _scored(scope: Scope, systems: list[str], columns: str) -> Iterable[Part]:
    """Each system's parts, with `score` turned so that higher means more alike, and `turn` to undo that."""
    columns += ", m.likeness AS score, if(m.scale = 'distance', -1, 1) AS turn"
    for name in systems:
        yield from _of_pairs(scope.split(scope.clustered(columns, _pair_scores(name)), system=name))


def system_roc(
    snapshot: Snapshot,
    study: Study,
    *,
    system: System = None,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, SYSTEM_ROC]:
    """Each system's ROC on the pairs that listeners answered, in up to 500 points, to draw beside theirs."""
    from ...analysis.detection import roc, thin

    def compute(part: Part) -> pl.DataFrame:
        trials = part.rows.unique("trial")
        curve = roc(trials["score"].to_numpy(), trials["truth"].to_numpy())
        if not len(curve.thresholds):
            raise Undefined("An ROC needs both same-speaker and different-speaker trials.")
        shown = thin(curve, MOST_ROC_POINTS + 1)  # whose last point, at infinity, accepts nothing
        return pl.DataFrame(
            {
                "threshold": shown.thresholds[:-1] * trials["turn"][0],
                "hit_rate": 1 - shown.miss_rates[:-1],
                "false_alarm_rate": shown.false_alarm_rates[:-1],
            }
        )

    scope = Scope(snapshot, study, task, subset, group_by)
    columns = "d.comparison_id AS trial, CASE WHEN d.answered THEN d.is_target END AS truth"
    return scope.tabulate(
        SYSTEM_ROC, (system,), lambda: _scored(scope, scope.systems(system), columns), compute
    )


THRESHOLD = Table(
    "HumanThreshold",
    "Where on a system's scale listeners say same half the time.",
    system=SYSTEM,
    **interval("threshold", "The score, on the system's own scale. A weak slope leaves it no interval."),
    slope="float: The change in the log odds of same for one unit of that score.",
)


def human_threshold(
    snapshot: Snapshot,
    study: Study,
    *,
    system: System = None,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, THRESHOLD]:
    """The score at which listeners take a pair of voices for one speaker half the time."""
    from ...analysis import human_machine

    def compute(part: Part) -> dict[str, Any]:
        found, turn = human_machine.human_threshold(part.rows), part.rows["turn"][0]
        value, *ends = (end if end is None else turn * end for end in asdict(found.threshold).values())
        bounds = dict(zip(("threshold_low", "threshold_high"), ends[::turn], strict=True))
        return {"threshold": value, "slope": turn * found.slope, **bounds}

    scope = Scope(snapshot, study, task, subset, group_by)
    return scope.tabulate(
        THRESHOLD,
        (system,),
        lambda: _scored(scope, predictors(scope, system), "d.said_same AS same"),
        compute,
    )


COMPARISON = Table(
    "SystemComparison",
    "Whether one system correlates more with listeners than another, on the trials that both scored.",
    measure=MEASURE,
    subset="text!: `all` trials, or only those whose truth is `same`, `different` or `spoof`.",
    trials="int: The number of points.",
    first_r="float: Pearson's r between listeners and the first system.",
    second_r="float: Pearson's r between listeners and the second.",
    between_r="float: Pearson's r between the two systems.",
    **interval("difference", "`first_r` less `second_r`."),
    se="float: Its standard error, allowing for listeners, items and speakers.",
    df="float: The degrees of freedom.",
    p="float: The two-sided p of no difference.",
)


def compare_systems(
    snapshot: Snapshot,
    study: Study,
    first: Annotated[str, "One system."],
    second: Annotated[str, "The other."],
    *,
    measure: LikenessMeasure = None,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, COMPARISON]:
    """A test of whether one system tracks listeners better than another."""
    from ...analysis import correlation

    scope = Scope(snapshot, study, task, subset, group_by)
    join = " ".join(
        f"LEFT JOIN derived.point_score AS {alias} "
        f"ON {alias}.point_id = d.point_id AND {alias}.system = {literal(predictors(scope, name)[0])}"
        for alias, name in (("a", first), ("b", second))
    )
    columns = (
        "d.point_id AS trial, coalesce(d.truth, '') AS truth, a.likeness AS first, b.likeness AS second, "
        "a.one_scale AND b.one_scale AS one_scale"
    )

    def compute(part: Part) -> dict[str, Any]:
        record = asdict(correlation.compare_systems(part.rows))
        gap = record["difference"]
        return (
            record
            | gap
            | {"difference": gap["estimate"], "difference_low": gap["low"], "difference_high": gap["high"]}
        )

    return scope.tabulate(
        COMPARISON,
        (first, second, measure),
        lambda: with_truth_subsets(scope.measured(likeness_measures(measure), columns, join)),
        compute,
    )


def with_truth_subsets(parts: Iterable[Part]) -> Iterable[Part]:
    """Each part, and then its rows of each `truth` that it has. A pooled r can hide opposite ones.

    Where the truths' scores are not on `one_scale`, as in lineups, there is no pooled part.
    """
    for part in parts:
        if part.rows.get_column("one_scale", default=pl.Series([True])).all():
            yield Part({**part.labels, "subset": "all"}, part.rows)
        for truth in ("different", "same", "spoof"):
            if (rows := part.rows.filter(truth=truth)).height:
                yield Part({**part.labels, "subset": truth, "responses": rows.height}, rows)
