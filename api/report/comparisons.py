"""How closely each system follows the listeners in each task, and how closely any could."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from ...analysis.cluster_robust import Estimator
from ...analysis.correlation import correlate, over_trials
from ...analysis.human_machine import noise_ceiling
from ...analysis.undefined import Undefined
from ...store.quoting import literal
from ...store.tasks import Task
from ..analyses.scope import MEASURES
from .study import Study


@dataclass(frozen=True)
class Comparison:
    """One task against one system. `correlations` and `ceilings` are by subset: `all`, or a truth.

    A correlation has `trials` and `r`, and `r_low` and `r_high` where it has an interval.
    """

    task: Task
    system: str
    measure: str
    correlations: dict[str, dict[str, Any]]
    ceilings: dict[str, float | None]


def comparisons(study: Study, systems: Sequence[str] = ()) -> list[Comparison]:
    """One for each task and each system that scored its trials. The default is the systems that are drawn."""
    chosen = tuple(systems or study.systems)
    return study.snapshot.cached(("comparisons", study.name, chosen), lambda: _compare(study, chosen))


def _compare(study: Study, systems: Sequence[str]) -> list[Comparison]:
    found, known = [], study.view("human_machine_correlation").filter(pl.col("system").is_in(systems))
    for name, decisions in study.decisions.items():
        # The score of a choice among more voices is a lead or the best foil's, and only accuracy suits both.
        usable = ["rating", "same_rate"] if decisions.task.judges_pairs else ["accuracy"]
        of_task = known.filter(task=name)
        if not (measure := next((each for each in usable if each in of_task["measure"]), None)):
            continue
        of_task, value = of_task.filter(measure=measure), pl.col(MEASURES[measure]).cast(pl.Float64)
        rows = decisions.having(MEASURES[measure]).clustered("truth", value.alias("value"))
        subsets = {
            each: _Responses((rows if each == "all" else rows.filter(truth=each)).drop("truth"))
            for each in set(of_task["subset"])
        }
        ceilings = {subset: part.ceiling() for subset, part in subsets.items()}
        for system in (each for each in systems if each in of_task["system"]):
            scores = study.snapshot.frame(
                "SELECT point_id AS trial, likeness AS score FROM derived.point_score "
                f"WHERE study = {literal(study.name)} AND system = {literal(system)}"
            )
            stored = of_task.filter(system=system).select("subset", "trials", "pearson_r")
            correlations = {
                subset: {"trials": trials, "r": r, **subsets[subset].interval(scores)}
                for subset, trials, r in stored.iter_rows()
            }
            found.append(Comparison(decisions.task, system, measure, correlations, ceilings))
    return found


@dataclass(frozen=True)
class _Responses:
    """Those of one subset, which each system is compared with."""

    rows: pl.DataFrame

    @cached_property
    def _estimator(self) -> Estimator:
        return over_trials(self.rows)

    def interval(self, scores: pl.DataFrame) -> dict[str, float | None]:
        score = self.rows["trial"].replace_strict(scores["trial"], scores["score"], default=None)
        scored, found = self.rows.with_columns(score=score), {}
        with suppress(Undefined):
            found = correlate(scored.drop_nulls("score"), None if score.has_nulls() else self._estimator)
        return {end: found.get(end) for end in ("r_low", "r_high")}

    def ceiling(self) -> float | None:
        with suppress(Undefined):
            return noise_ceiling(self.rows.drop("speakers"), with_interval=False).ceiling.value
