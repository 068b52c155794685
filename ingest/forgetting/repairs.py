"""Mending what stays when a speaker goes: the sorts that they were in, and the cohorts."""

import io

import numpy as np
import polars as pl

from ...store import schema
from ...store.transaction import Transaction
from ...store.upkeep.removal import Removal
from ..compute.trained import load_trained
from ..studies.trials.items import spell, with_items
from .rows import UNORDERED, Doomed


def drop_from_cohorts(transaction: Transaction, speaker_ids: pl.Series) -> None:
    """Remove the speakers' mean vectors. A cohort has one for each training speaker, in the order of ids."""
    trained, heard = schema.trained, schema.training_speaker
    containing = transaction.read(heard, ["trained_id"], speaker_id=speaker_ids)["trained_id"]
    for name in transaction.read(trained, ["name"], id=containing, kind="cohort")["name"]:
        row, arrays = load_trained(transaction, "cohort", name)
        members = transaction.read(heard, ["speaker_id"], trained_id=row["id"])["speaker_id"].sort()
        archive = io.BytesIO()
        np.savez(archive, means=arrays["means"][~members.is_in(speaker_ids.implode()).to_numpy()])
        transaction.overwrite(trained, pl.DataFrame({"id": [row["id"]], "parameters": [archive.getvalue()]}))


def mend_sorts(removal: Removal, sort_ids: pl.Series) -> None:
    """Identify each sort by the recordings that it has left, as a later ingest of the same file will.

    Sorts that differed only in the speaker's recordings become one, and an empty one goes.
    """
    transaction, trial, response = removal.transaction, schema.trial, schema.response
    shortened = transaction.read(trial, ["study_id"], id=sort_ids)["study_id"].unique()
    if shortened.is_empty():
        return
    sorts = with_items(transaction, transaction.read(trial, study_id=shortened, task=UNORDERED))
    emptied = sorts.filter(pl.col("id").is_in(sort_ids.implode()), pl.col("item_ids").is_null())["id"]
    sorts = spell(sorts.drop_nulls("item_ids").rename({"stimuli": "before"}))
    identity = ["study_id", "key", "stimuli", pl.when(pl.col("key").is_null()).then("condition")]
    sorts = sorts.with_columns(survivor=pl.col("id").first().over(identity))
    merged = sorts.filter(pl.col("id") != pl.col("survivor"))
    answers = transaction.read(response, ["id", "trial_id"], trial_id=merged["id"])
    moved = answers.join(merged.select("survivor", trial_id="id"), on="trial_id")
    transaction.overwrite(response, moved.select("id", trial_id="survivor"))
    spare = Doomed(transaction)
    spare.add(trial, pl.concat([merged["id"], emptied]))
    removal.delete({schema.change: spare.change_ids(), **spare.ids})
    respelt = spare.spares(trial, sorts).filter(pl.col("stimuli") != pl.col("before"))
    transaction.overwrite(trial, respelt.select("id", "stimuli"))
