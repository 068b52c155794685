"""A study's decisions, read once, and the counts and intervals that the sections take from them.

The views with intervals compute every measure, and a report prints few. At millions of responses it is
several times quicker to compute those few here, by `analysis/cluster_robust.py`, which agrees with the views.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import polars as pl
from scipy.special import stdtrit

from ...analysis.cluster_robust import Clusters, Estimate
from ...store.quoting import literal
from ...store.tasks import TASKS, Task
from .. import deadline
from ..snapshot import Snapshot
from .wording import count


@dataclass(frozen=True)
class Decisions:
    """One task's rows of `decisions` that have an answer and are not excluded. `trial` is their point."""

    task: Task
    rows: pl.DataFrame
    speakers: pl.DataFrame  # the `speakers` of each `trial`

    def having(self, *columns: str) -> "Decisions":
        """Those with a value in each of the columns."""
        gaps = [name for name in columns if self.rows[name].has_nulls()]
        return replace(self, rows=self.rows.drop_nulls(gaps)) if gaps else self

    def where(self, test: pl.Expr) -> "Decisions":
        return replace(self, rows=self.rows.filter(test))

    def adding(self, **columns: pl.Expr) -> "Decisions":
        return replace(self, rows=self.rows.with_columns(**columns))

    def whole(self, *by: str) -> "Decisions":
        """A row for each response in each group, for what a sort has only once, such as a confidence."""
        if not self.task.many_decisions:
            return self
        item = pl.when(pl.col("item") == pl.col("trial")).then("trial_id").otherwise("item")
        rows = self.rows.unique(["response_id", *by]).with_columns(item=item, trial="trial_id")
        return replace(self, rows=rows)

    @property
    def responses(self) -> int:
        return self.rows["response_id"].n_unique() if self.task.many_decisions else self.rows.height

    @property
    def counted(self) -> str:
        """How many responses they come from, and how many pairs they are where a response has several."""
        pairs = f" ({count(self.rows.height, 'pair')})" if self.rows.height > self.responses else ""
        return count(self.responses, "response") + pairs

    def clustered(self, *columns: str | pl.Expr) -> pl.DataFrame:
        """The columns, beside those that `Clusters` takes."""
        rows = self.rows.select("listener", "item", "trial", *columns, point="trial")
        return rows.join(self.speakers, on="trial", how="left")

    def means(self, column: str, name: str, *by: str) -> pl.DataFrame:
        """For each group, a column's mean as `name`, with its 95% interval and its counts."""
        rows = self.having(column).clustered("response_id", column, *by)
        records = []
        for group, part in rows.partition_by(*by, as_dict=True).items():
            deadline.check()
            found = _mean(part, column)
            records.append((*group, part["response_id"].n_unique(), part.height, *vars(found).values()))
        schema = rows.select(by).schema | dict.fromkeys(("responses", "decisions"), pl.Int64)
        schema |= dict.fromkeys((name, f"{name}_low", f"{name}_high"), pl.Float64)
        means = pl.DataFrame(records, schema, orient="row").fill_nan(None).sort(by)
        return means.insert_column(0, pl.lit(self.task.name).alias("task"))


def _mean(rows: pl.DataFrame, column: str) -> Estimate:
    clusters, values = Clusters(rows), rows[column].to_numpy()
    if values.dtype == bool:
        return clusters.rate(values)
    mean = float(values.mean())
    se, df = clusters.standard_error((values - mean) / len(values))
    margin = float(stdtrit(df, 0.975)) * se
    return Estimate(mean, mean - margin, mean + margin)


def read(snapshot: Snapshot, study: str) -> dict[str, Decisions]:
    """By the name of each task that has any, with same/different first."""
    own = f"study = {literal(study)}"
    rows = snapshot.frame(
        "SELECT task, listener_id AS listener, item_id AS item, point_id AS trial, trial_id, comparison_id, "
        "response_id, condition, truth, is_target, decision, said_same, correct, chance, confidence, rating, "
        f"similarity FROM decisions WHERE {own} AND answered"
    )
    speakers = snapshot.frame(
        "SELECT point_id AS trial, speakers FROM derived.point_speakers WHERE point_id IN "
        f"(SELECT unnest([point_id, trial_id]) FROM derived.comparison WHERE {own})"
    )
    tasks = rows["task"].unique()
    parts = rows.partition_by("task", as_dict=True) if len(tasks) > 1 else {tuple(tasks): rows}
    return {name: Decisions(task, parts[name,], speakers) for name, task in TASKS.items() if name in tasks}


def per_task(parts: Iterable[Decisions]) -> str:
    """A sentence for each task that has any, as in `Lineup: 576 responses.`"""
    return " ".join(f"{part.task.title}: {part.counted}." for part in parts if part.rows.height)
