"""Responses that give a trial's stimuli, but more or fewer labels than other responses gave them.

Nothing then says that both files mean one trial: a file without a condition may be of another condition.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ....store import schema
from ....store.errors import UserError, locate
from ....store.reader import Reader
from ...readers.columns import TRIAL_ATTRIBUTE
from ..files import had_before, stated_by_responses_alone
from .items import name_stimuli
from .labels import OWN_LABELS, STORED, gains, lacks, spelt

_ANSWERER = ["_id", "listener_id", "sitting"]


@dataclass(frozen=True)
class Answers:
    """Who answers each `_row` of trials, in which `_file`. With `merge`, the user says that files overlap."""

    frame: pl.DataFrame
    merge: bool
    found: Sequence[pl.DataFrame]  # the rows that already have their trial's `id`


def without_guesses(
    reader: Reader, candidates: pl.DataFrame, labels: Sequence[str], answers: Answers
) -> pl.DataFrame:
    """Keep the stored trials that rows surely mean. The other rows become trials of their own.

    A row takes the labels that a trials table or design gave. It gives its own to a trial without answers,
    or to one whose answers it is loading again. Raises UserError where neither outcome is safe.
    """
    unlisted = (lacks(name) & (~pl.col("_declared") | _unlisted(reader, candidates, name)) for name in labels)
    candidates = candidates.with_columns(
        _gains=pl.any_horizontal(False, *map(gains, labels)), _borrows=pl.any_horizontal(False, *unlisted)
    )
    doubtful = candidates.filter(pl.col("_gains") | pl.col("_borrows"))
    if doubtful.is_empty():
        return candidates
    stored = reader.read(
        schema.response, ["id", "trial_id", *_ANSWERER[1:]], trial_id=doubtful["_id"].unique()
    )
    loading = (
        answers.frame.join(part.select("_row", _id="id"), on="_row").select(_ANSWERER)
        for part in answers.found
    )
    theirs = pl.concat([stored.rename({"trial_id": "_id"}), *loading], how="diagonal")
    ours = answers.frame.join(doubtful.select("_row", "_id", _labels=pl.struct(labels)), on="_row").unique()
    shared = ours.join(theirs, on=_ANSWERER)
    unsure = (
        shared.clear() if answers.merge or shared.is_empty() else shared.filter(~had_before(reader, shared))
    )
    split = shared.filter(pl.col("_labels").n_unique().over("_id") > 1)
    others = theirs.join(ours, on=_ANSWERER, how="anti")

    def among(frame: pl.DataFrame, name: str) -> pl.Expr:
        return pl.col(name).is_in(frame[name].implode())

    # Rows that differ only in what else they say, such as `truth`, stand or fall together.
    again = among(shared, "_row").any().over("_id", *labels)
    unclaimed = ~pl.col("_borrows") & ~among(theirs, "_id")
    remedies = {
        "They may be the same answers, or those of another condition. If they are the same, add --merge. If "
        "not, give both files that column.": among(unsure, "_row"),
        "Some of its stored answers are not here, or would not all get the same. Load all the files that "
        "have them in one command, each with --instead-of.": again
        & pl.col("_gains")
        & (among(others, "_id") | among(split, "_id")),
        "Other responses state it otherwise, and the trials table not at all. Give that column in the trials "
        "table, with a row for each trial, or in every file of responses.": pl.col("_declared")
        & ~again
        & ~unclaimed,
    }
    for remedy, wrong in remedies.items():
        if (found := doubtful.filter(wrong)).height:
            row = found.row(0, named=True)
            names = [name for name in labels if row[name] != row[STORED + name]]
            raise UserError(
                f"{locate(row)}: the stimuli {name_stimuli(reader, row)} have {spelt(row, names)} here, but "
                f"were answered with {spelt(row, names, STORED)}. {remedy}"
            )
    return candidates.filter(~among(doubtful.filter(~again, ~unclaimed), "_row"))


def _unlisted(reader: Reader, candidates: pl.DataFrame, name: str) -> pl.Expr:
    """Whether a listed trial has this label only from responses."""
    ids = candidates.filter("_declared", lacks(name))["_id"].unique()
    if len(ids) and name in OWN_LABELS:
        ids = stated_by_responses_alone(reader, schema.trial, ids, name)
    elif len(ids):
        attribute = schema.trial_attribute
        rows = reader.read(
            attribute, ["id", "trial_id"], trial_id=ids, name=name.removeprefix(TRIAL_ATTRIBUTE)
        )
        alone = stated_by_responses_alone(reader, attribute, rows["id"], "value")
        ids = rows.filter(pl.col("id").is_in(alone.implode()))["trial_id"]
    return pl.col("_id").is_in(ids.implode())
