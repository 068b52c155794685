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
_RUNNING_ORDER = (
    "If the column holds each listener's running order, call it trial_number: `trial` names a trial."
)


def keyed_trials(reader: Reader, study_id: int, keys: pl.Series) -> pl.DataFrame:
    """The study's trials with any of these keys, and their `item_ids`."""
    columns = ["id", "task", "key", "stimuli", "a_id", "b_id", "lineup_size", "declared"]
    return with_items(reader, reader.read(schema.trial, columns, study_id=study_id, key=keys.unique()))


def find_by_key(
    tx: Transaction, study_id: int, rows: pl.DataFrame, declared: bool, shares_keys: pl.Expr
) -> tuple[pl.DataFrame, pl.Series]:
    """Fill `id` and the stimuli of rows whose key is stored. Also returns the trials that gained stimuli.

    Raises Contradiction where one key has different stimuli, unless its task `shares_keys`.
    """
    reusable = shares_keys & pl.lit(not declared)
    rows = pl.concat([_share_stimuli(tx, rows.filter(~reusable)), rows.filter(reusable)])
    stored = keyed_trials(tx, study_id, rows["key"])
    rows = rows.drop("id").join(
        stored.filter(~shares_keys | pl.col("declared")).drop("declared"),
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
    _replace_stimuli(tx, altered, declared, shares_keys)

    shared = stored.filter(shares_keys).select("task", "key", "stimuli", _id="id")
    rows = rows.join(shared, on=["task", "key", "stimuli"], how="left", maintain_order="left")
    return rows.with_columns(id=pl.coalesce("id", "_id")).drop("^.*_stored$", "_id"), altered["id"]


def delete_trials(tx: Transaction, ids: pl.Series) -> None:
    """Delete trials that have no responses."""
    tx.delete(schema.trial_attribute, tx.read(schema.trial_attribute, ["id"], trial_id=ids)["id"])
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


def _replace_stimuli(tx: Transaction, altered: pl.DataFrame, declared: bool, shares_keys: pl.Expr) -> None:
    clashes = altered.filter(pl.col("stimuli_stored") != "")
    if clashes.height and not declared:  # even when replacing, since other listeners heard the stored ones
        remedy = f"Correct the row or, with `ingest trials --replace`, the trial. {_RUNNING_ORDER}"
        raise clash(tx, clashes.row(0, named=True), remedy)
    shared = clashes.filter(shares_keys)
    if tx.read(schema.response, ["id"], trial_id=shared["id"]).height:
        raise clash(tx, shared.row(0, named=True), "Correct it, or give this trial a key of its own.")
    if clashes.height and not tx.replace:
        raise clash(tx, clashes.row(0, named=True), REMEDY)
    tx.delete(schema.trial_item, tx.read(schema.trial_item, ["id"], trial_id=clashes["id"])["id"])
    # What was stated about the old stimuli says nothing about the new.
    tx.update(schema.trial, clashes.select("id", truth=None, target_position=None, suspect_position=None))
    tx.update(schema.trial, altered.select("id", "stimuli", "a_id", "b_id"))
    store_items(tx, altered)


def clash(reader: Reader, row: Mapping[str, Any], remedy: str) -> Contradiction:
    return Contradiction(
        f"{locate(row)}: trial {row['key']!r} has the stimuli {name_stimuli(reader, row)} here, but is "
        f"stored with {name_stimuli(reader, row, '_stored')}. {remedy}"
    )
