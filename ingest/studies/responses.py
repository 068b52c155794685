"""Checking and storing what listeners answered."""

import logging

import polars as pl

from ...store import schema
from ...store.errors import PLACE
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..readers.columns import LISTENER_ATTRIBUTE
from ..readers.standard import Rows
from .listeners import store_listeners
from .opening import WITHDRAWN, Ingested, StudyOptions, Tally, open_study, preview, refuse, require_rows
from .scales import Scale, check_stored_values, check_values
from .tasks.sort import SECOND_SITTING, require_one_sort_each, store_placements
from .trials.describing import SHOWN, describe_trials
from .trials.storing import store_trials

log = logging.getLogger(__name__)

NO_ANSWER = "no answer"

_IDENTITY = ("listener_id", "trial_id", "sitting")
# An empty cell in these says that there was no such answer, so a later one is no mere addition.
_ANSWER = ("answer", "choice", "rating", "reason")
_MEASURES = ("confidence", "rt_ms", "listens")


def ingest_responses(
    tx: Transaction,
    rows: Rows,
    options: StudyOptions,
    *,
    sitting: str | None = None,
    confidence_scale: Scale | None = None,
    rating_scale: Scale | None = None,
) -> Ingested:
    """Store a responses table with its listeners and trials.

    Raises UserError for a row that is malformed, and Contradiction for one that disagrees with another.
    """
    frame = require_rows(rows)
    if "task" in frame.columns and "group" not in frame.columns:
        frame = frame.filter(pl.col("task").ne_missing("sort"))
    ungrouped = rows.frame.height - frame.height
    study = open_study(
        tx,
        options,
        confidence=confidence_scale or rows.confidence_scale,
        rating=rating_scale or rows.rating_scale,
    )
    attributes = {
        name: name.removeprefix(LISTENER_ATTRIBUTE)
        for name in frame.columns
        if name.startswith(LISTENER_ATTRIBUTE)
    }
    listeners = store_listeners(tx, study, frame, attributes)
    named = pl.concat_str(
        pl.lit(sitting or None, pl.String), pl.col("^sitting$"), separator="/", ignore_nulls=True
    )
    frame = listeners.frame.with_columns(sitting=named)
    check_values(tx, study, frame, "confidence")
    check_values(tx, study, frame, "rating")
    _check_measures(frame)

    described = describe_trials(tx, study, frame, sorter=("listener", "listener_id", "sitting"))
    trials = store_trials(tx, study.id, described.frame, declared=False)
    frame = _with_answers(tx, trials.frame)
    sorts = frame.filter(task="sort")
    require_one_sort_each(tx, study.id, sorts)
    values = [name for name in (*_ANSWER, *_MEASURES) if name in frame.columns]
    stored = tx.put(
        schema.response,
        _with_occurrences(frame.select(*_IDENTITY, *values, *PLACE)),
        exact=_ANSWER,
        remedy=f"{SECOND_SITTING} If the stored one is wrong, add --replace.",
        repeat_remedy=f"Correct one of them. {SECOND_SITTING}",
    )
    placements = []
    if sorts.height:
        ids = stored.frame.select(*_IDENTITY, "_file", response_id="id")
        sorts = sorts.join(ids, on=[*_IDENTITY, "_file"], maintain_order="left")
        placements = [Tally.of("placements", store_placements(tx, sorts))]
    check_stored_values(tx, study, "confidence")
    check_stored_values(tx, study, "rating")

    if count := frame["reason"].count():
        log.info(f"Non-answers, which are kept with their reason: {count:,}.")
    left_out = rows.left_out | {
        WITHDRAWN: listeners.withdrew + described.withdrawn,
        "a sort, in a table without the group column": ungrouped,
        "also in another of these files": frame.height - stored.added - stored.updated - stored.unchanged,
    }
    tallies = [
        described.stimuli,
        Tally.of("trials", trials),
        Tally.of("listeners", listeners.stored),
        *listeners.attributes,
        *placements,
        Tally.of("responses", stored, left_out),
    ]
    shown = frame.head().with_columns(
        pl.col("sitting").replace("", None), pl.col("^groups$").list.join(" | ")
    )
    return Ingested(
        tallies, preview(tx, shown, ("listener", "sitting", *SHOWN, "groups", *_ANSWER, *_MEASURES))
    )


