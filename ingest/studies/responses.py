"""Checking and storing what listeners answered."""

import logging

import polars as pl

from ...store import schema
from ...store.errors import PLACE
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..readers.columns import LISTENER_ATTRIBUTE
from ..readers.standard import Rows
from ..tally import Tally
from .account import WITHDRAWN, Ingested, preview, require_rows
from .cells import refuse
from .listeners import store_listeners
from .opening import StudyOptions, open_study
from .scales import Scale, check_stored_values, check_values
from .tasks import RULES, by_task, split_by_task
from .tasks.rules import SECOND_SITTING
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
    frame, unanswerable = _answerable(require_rows(rows))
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
    for rules, part in split_by_task(frame):
        rules.before_storing(tx, study.id, part)
    values = [name for name in (*_ANSWER, *_MEASURES) if name in frame.columns]
    stored = tx.put(
        schema.response,
        _with_occurrences(frame.select(*_IDENTITY, *values, *PLACE)),
        exact=_ANSWER,
        remedy=f"{SECOND_SITTING} If the stored one is wrong, add --replace.",
        repeat_remedy=f"Correct one of them. {SECOND_SITTING}",
    )
    parts = []
    for rules, part in split_by_task(frame):
        if rules.store_parts:
            ids = stored.frame.select(*_IDENTITY, "_file", response_id="id")
            parts += rules.store_parts(tx, part.join(ids, on=[*_IDENTITY, "_file"], maintain_order="left"))
    check_stored_values(tx, study, "confidence")
    check_stored_values(tx, study, "rating")

    if count := frame["reason"].count():
        log.info(f"Non-answers, which are kept with their reason: {count:,}.")
    left_out = rows.left_out | {
        WITHDRAWN: listeners.withdrew + described.withdrawn,
        **unanswerable,
        "also in another of these files": frame.height - stored.added - stored.updated - stored.unchanged,
    }
    tallies = [
        described.stimuli,
        Tally.of("trials", trials),
        Tally.of("listeners", listeners.stored),
        *listeners.attributes,
        *parts,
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


def _answerable(frame: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """Leave out, and count, the rows of tasks for whose answers the table has no column."""
    left_out = {}
    for name, rules in RULES.items():
        if "task" in frame.columns and not set(rules.answers) & set(frame.columns):
            kept = frame.filter(pl.col("task").ne_missing(name))
            left_out[f"a {name}, in a table without the {rules.answers[0]} column"] = (
                frame.height - kept.height
            )
            frame = kept
    return frame, left_out


def _with_answers(reader: Reader, frame: pl.DataFrame) -> pl.DataFrame:
    """Read each task's answers, and give a `reason` to non-answers alone."""
    frame = by_task(frame.with_columns(_answered=False), lambda rules, rows: rules.read_answers(reader, rows))
    if "reason" in frame.columns and (count := frame.filter("_answered")["reason"].count()):
        log.warning(f"Ignored the reason in {count:,} rows that have an answer: it is for non-answers.")
    return frame.with_columns(
        reason=pl.when(~pl.col("_answered")).then(pl.coalesce(pl.col("^reason$"), pl.lit(NO_ANSWER)))
    )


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
