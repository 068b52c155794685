"""The answers to sorts: one response per listener, sitting and trial, with a placement per recording."""

import polars as pl
import sqlalchemy as sa

from ....store import schema
from ....store.errors import PLACE, Contradiction, locate
from ....store.transaction import Stored, Transaction
from ..trials.items import name_stimuli, with_items
from ..trials.keys import delete_trials

SECOND_SITTING = "If this is a second sitting, load its file with --sitting NAME."


def require_one_sort_each(tx: Transaction, study_id: int, sorts: pl.DataFrame) -> None:
    """Raises Contradiction where a listener has, in one sitting, two sorts of one key with other recordings.

    Replacing deletes the stored one instead.
    """
    if sorts.is_empty():
        return
    same = ["listener_id", "sitting", "key"]
    first = sorts.unique(same, keep="first")
    paired = sorts.join(first, on=same, suffix="_other", maintain_order="left")
    if (wrong := paired.filter(pl.col("trial_id") != pl.col("trial_id_other"))).height:
        raise _two_sorts(
            tx, wrong, f"in {wrong['_file_other'][0]}", "Otherwise load the complete file alone."
        )

    response, trial = schema.response, schema.trial
    stored = tx.query(
        sa.select(
            *(response.c[name] for name in ("listener_id", "sitting")), response.c.id.label("response_id")
        )
        .add_columns(*(trial.c[name] for name in ("id", "task", "key", "a_id", "b_id", "declared")))
        .join_from(response, trial, trial.c.id == response.c.trial_id)
        .where(tx.among(response.c.listener_id, sorts["listener_id"].unique()))
        .where(trial.c.study_id == study_id, trial.c.task == "sort")
    )
    stored = stored.join(first.select(*same, "trial_id"), on=same).filter(pl.col("id") != pl.col("trial_id"))
    if stored.is_empty():
        return
    if not tx.replace:
        wrong = first.join(with_items(tx, stored), on=same, suffix="_other")
        raise _two_sorts(
            tx, wrong, "in the store", "If the stored one is wrong or incomplete, add --replace."
        )
    tx.delete(schema.placement, tx.read(schema.placement, ["id"], response_id=stored["response_id"])["id"])
    tx.delete(response, stored["response_id"])
    implied = stored.filter(~pl.col("declared"))["id"].unique()
    in_use = pl.concat([tx.read(response, ["trial_id"], trial_id=implied)["trial_id"], sorts["trial_id"]])
    delete_trials(tx, implied.filter(~implied.is_in(in_use.implode())))


def store_placements(tx: Transaction, sorts: pl.DataFrame) -> Stored:
    """Store the `groups` of each `response_id`, with the trial's other recordings as unplaced."""
    items = tx.read(schema.trial_item, ["trial_id", "utterance_id"], trial_id=sorts["trial_id"].unique())
    placed = (
        sorts.drop_nulls("item_ids")
        .select("response_id", "_file", utterance_id="item_ids", group_label="groups")
        .explode("utterance_id", "group_label")
    )
    placements = (
        sorts.select("response_id", "trial_id", *PLACE)
        .join(items, on="trial_id", maintain_order="left_right")
        .join(placed, on=["response_id", "_file", "utterance_id"], how="left", maintain_order="left")
    )
    return tx.put(
        schema.placement,
        placements,
        exact=["group_label"],
        remedy=f"{SECOND_SITTING} If the stored one is wrong, add --replace.",
        repeat_remedy=f"Correct one of them. {SECOND_SITTING}",
    )


def _two_sorts(tx: Transaction, wrong: pl.DataFrame, where: str, remedy: str) -> Contradiction:
    row = wrong.row(0, named=True)
    return Contradiction(
        f"{locate(row)}: listener {row['listener']!r} sorts {name_stimuli(tx, row)} in trial {row['key']!r} "
        f"here, but {name_stimuli(tx, row, '_other')} {where}. {SECOND_SITTING} {remedy}"
    )
