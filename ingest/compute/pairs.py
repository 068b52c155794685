"""The pairs of utterances for which a study needs a machine score."""

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.reader import Reader

# A pair whichever way round it is listed.
UNORDERED = (pl.min_horizontal("a_id", "b_id").alias("low"), pl.max_horizontal("a_id", "b_id").alias("high"))


def needed_pairs(reader: Reader, study_id: int) -> pl.DataFrame:
    """Distinct `a_id` and `b_id`: pair trials as listed, each probe with its voices, and pairs within sorts.

    Lineups and sorts add a pair only where it is not already there in either order.
    """
    trial, item = schema.trial, schema.trial_item
    mine = trial.c.study_id == study_id
    listed = reader.query(sa.select(trial.c.a_id, trial.c.b_id).where(mine, trial.c.b_id.is_not(None)))
    items = reader.query(
        sa.select(item.c.trial_id, trial.c.a_id, item.c.utterance_id.label("b_id"))
        .join_from(trial, item, item.c.trial_id == trial.c.id)
        .where(mine, trial.c.task != "same_different")
    )
    sorted_ = items.filter(pl.col("a_id").is_null()).drop("a_id")
    within = sorted_.rename({"b_id": "a_id"}).join(sorted_, on="trial_id")
    implied = (
        pl.concat([items.drop_nulls("a_id"), within.filter(pl.col("a_id") < pl.col("b_id"))])
        .select("a_id", "b_id", *UNORDERED)
        .unique(["low", "high"], keep="first")
    )
    if implied.height:
        implied = implied.join(listed.select(UNORDERED), on=["low", "high"], how="anti")
    return pl.concat([listed.unique(), implied.select("a_id", "b_id")]).sort("a_id", "b_id")
