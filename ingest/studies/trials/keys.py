"""Recognising a stored trial by its key, and holding each key to one set of stimuli."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ....store import schema
from ....store.errors import Contradiction, locate
from ....store.reader import Reader
from ....store.transaction import REMEDY, Transaction
from .items import name_stimuli, store_items, with_items

_STIMULI = ("stimuli", "a_id", "b_id", "item_ids")
_RUNNING_ORDER = "If the column holds only each listener's running order, rename it: `trial` names a trial."


def keyed_trials(reader: Reader, study_id: int, keys: pl.Series) -> pl.DataFrame:
    """The study's trials with any of these keys, and their `item_ids`."""
    columns = ["id", "task", "key", "stimuli", "a_id", "b_id", "lineup_size", "declared"]
    return with_items(reader, reader.read(schema.trial, columns, study_id=study_id, key=keys.unique()))


def find_by_key(
    tx: Transaction, study_id: int, rows: pl.DataFrame, declared: bool
) -> tuple[pl.DataFrame, pl.Series]:
    """Fill `id` and the stimuli of rows whose key is stored. Also returns the trials that gained stimuli.

    Raises Contradiction where one key has different stimuli.
    """
    is_sort = pl.col("task") == "sort"
    reusable = is_sort & pl.lit(not declared)
    rows = pl.concat([_share_stimuli(tx, rows.filter(~reusable)), rows.filter(reusable)])
    stored = keyed_trials(tx, study_id, rows["key"])
    rows = rows.drop("id").join(
        stored.filter(~is_sort | pl.col("declared")).drop("declared"),
        on=["task", "key"],
        how="left",
        suffix="_stored",
        maintain_order="left",
    )
    within = reusable & (pl.col("item_ids").list.set_difference("item_ids_stored").list.len() == 0)
    inherits = pl.col("id").is_not_null() & ((pl.col("stimuli") == "") | within.fill_null(False))
    rows = rows.with_columns(
        *(pl.when(inherits).then(f"{name}_stored").otherwise(name).alias(name) for name in _STIMULI),
        lineup_size=pl.coalesce("lineup_size", "lineup_size_stored"),
    )
    altered = rows.filter(pl.col("stimuli") != pl.col("stimuli_stored"))
    altered = altered.unique("id", keep="first", maintain_order=True)
    _replace_stimuli(tx, altered, declared)

    sorts = stored.filter(is_sort).select("task", "key", "stimuli", _id="id")
    rows = rows.join(sorts, on=["task", "key", "stimuli"], how="left", maintain_order="left")
    return rows.with_columns(id=pl.coalesce("id", "_id")).drop("^.*_stored$", "_id"), altered["id"]


def absorb_partial_sorts(tx: Transaction, study_id: int, rows: pl.DataFrame) -> None:
    """Move to each newly declared sort the responses that placed only some of its recordings."""
    sorts = rows.filter(pl.col("task") == "sort").drop_nulls("key").unique("id")
    if sorts.is_empty():
        return
    stored = keyed_trials(tx, study_id, sorts["key"]).with_columns(pl.col("item_ids").fill_null([]))
    partial = sorts.join(stored, on=["task", "key"], suffix="_stored").filter(
        pl.col("id") != pl.col("id_stored")
    )
    beyond = pl.col("item_ids_stored").list.set_difference("item_ids").list.len() > 0
    if (wrong := partial.filter(beyond)).height:
        raise _clash(tx, wrong.row(0, named=True), "Correct the table, or undo the responses.")
    moves = partial.select(
        trial_id="id_stored", to="id", utterance_id=pl.col("item_ids").list.set_difference("item_ids_stored")
    )
    responses = tx.read(schema.response, ["id", "trial_id"], trial_id=moves["trial_id"])
    responses = responses.join(moves, on="trial_id", maintain_order="left")
    tx.update(schema.response, responses.select("id", trial_id="to"))
    unplaced = responses.select("utterance_id", response_id="id").explode("utterance_id")
    tx.insert(schema.placement, unplaced)
    stated = tx.read(schema.trial, ["id", "condition", "item", "target_id"], id=moves["trial_id"])
    tx.put(
        schema.trial, stated.with_columns(pl.col("id").replace(moves["trial_id"], moves["to"])), key=["id"]
    )
    delete_trials(tx, moves["trial_id"])


def delete_trials(tx: Transaction, ids: pl.Series) -> None:
    """Delete trials that have no responses."""
    for table in (schema.trial_item, schema.trial_attribute):
        tx.delete(table, tx.read(table, ["id"], trial_id=ids)["id"])
    tx.delete(schema.trial, ids)


def _share_stimuli(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    """Give every row the stimuli that its key has elsewhere in the input."""
    if rows.n_unique(["task", "key"]) == rows.height:
        return rows
    described = rows.filter(pl.col("stimuli") != "").unique(["task", "key"], keep="first")
    paired = rows.join(described, on=["task", "key"], how="left", suffix="_first", maintain_order="left")
    if (wrong := paired.filter(pl.col("stimuli") != "", pl.col("stimuli") != pl.col("stimuli_first"))).height:
        row = wrong.row(0, named=True)
        first = locate({"_file": row.get("_file_first"), "_line": row.get("_line_first")})
        raise Contradiction(
            f"{locate(row)}: trial {row['key']!r} has the stimuli {name_stimuli(reader, row)}, but {first} "
            f"gives it {name_stimuli(reader, row, '_first')}. Correct one of them. {_RUNNING_ORDER}"
        )
    shared = (pl.coalesce(f"{name}_first", name).alias(name) for name in _STIMULI)
    size = pl.coalesce("lineup_size", pl.col("lineup_size").max().over("task", "key"))
    return paired.with_columns(*shared, lineup_size=size).select(rows.columns)


def _replace_stimuli(tx: Transaction, altered: pl.DataFrame, declared: bool) -> None:
    clashes = altered.filter(pl.col("stimuli_stored") != "")
    if clashes.height and not declared:  # even when replacing, since other listeners heard the stored ones
        remedy = f"Correct the row or, with `ingest trials --replace`, the trial. {_RUNNING_ORDER}"
        raise _clash(tx, clashes.row(0, named=True), remedy)
    sorts = clashes.filter(task="sort")
    if tx.read(schema.response, ["id"], trial_id=sorts["id"]).height:
        raise _clash(tx, sorts.row(0, named=True), "Correct it, or give this sort a key of its own.")
    if clashes.height and not tx.replace:
        raise _clash(tx, clashes.row(0, named=True), REMEDY)
    tx.delete(schema.trial_item, tx.read(schema.trial_item, ["id"], trial_id=clashes["id"])["id"])
    # What was stated about the old stimuli says nothing about the new.
    tx.update(schema.trial, clashes.select("id", truth=None, target_position=None))
    tx.update(schema.trial, altered.select("id", "stimuli", "a_id", "b_id"))
    store_items(tx, altered)


def _clash(reader: Reader, row: Mapping[str, Any], remedy: str) -> Contradiction:
    return Contradiction(
        f"{locate(row)}: trial {row['key']!r} has the stimuli {name_stimuli(reader, row)} here, but is "
        f"stored with {name_stimuli(reader, row, '_stored')}. {remedy}"
    )