def _check_measures(frame: pl.DataFrame) -> None:
    remedy = "Correct it, or write NA if it is missing."
    if "rt_ms" in frame.columns:
        refuse(frame, pl.col("rt_ms") < 0, "rt_ms", f"is a negative time. {remedy}")
    if "listens" in frame.columns:
        listens = pl.col("listens")
        refuse(
            frame, ~listens.is_between(0, 1e9) | (listens % 1 != 0), "listens", f"is not a count. {remedy}"
        )


def _with_answers(reader: Reader, frame: pl.DataFrame) -> pl.DataFrame:
    """Split `response` into `answer` and `choice`, and give a `reason` to non-answers alone."""
    task, response = pl.col("task"), pl.col("response")
    answers = [pl.col(name).is_not_null() for name in ("response", "rating") if name in frame.columns]
    if "rating" in frame.columns:
        misplaced = pl.col("rating").is_not_null() & (task != "same_different")
        refuse(frame, misplaced, "rating", "rates a trial that is not a pair. Is this column the confidence?")
    if "response" in frame.columns:
        is_decision = (response == "same") | (response == "different")
        refuse(
            frame,
            (task == "sort") & response.is_not_null(),
            "response",
            "answers a sort, which takes groups.",
        )
        refuse(frame, (task == "same_different") & ~is_decision, "response", "is not 'same' or 'different'.")
        refuse(frame, (task == "lineup") & is_decision, "response", "is not a position from 1, or 'absent'.")
        frame = frame.with_columns(answer=pl.when(is_decision).then(response))
        if (frame["task"] == "lineup").any():
            frame = frame.with_columns(choice=response.cast(pl.Int64, strict=False))
            _check_choices(reader, frame.drop_nulls("choice"))
    if "groups" in frame.columns:
        answers.append((pl.col("groups").list.drop_nulls().list.len() > 0).fill_null(False))
    answered = pl.any_horizontal(False, *answers)
    if "reason" in frame.columns and (count := frame.filter(answered)["reason"].count()):
        log.warning(f"Ignored the reason in {count:,} rows that have an answer: it is for non-answers.")
    return frame.with_columns(
        reason=pl.when(~answered).then(pl.coalesce(pl.col("^reason$"), pl.lit(NO_ANSWER)))
    )


def _check_choices(reader: Reader, chosen: pl.DataFrame) -> None:
    sizes = reader.read(schema.trial, ["id", "lineup_size"], id=chosen["trial_id"].unique())
    size = pl.col("trial_id").replace_strict(sizes["id"], sizes["lineup_size"], return_dtype=pl.Int64)
    problem = "is past the end of its lineup. Give a position from 1, or 'absent'."
    refuse(chosen, pl.col("choice") > size, "response", problem)


def _with_occurrences(frame: pl.DataFrame) -> pl.DataFrame:
    """Number a listener's responses to one trial within each file, so that a file can be loaded again.

    The rows come back in the order of the table's index, in which they are a quarter quicker to insert.
    """
    listener, trial = (pl.col("listener_id"), pl.col("trial_id"))
    frame = frame.with_columns(_pair=(listener - listener.min()) * (trial.max() + 1) + trial)
    frame = frame.sort("_pair", maintain_order=True)
    pair = pl.col("_pair")
    repeated = frame.select(pair.eq_missing(pair.shift(1)) | pair.eq_missing(pair.shift(-1))).to_series()
    numbers = frame.filter(repeated).select(pl.int_range(1, pl.len() + 1).over("_pair", "sitting", "_file"))
    occurrence = pl.repeat(1, frame.height, dtype=pl.Int64, eager=True)
    return frame.drop("_pair").with_columns(
        occurrence=occurrence.scatter(repeated.arg_true(), numbers.to_series())
    )
