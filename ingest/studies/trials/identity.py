"""Recognising a stored trial from its description: task, stimuli and labels."""

from collections.abc import Iterator, Sequence
from typing import Literal

import polars as pl

from ....store import schema
from ....store.errors import UserError, examples, locate
from ....store.reader import Reader
from ..cells import cell
from .items import name_stimuli
from .labels import OWN_LABELS, STORED, gains, labels_of, spelt, with_stored_attributes
from .vagueness import Answers, without_guesses

Kind = Literal["plain", "keyed", "keyless"]


def mark_plain(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `_plain`: the row lacks a label that its own file gives the same stimuli elsewhere.

    There the empty cell is a value of its own, and not merely unstated.
    """
    alike = [name for name in ("_file", "task", "a_id", "b_id", "item_ids") if name in rows.columns]
    unstated = (pl.col(name).is_null() for name in labels_of(rows) if rows[name].has_nulls())
    return rows.with_columns(
        _plain=pl.any_horizontal(False, *(each & ~each.all().over(alike) for each in unstated))
    )


def by_precision(rows: pl.DataFrame) -> Iterator[tuple[Kind, pl.DataFrame]]:
    """Split rows so that those which say most are stored first, and the vaguer can then find them."""
    keyed, plain, labels = pl.col("key").is_not_null(), pl.col("_plain"), labels_of(rows)
    stated = pl.sum_horizontal(0, *(pl.col(name).is_not_null() for name in labels))
    kinds: list[tuple[Kind, pl.Expr]] = [("plain", ~keyed & plain), ("keyed", keyed)]
    for count in range(len(labels), -1, -1):
        kinds.append(("keyless", ~keyed & ~plain & (stated == count)))
    for kind, test in kinds:
        if (part := rows.filter(test)).height:
            yield kind, part.with_columns(id=pl.lit(None, pl.Int64))


def find_by_description(
    reader: Reader,
    study_id: int,
    rows: pl.DataFrame,
    kind: Kind,
    given: Sequence[str],
    protected: pl.Series,
    answers: Answers | None,
) -> pl.DataFrame:
    """Fill `id` where a row describes one stored trial. No `protected` trial gains a key or a label.

    `given` has the labels that the input states. Raises UserError where a row could be any of several trials.
    """
    sought = rows.filter(pl.col("id").is_null(), pl.col("stimuli") != "")
    stored = reader.matching(
        schema.trial,
        sought.select(pl.lit(study_id, pl.Int64).alias("study_id"), "stimuli", "task"),
        ["id", "key", "declared", *OWN_LABELS],
    ).filter(~pl.col("id").is_in(protected.implode()))
    if kind == "keyed":
        stored = stored.filter(pl.col("key").is_null())
    if stored.is_empty():
        return rows

    stored = with_stored_attributes(reader, study_id, stored)
    labels = list(dict.fromkeys([*given, *labels_of(stored)]))
    theirs = (cell(stored, name).alias(STORED + name) for name in labels)
    stored = stored.select("task", "stimuli", *theirs, _id="id", _key="key", _declared="declared")
    sought = sought.with_columns(cell(sought, name).alias(name) for name in labels)
    candidates = _closest(
        sought.join(stored, on=["task", "stimuli"], maintain_order="left"),
        labels,
        given if kind == "plain" else (),
    )
    if (several := candidates.filter(pl.col("_row").is_duplicated())).height:
        raise _ambiguous(reader, several.filter(pl.col("_row") == several["_row"][0]), labels)
    if answers and labels:
        candidates = without_guesses(reader, candidates, labels, answers)
    if kind == "keyed" or given:
        candidates = _one_claim_each(reader, candidates, kind, given)
    rows = rows.join(candidates.select("_row", "_id"), on="_row", how="left", maintain_order="left")
    found = pl.coalesce("id", "_id")
    if kind == "keyed":  # other rows with the same key follow
        found = found.max().over("task", "key", "stimuli")
    return rows.with_columns(id=found).drop("_id")


def _closest(pairs: pl.DataFrame, labels: Sequence[str], exact: Sequence[str]) -> pl.DataFrame:
    """Each row's trials that deny none of its labels and share most. `exact` ones count if empty."""
    agrees = [pl.col(name) == pl.col(STORED + name) for name in labels]
    same = {name: pl.col(name).eq_missing(pl.col(STORED + name)) for name in labels}
    possible = pl.all_horizontal(
        True, *(each.fill_null(True) for each in agrees), *(same[name] for name in exact)
    )
    shared, equal = pl.sum_horizontal(0, *agrees), pl.all_horizontal(True, *same.values())
    keyless = pl.col("_key").is_null()
    closeness = (
        3 * shared + (equal & keyless).cast(pl.Int8) + (equal & (keyless | (shared > 0))).cast(pl.Int8)
    )
    pairs = pairs.filter(possible).with_columns(_closeness=closeness)
    return pairs.filter(pl.col("_closeness") == pl.col("_closeness").max().over("_row"))


def _one_claim_each(
    reader: Reader, candidates: pl.DataFrame, kind: Kind, given: Sequence[str]
) -> pl.DataFrame:
    """A trial takes the first key or labels offered, unless its responses might belong to another."""
    offer = pl.col("key") if kind == "keyed" else pl.struct(given)
    gaining = pl.lit(kind == "keyed") | pl.any_horizontal(False, *map(gains, given))
    candidates = candidates.with_columns(_gaining=gaining)
    if not candidates["_gaining"].any():
        return candidates
    answered = reader.read(
        schema.response, ["trial_id"], trial_id=candidates.filter("_gaining")["_id"].unique()
    )
    disputed = (offer.n_unique().over("_id") > 1) & pl.col("_id").is_in(
        answered["trial_id"].unique().implode()
    )
    if kind == "keyed" and (found := candidates.filter(disputed)).height:
        row = found.row(0, named=True)
        keys = found.filter(pl.col("_id") == row["_id"])["key"].unique(maintain_order=True)
        raise UserError(
            f"{locate(row)}: the trials {examples(keys)} all have the stimuli {name_stimuli(reader, row)}, "
            "and stored responses to those name no trial, so they could belong to any. Undo those responses "
            "and load them with a trial column, or use another study."
        )
    first = offer.eq_missing(offer.first().over("_id"))
    return candidates.filter(~pl.col("_gaining") | (~disputed & first))


def _ambiguous(reader: Reader, candidates: pl.DataFrame, labels: Sequence[str]) -> UserError:
    row = candidates.row(0, named=True)
    differing = [name for name in labels if candidates[STORED + name].n_unique() > 1]
    names = [
        f"trial {each['_key']!r}" if each["_key"] else spelt(each, differing or labels, STORED)
        for each in candidates.sort("_id").head(10).iter_rows(named=True)
    ]
    column = "trial" if candidates["_key"].count() else " and ".join(differing)
    return UserError(
        f"{locate(row)}: the stimuli {name_stimuli(reader, row)} belong to {candidates.height} stored "
        f"trials: {', '.join(names)}. Say which one in a column named {column}."
    )
