"""Tests of the correlations between listeners and systems, by the default rules and by O'Brien's."""

from collections.abc import Iterable
from typing import Annotated

import polars as pl

from ...store.quoting import literal
from ...store.tasks import LINEUP, ODD_ONE_OUT, SAME_DIFFERENT, SORT
from .. import questions
from ..snapshot import Snapshot
from .scope import MEASURE_NAMES, GroupBy, Part, Scope, Study, Subset, System, Table, Task, interval, value_of
from .systems import predictors, with_truth_subsets

_COLUMNS = {
    "system": "text: The system's name.",
    "measure": "text: The human measure.",
    "subset": "text: `all` trials, or only those whose truth is `same`, `different` or `spoof`.",
    "method": "text: `pearson` or `spearman`.",
    "points": "int: The number of points.",
    **interval("r", "The correlation, with scores turned so that higher means more alike."),
    "p": "float: The two-sided p of no correlation. It too allows for listeners, items and speakers.",
    "independent_low": "float: The lower end of the textbook interval, for independent points.",
    "independent_high": "float: The upper end.",
    "independent_p": "float: The textbook p, as R's `cor.test` gives it.",
}
TESTS = Table("CorrelationTest", "A correlation of `humanMachineCorrelation`, with its tests.", **_COLUMNS)
OBRIEN = Table("ObrienCorrelation", "A correlation by the rules of O'Brien et al. 2023, Table 7.", **_COLUMNS)


def correlation_tests(
    snapshot: Snapshot,
    study: Study,
    *,
    system: System = None,
    measure: Annotated[str | None, f"Only one of {MEASURE_NAMES}."] = None,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, TESTS]:
    """p-values for the human-machine correlations, with the textbook's beside them."""
    from ...analysis.correlation import significance

    scope = Scope(snapshot, study, task, subset, group_by)
    predictors(scope, system)
    if measure:
        value_of(measure)
    asked = {"study": study, "task": task, "system": system, "measure": measure}
    found = questions.view(
        snapshot, "human_machine_correlation_intervals", subset=subset, group_by=scope.groups, **asked
    )
    records = []
    for row in found.to_dicts():
        for method, r in (("pearson", row["pearson_r"]), ("spearman", row["spearman_rho"])):
            record = row | {"method": method, "points": row["trials"], "r": r}
            if se := row[f"{method}_se"]:
                record |= {"r_low": row[f"{method}_low"], "r_high": row[f"{method}_high"]}
                record |= significance(r, row["trials"], se, row["df"], ranks=method == "spearman")
            else:
                record["reason"] = "A test needs four points that vary, and a correlation short of ±1."
            records.append(record)
    return scope.or_reason(TESTS, records)


# The machine's side of each response. It is NULL unless every pair that it needs has a score.
_OBRIEN_SCORES = """
LEFT JOIN (
    SELECT
        r.id AS response_id,
        coalesce(max(s.likeness) FILTER (s.position = r.choice), avg(s.likeness)) AS score
    FROM raw.response AS r
    JOIN derived.pair_score AS s ON s.trial_id = r.trial_id AND s.system = {system}
    WHERE s.task IN ({one_answer})
    GROUP BY r.id
    HAVING count(s.likeness) = count(*)
    UNION ALL
    SELECT response_id, avg(score)
    FROM (
        SELECT a.response_id, CASE WHEN count(s.likeness) = count(*) THEN avg(s.likeness) END AS score
        FROM raw.placement AS a
        JOIN raw.placement AS b ON b.response_id = a.response_id AND b.group_label = a.group_label
        JOIN raw.response AS r ON r.id = a.response_id
        JOIN derived.pair_score AS s
            ON s.trial_id = r.trial_id AND s.system = {system}
            AND s.a_id = a.utterance_id AND s.b_id = b.utterance_id
        GROUP BY a.response_id, a.group_label
    )
    GROUP BY response_id
    HAVING count(score) = count(*)
) AS m ON m.response_id = d.response_id
LEFT JOIN derived.sort_score AS whole ON whole.response_id = d.response_id
"""


def obrien_correlation(
    snapshot: Snapshot,
    study: Study,
    *,
    system: System = None,
    measure: Annotated[str, f"One of {MEASURE_NAMES}."] = "accuracy",
    per_response: Annotated[bool, "Make each response a point, and not each trial."] = False,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> Annotated[pl.DataFrame, OBRIEN]:
    """Correlations by O'Brien's rules. A lineup's or sort's score follows the answer, even a guess."""
    from ...analysis.correlation import correlate

    scope, value = Scope(snapshot, study, task, subset, group_by), value_of(measure)
    whole = {"accuracy": "whole.bcubed_precision", "same_rate": "NULL", "similarity": "NULL"}.get(
        measure, value
    )
    one_answer = ", ".join(literal(each.name) for each in (SAME_DIFFERENT, LINEUP, ODD_ONE_OUT))
    columns = (
        f"d.response_id, d.{'response_id' if per_response else 'trial_id'} AS trial, m.score, "
        f"if(d.task = {literal(SORT.name)}, {whole}, {value}) AS value, "
        f"if(d.task = {literal(SORT.name)}, '', coalesce(d.truth, '')) AS truth"
    )

    def parts() -> Iterable[Part]:
        for name in predictors(scope, system):
            rows = scope.clustered(
                columns, _OBRIEN_SCORES.format(system=literal(name), one_answer=one_answer), whole_sorts=True
            )
            once = rows.sort("value", nulls_last=True).unique(pl.exclude("value"), keep="first")
            yield from with_truth_subsets(scope.split(once, system=name, measure=measure, method="pearson"))

    return scope.tabulate(OBRIEN, (system, measure, per_response), parts, lambda part: correlate(part.rows))
