"""Analyses of the listeners alone: their ranking, reliability, insight and d′."""

from dataclasses import asdict
from typing import Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.tasks import SAME_DIFFERENT, TASKS
from .. import questions
from ..snapshot import Snapshot
from .scope import MEASURE_NAMES, GroupBy, Part, Scope, Study, Subset, Table, Task, choose, interval, spread

LikenessMeasure = Annotated[
    str | None, f"One of {MEASURE_NAMES}. Default: `rating` where there is one, else `same_rate`."
]
MEASURE = "text!: The human measure."


def likeness_measures(measure: str | None) -> list[str]:
    """The measures to try, for a `LikenessMeasure`."""
    return [measure] if measure else ["rating", "same_rate"]


RANKING = Table(
    "ListenerRank",
    "A listener's place by accuracy, after allowing for few or easy trials.",
    listener="text: The listener's key.",
    rank="int: 1 for the best.",
    decisions="int: The listener's decisions that have a truth.",
    accuracy="float: The share of them that were right.",
    **interval("shrunk_accuracy", "The accuracy to expect of the listener on trials like the study's."),
    above_average="bool: Whether the listener is significantly better than the average one.",
)


def listener_ranking(
    snapshot: Snapshot, study: Study, *, task: Task = None, subset: Subset = None, group_by: GroupBy = None
) -> Annotated[pl.DataFrame, RANKING]:
    """Listeners ranked with shrinkage, to find super-recognisers."""
    from ...analysis.ranking import rank_listeners

    def rank(part: Part) -> pl.DataFrame:
        if part.rows["truth"].n_unique() < 2 and not TASKS[part.labels["task"]].forced_choice:
            raise Undefined(
                "A ranking needs both same-speaker and different-speaker trials. With one kind, "
                "a listener who always gives that answer would come first."
            )
        # The pairs of one sort stand or fall together.
        repeated = (
            TASKS[part.labels["task"]].many_decisions
            and part.rows["sort"].n_unique() > part.rows["name"].n_unique()
        )
        return rank_listeners(
            part.rows.with_columns(listener="name"), ["trial", "sort"] if repeated else ["trial"]
        )

    scope = Scope(snapshot, study, task, subset, group_by)
    columns = "d.listener AS name, d.point_id AS trial, d.response_id AS sort, d.correct, d.truth"
    return scope.tabulate(RANKING, (), lambda: scope.split(scope.clustered(columns)), rank)


CEILING = Table(
    "NoiseCeiling",
    "The largest correlation with the listeners' mean that any system could be expected to reach.",
    measure=MEASURE,
    trials="int: Trials that two or more listeners answered.",
    split_half_r="float: The mean correlation between random halves of the listeners.",
    reliability="float: That correlation stepped up to all the listeners, by Spearman and Brown's formula.",
    **interval("ceiling", "The square root of the reliability."),
)


def noise_ceiling(
    snapshot: Snapshot,
    study: Study,
    *,
    measure: LikenessMeasure = None,
    seed: Annotated[int, "The seed of the random halves."] = 0,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, CEILING]:
    """The noise ceiling of a human measure. Group by `truth` for those of the same and different subsets."""
    from ...analysis import human_machine

    def compute(part: Part) -> dict[str, Any]:
        found = human_machine.noise_ceiling(part.rows, abs(seed))
        return asdict(found) | spread("ceiling", found.ceiling)

    scope = Scope(snapshot, study, task, subset, group_by)
    return scope.tabulate(
        CEILING,
        (measure, seed),
        lambda: scope.measured(likeness_measures(measure), "d.point_id AS trial"),
        compute,
    )


TYPE_TWO = Table(
    "TypeTwoAuc",
    "How well confidence tells right answers from wrong ones.",
    **interval("auc", "The chance that a right answer has the higher confidence, with ties as a half."),
)


def type_two_auc(
    snapshot: Snapshot, study: Study, *, task: Task = None, subset: Subset = None, group_by: GroupBy = None
) -> Annotated[pl.DataFrame, TYPE_TWO]:
    """The area under the type-2 ROC: 0.5 if confidence says nothing of accuracy."""
    from ...analysis import discrimination

    scope = Scope(snapshot, study, task, subset, group_by)
    return scope.tabulate(
        TYPE_TWO,
        (),
        lambda: scope.split(scope.clustered("d.confidence, d.correct")),
        lambda part: spread("auc", discrimination.type_two_auc(part.rows)),
    )


D_PRIME = Table(
    "SameDifferentDPrime",
    "d′ under a model of the same/different task.",
    model="text: The model.",
    **interval(
        "d_prime", "d′. The interval maps that of z(H) − z(F) at the observed criterion, and stops at 0."
    ),
)


def same_different_d_prime(
    snapshot: Snapshot,
    study: Study,
    *,
    model: Annotated[str, "`differencing` or `independent_observation`."] = "differencing",
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, D_PRIME]:
    """d′ for the same/different task, under the differencing or the independent-observation model."""
    import numpy as np

    from ...analysis.same_different import differencing, independent_observation

    choose("model of d′ called", model, ("differencing", "independent_observation"))
    scope = Scope(snapshot, study, SAME_DIFFERENT.name, subset, group_by)
    plain = questions.view(
        snapshot,
        "task_performance_intervals",
        study=study,
        task=scope.task,
        subset=subset,
        group_by=scope.groups,
    )
    names = list(interval("d_prime", ""))
    yes_no, criterion = plain.select(names).to_numpy().T, plain["criterion"].to_numpy()
    modelled = differencing(yes_no, criterion) if model == "differencing" else independent_observation(yes_no)
    modelled[1] = np.where(yes_no[1] <= 0, 0, modelled[1])
    rows = plain.with_columns(
        **dict(zip(names, modelled, strict=True)),
        model=pl.lit(model),
        responses=pl.col("target_responses") + pl.col("nontarget_responses"),
        reason=pl.when(pl.col("d_prime").is_null())
        .then(pl.lit("d′ needs both same-speaker and different-speaker trials."))
        .when(pl.col("d_prime") <= 0)
        .then(pl.lit("The model needs a hit rate above the false-alarm rate.")),
    )
    return scope.or_reason(D_PRIME, rows.to_dicts())
