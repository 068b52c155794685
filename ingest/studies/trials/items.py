"""A trial's stimuli: as the one text that identifies them, as stored items, and in the user's names."""

import hashlib
from collections.abc import Mapping
from typing import Any

import polars as pl

from ....store import schema
from ....store.errors import examples
from ....store.reader import Reader
from ....store.tasks import TASKS
from ....store.transaction import Transaction

LONGEST_SPELLING = 200  # well within what a PostgreSQL index takes


def spell(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `stimuli`: the utterance ids in order, or sorted in an unordered task. It is empty if unknown."""
    parts = [pl.col("a_id"), pl.col("b_id")]
    if rows["item_ids"].count():
        items = pl.col("item_ids")
        unordered = [task.name for task in TASKS.values() if not task.ordered]
        items = pl.when(pl.col("task").is_in(unordered)).then(items.list.sort()).otherwise(items)
        parts.append(items.cast(pl.List(pl.String)).list.join(" "))
    spelt = rows.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()
    long = spelt.filter(spelt.str.len_bytes() > LONGEST_SPELLING).unique()
    if len(long):
        spelt = spelt.replace(long, [hashlib.sha256(text.encode()).hexdigest() for text in long])
    return rows.with_columns(stimuli=spelt)


def store_items(tx: Transaction, trials: pl.DataFrame) -> None:
    """Store the `item_ids` of trials that have no items yet."""
    items = trials.drop_nulls("item_ids").select(
        trial_id="id", utterance_id="item_ids", position=pl.int_ranges(1, pl.col("item_ids").list.len() + 1)
    )
    tx.insert(schema.trial_item, items.explode("utterance_id", "position"))


def with_items(reader: Reader, trials: pl.DataFrame) -> pl.DataFrame:
    """Add `item_ids` to stored trials."""
    ids = trials.filter(pl.col("task").is_in([task.name for task in TASKS.values() if task.lists_items]))[
        "id"
    ]
    items = reader.read(schema.trial_item, ["trial_id", "position", "utterance_id"], trial_id=ids)
    lists = items.group_by(id="trial_id").agg(item_ids=pl.col("utterance_id").sort_by("position"))
    return trials.join(lists, on="id", how="left", maintain_order="left")


def speaker_of(reader: Reader, utterance_ids: pl.Series) -> pl.Series:
    """Each utterance's speaker id, or null where either is unknown."""
    known = reader.read(schema.utterance, ["id", "speaker_id"], id=utterance_ids.drop_nulls().unique())
    return utterance_ids.replace_strict(known["id"], known["speaker_id"], default=None, return_dtype=pl.Int64)


def name_stimuli(reader: Reader, trial: Mapping[str, Any], suffix: str = "") -> str:
    """The keys of a row's `a_id`, `b_id` and `item_ids`, for a message."""
    ids = [trial[f"a_id{suffix}"], trial[f"b_id{suffix}"], *(trial[f"item_ids{suffix}"] or ())]
    ids = [each for each in ids if each is not None]
    keys = dict(reader.read(schema.utterance, ["id", "key"], id=ids).iter_rows())
    return examples((keys[each] for each in ids), 24)
