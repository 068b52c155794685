"""The rows of a stored design, and of a pilot, as `analysis/power.py` takes them."""

from collections.abc import Sequence

import polars as pl

from ...store import filters
from ...store.errors import UserError, examples
from ...store.quoting import literal
from ...store.snapshot import fields, selects
from ...store.tasks import TASKS
from ..questions import listed
from .scope import Scope, value_of

MOST_DECISIONS = 100_000
_OF_DESIGN = ("trial", "speaker")

# `derived.point_speakers` has only the trials that were answered, and a design's are not answered yet.
_DESIGN = """
SELECT
    d.task, d.item_id AS item, d.point_id AS trial, d.comparison_id AS decision,
    d.is_target IS NOT NULL AND d.question = 'identity' AS has_right_answer,
    CAST(d.group_0 AS VARCHAR) AS list, CAST({group} AS VARCHAR) AS name,
    list_concat([coalesce(d.speaker_a_id, d.target_id), d.speaker_b_id], voices.speakers) AS speakers
FROM ({comparisons}) AS d
LEFT JOIN (
    SELECT i.trial_id, list(u.speaker_id ORDER BY i.position) AS speakers
    FROM raw.trial_item AS i JOIN raw.utterance AS u ON u.id = i.utterance_id
    GROUP BY i.trial_id
) AS voices ON voices.trial_id = d.comparison_id
LIMIT {most}
"""


def is_of_listeners(by: str) -> bool:
    """Whether the groups are of listeners. Raises UserError for a field that a design cannot know."""
    if by.startswith("listener."):
        return True
    if fields.field(by).owner in _OF_DESIGN:
        return False
    raise UserError(
        f"A design does not say what {by!r} will be. Compare by a field of trials or speakers, such as "
        "condition or speaker.sex, or by listener.group."
    )


def planned(scope: Scope, by: str, measure: str) -> tuple[str, list[str], pl.DataFrame]:
    """The task, the two groups' names, and the rows. Raises UserError unless the design can compare two."""
    rows = _comparisons(scope, None if is_of_listeners(by) else by)
    task = _only_task(scope, rows, measure)
    if measure == "accuracy" and (rows := rows.filter("has_right_answer")).is_empty():
        raise UserError("These trials have no right answer. Choose another measure, such as rating.")
    if is_of_listeners(by):
        rows = rows.drop("name").join(pl.DataFrame({"name": ["first", "second"]}), how="cross")
    lists = rows.select(listener=pl.col("list").drop_nulls().unique())
    rows = rows.drop_nulls("name")
    names = rows["name"].unique().sort().to_list()
    if len(names) != 2:
        remedy = f"Choose two, with a subset such as {f'{by}=' + '|'.join(names[:2])!r}."
        raise UserError(
            f"Power is for comparing two groups, and by {by} these trials have {examples(names) or 'none'}. "
            + (remedy if len(names) > 2 else "Compare by another field, such as truth or speaker.sex.")
        )
    if rows.group_by("name").agg(pl.n_unique("item"))["item"].min() == 1:
        raise UserError("A group has only one item, which says nothing of other voices. Add more to it.")

    in_all, in_one = rows.filter(pl.col("list").is_null()), rows.drop_nulls("list")
    if in_all.height * max(lists.height, 1) + in_one.height > MOST_DECISIONS:
        raise _too_large()
    if lists.height:
        in_all = in_all.drop("list").join(lists.select(list="listener"), how="cross")
    rows = pl.concat([in_one, in_all], how="diagonal").with_columns(group=pl.col("name") == names[1])
    kind = pl.struct("list", "group") if is_of_listeners(by) else pl.col("list").fill_null("")
    rows = rows.select("item", "trial", "decision", "speakers", "group", listener=kind.rank("dense"))
    return task, names, rows.cast({"group": pl.Int64}).sort("listener", "decision", "group")


def _comparisons(scope: Scope, by: str | None) -> pl.DataFrame:
    groups = ["trial.list", *([by] if by else [])]
    scope.decisions(groups[1:])  # which refuses an unknown attribute
    asked = [filters.parse(text) for text in listed(scope.subset)]
    keys = f"study = {literal(scope.study)}" + (f" AND task = {literal(scope.task)}" if scope.task else "")
    comparisons = selects.decisions(
        [condition for condition in asked if fields.field(condition.field).owner in _OF_DESIGN],
        groups,
        source=f"(SELECT * FROM derived.comparison WHERE {keys} AND NOT catch)",
    )
    group = "d.group_1" if by else "NULL"
    rows = scope.snapshot.frame(_DESIGN.format(comparisons=comparisons, group=group, most=MOST_DECISIONS + 1))
    if rows.height > MOST_DECISIONS:
        raise _too_large()
    return rows.with_columns(pl.col("speakers").list.drop_nulls().list.unique(maintain_order=True))


def _too_large() -> UserError:
    return UserError(f"Power takes a design of at most {MOST_DECISIONS:,} decisions. Use a subset.")


def _only_task(scope: Scope, rows: pl.DataFrame, measure: str) -> str:
    tasks = rows["task"].unique().sort().to_list()
    if not tasks:
        raise UserError(f"Study {scope.study!r} has no such trials. Make some with `earwitness design`.")
    if len(tasks) > 1:
        raise UserError(f"Study {scope.study!r} has the tasks {examples(tasks)}. Name one as the task.")
    if TASKS[tasks[0]].many_decisions and measure not in ("accuracy", "same_rate"):
        raise UserError(f"In a {tasks[0]}, power is for the measures accuracy and same_rate. Choose one.")
    return tasks[0]


def _has_attribute(scope: Scope, by: str) -> bool:
    return not scope.snapshot.frame(f"{fields.field(by).stored} LIMIT 1").is_empty()


def piloted(scope: Scope, by: str, measure: str, names: Sequence[str]) -> tuple[list[str], pl.DataFrame]:
    """The pilot's groups and rows. Without the planned groups, or just two others, it is one group."""
    columns = f"{value_of(measure)} AS value, d.point_id AS trial, d.response_id, d.comparison_id"
    if is_of_listeners(by) and not _has_attribute(scope, by):
        rows = scope.clustered(f"{columns}, NULL::VARCHAR AS field_0")
    else:
        rows = scope.clustered(columns, fields=[by])
    rows = rows.remove("excluded").drop_nulls("value")
    if rows.is_empty():
        raise UserError(
            f"The pilot {scope.study!r} has no {scope.task} responses with a value of {measure}"
            f"{' in this subset' if scope.subset else ''}. Use another pilot, or state the effects."
        )
    found = rows["field_0"].drop_nulls().unique().sort().to_list()
    found = list(names) if set(names) <= set(found) else found if len(found) == 2 else []
    rows = rows.filter(pl.col("field_0").is_in(found)) if found else rows
    group = pl.col("field_0") == found[1] if found else pl.lit(False)
    rows = rows.sort("listener", "response_id", "comparison_id", "field_0").with_columns(
        group=group.cast(pl.Int64), decision=pl.struct("response_id", "comparison_id").rank("dense")
    )
    # Of a large pilot, every nth listener or every nth item is enough, whichever there are more of.
    step = -(-rows.height // MOST_DECISIONS)
    thinned = max("listener", "item", key=lambda name: rows[name].n_unique())
    return found, rows.filter((pl.col(thinned).rank("dense").over("group") - 1) % step == 0)
