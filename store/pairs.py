"""The pairs of utterances for which a study needs a machine score.

The snapshot finds the same pairs in SQL, as `derived.pair_score`, and a test holds the two to one answer.
"""

import polars as pl
import sqlalchemy as sa

from . import schema
from .reader import Reader
from .tasks import TASKS, Task

# A pair whichever way round it is listed.
UNORDERED = (pl.min_horizontal("a_id", "b_id").alias("low"), pl.max_horizontal("a_id", "b_id").alias("high"))


def _among(task: Task, items: pl.DataFrame) -> pl.DataFrame:
    """The pairs among a task's rows of `trial_id`, probe `a_id` and item `b_id`."""
    if task.has_probe:
        return items.drop_nulls("a_id")
    both = items.select("trial_id", a_id="b_id").join(items.select("trial_id", "b_id"), on="trial_id")
    return both.filter(pl.col("a_id") < pl.col("b_id"))


def needed_pairs(reader: Reader, study_id: int) -> pl.DataFrame:
    """Distinct `a_id` and `b_id`: pair trials as listed, and the further pairs among other trials' items."""
    trial, item = schema.trial, schema.trial_item
    mine = trial.c.study_id == study_id
    listed = reader.query(sa.select(trial.c.a_id, trial.c.b_id).where(mine, trial.c.b_id.is_not(None)))
    items = sa.select(item.c.trial_id, trial.c.a_id, item.c.utterance_id.label("b_id")).join_from(
        trial, item, item.c.trial_id == trial.c.id
    )
    implied = pl.concat(
        _among(task, reader.query(items.where(mine, trial.c.task == task.name))).select("a_id", "b_id")
        for task in TASKS.values()
        if task.lists_items
    )
    implied = implied.with_columns(UNORDERED).unique(["low", "high"], keep="first")
    if implied.height:
        implied = implied.join(listed.select(UNORDERED), on=["low", "high"], how="anti")
    return pl.concat([listed.unique(), implied.select("a_id", "b_id")]).sort("a_id", "b_id")
