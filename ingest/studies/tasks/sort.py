"""Sorts: one response for each listener, sitting and trial, with a placement for each recording."""

import logging
from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from ....store import schema
from ....store.errors import PLACE, Contradiction, examples, locate
from ....store.reader import Reader
from ....store.tasks import SORT
from ....store.transaction import Transaction
from ...readers.columns import RESPONSE_ATTRIBUTE, TRIAL_ATTRIBUTE
from ...tally import Tally
from ..cells import any_of, cell, refuse, require_counts
from ..opening import Study
from ..trials.items import name_stimuli, with_items
from ..trials.keys import clash, delete_trials, keyed_trials
from .rules import SECOND_SITTING, Identify, Rules, StimulusColumn

log = logging.getLogger(__name__)

_OF_A_WHOLE_SORT = (
    "condition",
    "item",
    "target",
    "confidence",
    "rt_ms",
    "reason",
    "question",
    "trial_number",
)


def implied(frame: pl.DataFrame, responses: bool) -> pl.Expr:
    could_sort = not responses or "group" in frame.columns
    return any_of(frame, "stimulus") & ~any_of(frame, "response", "rating") & could_sort


def describe(placed: pl.DataFrame, identify: Identify, sorter: Sequence[str]) -> pl.DataFrame:
    """Turn a row per recording into a row per sort."""
    placed = placed.with_columns(
        _utterance=identify(cell(placed, "stimulus")), key=cell(placed, "key"), group=cell(placed, "group")
    )
    utterance = pl.col("_utterance")
    refuse(placed, pl.col("key").is_null(), "trial", "names no sort. Each of its rows needs the trial.")
    refuse(
        placed,
        utterance.is_null() & pl.col("group").is_not_null(),
        "stimulus",
        "names no recording, but has a group.",
    )
    if not sorter:
        refuse(placed, utterance.is_null(), "stimulus", "names no recording. A sort has a row for each.")
    sort = ["_file", *sorter, "key"]
    remedy = "If the listener did the sort twice, tell the two apart in a sitting column." if sorter else ""
    twice = utterance.is_not_null() & ~pl.struct(*sort, "_utterance").is_first_distinct()
    refuse(placed, twice, "stimulus", f"is in the same sort twice. {remedy or 'Remove one.'}")
    # Within one sort, `A` and `a` are one group, and so are `1` and `1.0`.
    label = pl.col("group").str.to_lowercase().str.replace(r"^(\d+)[.,]0+$", "$1")
    placed = placed.with_columns(pl.col("group").first().over(*sort, label))

    values = [
        name
        for name in placed.columns
        if name in _OF_A_WHOLE_SORT or name.startswith((TRIAL_ATTRIBUTE, RESPONSE_ATTRIBUTE))
    ]
    listens = []
    if {"listens", "stimulus_listens"} & set(placed.columns):
        placed = _with_listens(placed, sort)
        values.append("listens")
        listens = [pl.col("stimulus_listens").filter(utterance.is_not_null()).alias("_listens")]
    sorts = placed.group_by(sort, maintain_order=True).agg(
        *(pl.col(name).first(ignore_nulls=True) for name in ("task", PLACE[1], *values)),
        *((pl.col(name).drop_nulls().n_unique() > 1).alias(f"_varies_{name}") for name in values),
        pl.col("^answered_at$").max(),
        *listens,
        item_ids=utterance.drop_nulls(),
        groups=pl.col("group").filter(utterance.is_not_null()),
    )
    if varying := [name for name in values if sorts[f"_varies_{name}"].any()]:
        log.warning(
            f"Ignored {examples(varying, 7)} in sorts: a sort has one value, and these vary by recording."
        )
    return sorts.drop("^_varies_.*$", *varying).with_columns(
        item_ids=pl.when(pl.col("item_ids").list.len() > 0).then("item_ids")
    )


def _with_listens(placed: pl.DataFrame, sort: Sequence[str]) -> pl.DataFrame:
    """Give each recording its `stimulus_listens`, and each sort its `listens` or else their sum.

    A file whose `listens` vary within a sort has them for each recording.
    """
    for name in ("listens", "stimulus_listens"):
        require_counts(placed, name)
    whole, each = pl.col("listens"), pl.col("stimulus_listens")
    placed = placed.with_columns(
        cell(placed, n).cast(pl.Float64).alias(n) for n in ("listens", "stimulus_listens")
    )
    placed = placed.with_columns(_varies=whole.drop_nulls().n_unique().over(sort) > 1)
    varies = pl.col("_varies").any().over("_file")
    placed = placed.with_columns(pl.when(~varies).then(whole), pl.coalesce(each, pl.when(varies).then(whole)))
    total = pl.when(each.count().over(sort) > 0).then(each.sum().over(sort))
    return placed.with_columns(pl.coalesce(whole.max().over(sort), total))


