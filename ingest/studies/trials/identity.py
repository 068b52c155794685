"""Recognising a stored trial from its description: task, stimuli and stated condition."""

import logging
from collections.abc import Iterator
from typing import Literal

import polars as pl

from ....store import schema
from ....store.errors import UserError, examples, locate
from ....store.reader import Reader
from .items import name_stimuli

log = logging.getLogger(__name__)

Kind = Literal["plain", "keyed", "conditioned", "bare"]


def mark_plain(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `_plain`: the row has no condition, though its own table gives the same stimuli one elsewhere.

    There the empty cell is a condition of its own, and not merely unstated.
    """
    if "condition" not in rows.columns or not rows["condition"].has_nulls():
        return rows.with_columns(_plain=False)
    alike = [name for name in ("_file", "task", "a_id", "b_id", "item_ids") if name in rows.columns]
    unstated = pl.col("condition").is_null()
    return rows.with_columns(_plain=unstated & ~unstated.all().over(alike))


def by_precision(rows: pl.DataFrame) -> Iterator[tuple[Kind, pl.DataFrame]]:
    """Split rows so that those which say most are stored first, and the vaguer can then find them."""
    keyed, plain, conditioned = (
        pl.col("key").is_not_null(),
        pl.col("_plain"),
        pl.col("condition").is_not_null(),
    )
    kinds: dict[Kind, pl.Expr] = {
        "plain": ~keyed & plain,
        "keyed": keyed,
        "conditioned": ~keyed & conditioned,
        "bare": ~keyed & ~conditioned & ~plain,
    }
    for kind, test in kinds.items():
        if (part := rows.filter(test)).height:
            yield kind, part.with_columns(id=pl.lit(None, pl.Int64))


def find_by_description(
    reader: Reader, study_id: int, rows: pl.DataFrame, kind: Kind, protected: pl.Series
) -> pl.DataFrame:
    """Fill `id` where a row describes one stored trial. No `protected` trial gains a key or a condition.

    Raises UserError where it could be any of several.
    """
    sought = rows.filter(pl.col("id").is_null(), pl.col("stimuli") != "")
    stored = reader.matching(
        schema.trial,
        sought.select(pl.lit(study_id, pl.Int64).alias("study_id"), "stimuli", "task"),
        ["id", "key", "condition"],
    ).filter(~pl.col("id").is_in(protected.implode()))
    if kind == "keyed":
        stored = stored.filter(pl.col("key").is_null())
    if stored.is_empty():
        return rows

    stored = stored.select("task", "stimuli", _id="id", _key="key", _condition="condition")
    equal = pl.col("condition").eq_missing(pl.col("_condition"))
    compatible = equal if kind == "plain" else (pl.col("condition") == pl.col("_condition")).fill_null(True)
    exact = equal & pl.col("_key").is_null()
    closeness = exact.cast(pl.Int8) + (equal & (exact | pl.col("condition").is_not_null())).cast(pl.Int8)
    candidates = (
        sought.join(stored, on=["task", "stimuli"], maintain_order="left")
        .filter(compatible)
        .filter(closeness == closeness.max().over("_row"))
    )
    if (several := candidates.filter(pl.col("_row").is_duplicated())).height:
        raise _ambiguous(reader, several.filter(pl.col("_row") == several["_row"][0]))
    if kind in ("keyed", "conditioned"):
        candidates = _one_claim_each(reader, candidates, "key" if kind == "keyed" else "condition")
    rows = rows.join(candidates.select("_row", "_id"), on="_row", how="left", maintain_order="left")
    found = pl.coalesce("id", "_id")
    if kind == "keyed":  # other rows with the same key follow
        found = found.max().over("task", "key", "stimuli")
    return rows.with_columns(id=found).drop("_id")


def _one_claim_each(reader: Reader, candidates: pl.DataFrame, name: str) -> pl.DataFrame:
    """A trial takes the first key or condition offered, unless its responses might belong to another."""
    gaining = candidates.filter(pl.col(f"_{name}").is_null())
    if gaining.is_empty():
        return candidates
    answered = reader.read(schema.response, ["trial_id"], trial_id=gaining["_id"].unique())["trial_id"]
    is_answered = pl.col("_id").is_in(answered.unique().implode())
    disputed = (pl.col(name).n_unique().over("_id") > 1) & is_answered
    if name == "key" and (found := candidates.filter(disputed)).height:
        row = found.row(0, named=True)
        keys = found.filter(pl.col("_id") == row["_id"])["key"].unique(maintain_order=True)
        raise UserError(
            f"{locate(row)}: the trials {examples(keys)} all have the stimuli {name_stimuli(reader, row)}, "
            "and stored responses to those name no trial, so they could belong to any. Undo those responses "
            "and load them with a trial column, or use another study."
        )
    if name == "condition" and (count := gaining.filter(is_answered & ~disputed)["_id"].n_unique()):
        log.warning(
            f"{count:,} trials that had responses and no condition now have one. If those responses were "
            "given under another condition, undo both loads and state the condition in each."
        )
    return candidates.filter(~disputed, pl.col(name) == pl.col(name).first().over("_id"))


def _ambiguous(reader: Reader, candidates: pl.DataFrame) -> UserError:
    row = candidates.row(0, named=True)
    names = [
        f"trial {key!r}" if key else f"condition {condition!r}"
        for key, condition in candidates.sort("_id").select("_key", "_condition").head(10).iter_rows()
    ]
    column = "trial" if candidates["_key"].count() else "condition"
    return UserError(
        f"{locate(row)}: the stimuli {name_stimuli(reader, row)} belong to {candidates.height} stored "
        f"trials: {', '.join(names)}. Say which one in a column named {column}."
    )
