"""Whether a measure differs between conditions, or between any other groups of responses."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ..snapshot import Snapshot
from .printing import PrintsTables
from .scope import (
    MEASURE_NAMES,
    MEASURES,
    GroupBy,
    Part,
    Scope,
    Study,
    Subset,
    Table,
    Task,
    choose,
    interval,
    value_of,
)

if TYPE_CHECKING:
    from ...analysis.group_means import GroupMeans

D_PRIME = "d_prime"
METHODS = ("cluster_robust", "welch", "kruskal_wallis", "friedman")
_OF_WHOLE_SORTS = ("confidence", "rt_ms", "listens")
FOR_D_PRIME = (
    "CASE WHEN d.correct IS NOT NULL THEN d.identified END AS value, d.is_target, "
    "if(d.lineup_size > 0 AND d.suspect_position IS NULL, 1e0 / d.lineup_size, 1) AS per_pick"
)

SUMMARIES = Table(
    "GroupSummary",
    "One of the compared groups. For `welch` and `friedman`, its observations are the listeners' means.",
    group="text: The group's value of `by`.",
    n="int: Its observations.",
    mean="float: Their mean. For `d_prime` by `cluster_robust`, the d′ of them all, with no SD or median.",
    sd="float: Their sample standard deviation.",
    median="float: Their median.",
)
TEST = Table(
    "GroupTest",
    "The test that all the groups are alike.",
    statistic="float: F for `cluster_robust` and `welch`, H for `kruskal_wallis` and χ² for `friedman`.",
    df="int: The number of groups, less one.",
    denominator_df="float: The second degrees of freedom of an F.",
    p="float: The p-value.",
)
PAIRS = Table(
    "GroupPair",
    "Two groups compared: by Games-Howell after `welch`, Dunn after `kruskal_wallis`, else by robust t.",
    first="text: One group.",
    second="text: The other.",
    **interval(
        "estimate",
        "The first's mean less the second's; for Dunn, in ranks. Games-Howell adjusts the interval.",
    ),
    se="float: Its standard error.",
    df="float: The degrees of freedom of t.",
    statistic="float: t, or Dunn's z.",
    p="float: The two-sided p, adjusted for all pairs: by Tukey's range for Games-Howell, else by Holm.",
    p_unadjusted="float: The p of this pair alone.",
)


class GroupComparison(PrintsTables):
    """A comparison of groups of responses."""

    _printed = ("summaries", "test", "pairs")

    def __init__(self, scope: Scope, by: str, measure: str, method: str) -> None:
        self.scope, self._options = scope, (by, measure, choose("method", method, METHODS))
        self._of_d_prime = choose("measure", measure, [*MEASURES, D_PRIME]) == D_PRIME
        scope.decisions([by])

    def _table(
        self, table: Table, compute: Callable[[pl.DataFrame], Mapping[str, Any] | pl.DataFrame]
    ) -> pl.DataFrame:
        from ...analysis.group_means import NEEDS_BOTH_TRUTHS, d_primes

        by, measure, method = self._options

        def parts() -> list[Part]:
            whole = measure in _OF_WHOLE_SORTS
            columns = FOR_D_PRIME if self._of_d_prime else f"{value_of(measure)} AS value, d.response_id"
            rows = self.scope.clustered(columns, fields=[by], whole_sorts=whole).rename({"field_0": "group"})
            return self.scope.split(rows.unique() if whole else rows, by_task=by != "task", measure=measure)

        def observations(part: Part) -> pl.DataFrame:
            if self._of_d_prime and method != "cluster_robust":
                found = d_primes(part.rows, "group", "listener")
                if found["group"].n_unique() < part.rows["group"].n_unique():
                    raise Undefined(NEEDS_BOTH_TRUTHS)
                return found
            if method in ("welch", "friedman"):
                return part.rows.group_by("group", "listener").agg(pl.mean("value"))
            return part.rows

        return self.scope.tabulate(table, self._options, parts, lambda part: compute(observations(part)))

    def _robust(self, rows: pl.DataFrame) -> "GroupMeans":
        from ...analysis.group_means import GroupDPrimes, GroupMeans

        return GroupDPrimes(rows) if self._of_d_prime else GroupMeans(rows)

    def summaries(self) -> Annotated[pl.DataFrame, SUMMARIES]:
        """Each group's size, mean, SD and median."""
        from ...analysis.group_tests import summarise

        def pooled(rows: pl.DataFrame) -> pl.DataFrame:
            sizes = rows.group_by("group").len("n").sort("group")
            return sizes.with_columns(mean=self._robust(rows).estimates)

        return self._table(
            SUMMARIES, pooled if self._of_d_prime and self._options[2] == "cluster_robust" else summarise
        )

    def test(self) -> Annotated[pl.DataFrame, TEST]:
        """The test that all the groups are alike."""
        from ...analysis import group_tests

        test = {
            "cluster_robust": lambda rows: self._robust(rows).test(),
            "welch": group_tests.welch_anova,
            "kruskal_wallis": group_tests.kruskal_wallis,
            "friedman": group_tests.friedman,
        }[self._options[2]]
        return self._table(TEST, lambda rows: asdict(test(rows)))

    def pairs(self) -> Annotated[pl.DataFrame, PAIRS]:
        """Each pair of groups, adjusted for their number."""
        from ...analysis import group_tests

        def none(rows: pl.DataFrame) -> pl.DataFrame:
            return pl.DataFrame({"reason": ["Friedman's test has no test of pairs. Use `cluster_robust`."]})

        compare = {
            "cluster_robust": lambda rows: self._robust(rows).pairs(),
            "welch": lambda rows: group_tests.games_howell(group_tests.summarise(rows)),
            "kruskal_wallis": group_tests.dunn,
            "friedman": none,
        }[self._options[2]]
        return self._table(PAIRS, lambda rows: name_bounds(compare(rows)))


def name_bounds(table: pl.DataFrame) -> pl.DataFrame:
    """Name `low` and `high` after the estimate, as all other intervals are."""
    return table.rename({"low": "estimate_low", "high": "estimate_high"}, strict=False)


def compare_groups(
    snapshot: Snapshot,
    study: Study,
    *,
    by: Annotated[
        str, "What the groups are, such as `condition`, `task`, `listener.group` or `speaker.sex`."
    ] = "condition",
    measure: Annotated[str, f"`{D_PRIME}`, or one of {MEASURE_NAMES}."] = "accuracy",
    method: Annotated[
        str,
        "`cluster_robust` allows for listeners, items and speakers. `welch`, `kruskal_wallis` (Gerlach et "
        "al. 2023) and `friedman` do not, and find too many differences where items differ.",
    ] = "cluster_robust",
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> GroupComparison:
    """Whether accuracy, or another measure, differs between conditions or other groups."""
    return GroupComparison(Scope(snapshot, study, task, subset, group_by), by, measure, method)