def absorb_partial_sorts(tx: Transaction, study_id: int, rows: pl.DataFrame) -> None:
    """Move to each newly declared sort the responses that placed only some of its recordings."""
    sorts = rows.drop_nulls("key").unique("id")
    stored = keyed_trials(tx, study_id, sorts["key"]).with_columns(pl.col("item_ids").fill_null([]))
    partial = sorts.join(stored, on=["task", "key"], suffix="_stored").filter(
        pl.col("id") != pl.col("id_stored")
    )
    beyond = pl.col("item_ids_stored").list.set_difference("item_ids").list.len() > 0
    if (wrong := partial.filter(beyond)).height:
        raise clash(tx, wrong.row(0, named=True), "Correct the table, or undo the responses.")
    moves = partial.select(
        trial_id="id_stored", to="id", utterance_id=pl.col("item_ids").list.set_difference("item_ids_stored")
    )
    responses = tx.read(schema.response, ["id", "trial_id"], trial_id=moves["trial_id"])
    responses = responses.join(moves, on="trial_id", maintain_order="left")
    tx.update(schema.response, responses.select("id", trial_id="to"))
    unplaced = responses.select("utterance_id", response_id="id").explode("utterance_id")
    tx.insert(schema.placement, unplaced)
    stated = tx.read(schema.trial, ["id", "condition", "item", "target_id", "question"], id=moves["trial_id"])
    attributes = tx.read(schema.trial_attribute, ["trial_id", "name", "value"], trial_id=moves["trial_id"])
    tx.put(
        schema.trial_attribute,
        attributes.with_columns(pl.col("trial_id").replace(moves["trial_id"], moves["to"])),
    )
    tx.put(
        schema.trial, stated.with_columns(pl.col("id").replace(moves["trial_id"], moves["to"])), key=["id"]
    )
    delete_trials(tx, moves["trial_id"])


def read_answers(_: Reader, __: Study, sorts: pl.DataFrame) -> pl.DataFrame:
    return sorts.with_columns(_answered=pl.col("groups").list.drop_nulls().list.len() > 0)


def require_one_sort_each(tx: Transaction, study_id: int, sorts: pl.DataFrame) -> None:
    """Raises Contradiction where a listener has, in one sitting, two sorts of one key with other recordings.

    Replacing deletes the stored one instead.
    """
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
        .where(trial.c.study_id == study_id, trial.c.task == SORT.name)
    )
    stored = stored.join(first.select(*same, "trial_id"), on=same).filter(pl.col("id") != pl.col("trial_id"))
    if stored.is_empty():
        return
    if not tx.replace:
        wrong = first.join(with_items(tx, stored), on=same, suffix="_other")
        raise _two_sorts(
            tx, wrong, "in the store", "If the stored one is wrong or incomplete, add --replace."
        )
    for table in (schema.placement, schema.response_attribute):
        tx.delete(table, tx.read(table, ["id"], response_id=stored["response_id"])["id"])
    tx.delete(response, stored["response_id"])
    implied = stored.filter(~pl.col("declared"))["id"].unique()
    in_use = pl.concat([tx.read(response, ["trial_id"], trial_id=implied)["trial_id"], sorts["trial_id"]])
    delete_trials(tx, implied.filter(~implied.is_in(in_use.implode())))


def store_placements(tx: Transaction, sorts: pl.DataFrame) -> list[Tally]:
    """Store the `groups` of each `response_id`, with the trial's other recordings as unplaced."""
    items = tx.read(schema.trial_item, ["trial_id", "utterance_id"], trial_id=sorts["trial_id"].unique())
    lists = {"utterance_id": "item_ids", "group_label": "groups"}
    if "_listens" in sorts.columns:
        lists["listens"] = "_listens"
    placed = sorts.drop_nulls("item_ids").select("response_id", "_file", **lists).explode(*lists)
    placements = (
        sorts.select("response_id", "trial_id", *PLACE)
        .join(items, on="trial_id", maintain_order="left_right")
        .join(placed, on=["response_id", "_file", "utterance_id"], how="left", maintain_order="left")
    )
    stored = tx.put(
        schema.placement,
        placements,
        exact=["group_label"],
        remedy=f"{SECOND_SITTING} If the stored one is wrong, add --replace.",
        repeat_remedy=f"Correct one of them. {SECOND_SITTING}",
    )
    return [Tally.of("placements", stored)]


def _two_sorts(tx: Transaction, wrong: pl.DataFrame, where: str, remedy: str) -> Contradiction:
    row = wrong.row(0, named=True)
    return Contradiction(
        f"{locate(row)}: listener {row['listener']!r} sorts {name_stimuli(tx, row)} in trial {row['key']!r} "
        f"here, but {name_stimuli(tx, row, '_other')} {where}. {SECOND_SITTING} {remedy}"
    )


RULES = Rules(
    SORT,
    stimuli=(StimulusColumn("stimulus", "speaker"),),
    columns=("stimulus", "speaker", "group", "stimulus_listens"),
    answers=("group",),
    implied=implied,
    describe=describe,
    settle_truth=lambda _, sorts: sorts.with_columns(truth=pl.lit(None, pl.String)),
    read_answers=read_answers,
    shares_keys=True,
    after_declaring=absorb_partial_sorts,
    before_storing=require_one_sort_each,
    store_parts=store_placements,
)
