"""Checking and storing what listeners answered."""

import logging
from dataclasses import replace
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import PLACE, locate
from ...store.reader import Reader
from ...store.transaction import Stored, Transaction
from ..readers.columns import LISTENER_ATTRIBUTE, RESPONSE_ATTRIBUTE
from ..readers.platforms.preset import FILE_NAME, FOLDER_NAME
from ..readers.standard import Rows
from ..tally import Tally
from . import overlaps
from .account import WITHDRAWN, Ingested, preview, require_rows
from .attributes import attribute_columns, store_attributes
from .cells import require_counts
from .listeners import OTHER_SITE, store_listeners
from .occurrences import IDENTITY, STAMPS, with_occurrences
from .opening import Study, StudyOptions, open_study
from .scales import Scale, check_stored_values, check_values
from .tasks import RULES, by_task, split_by_task
from .tasks.rules import SECOND_SITTING
from .trials.describing import SHOWN, describe_trials
from .trials.storing import store_trials

log = logging.getLogger(__name__)

NO_ANSWER = "no answer"

# An empty cell in these says that there was no such answer, so a later one is no mere addition.
_ANSWER = ("answer", "choice", "rating", "reason")
_MEASURES = ("confidence", "rt_ms", "listens", *STAMPS)
_REMEDY = f"{SECOND_SITTING} {OTHER_SITE} If the stored one is wrong, add --replace."
_REPEAT_REMEDY = f"Correct one of them. {overlaps.BLOCKS} {OTHER_SITE}"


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
    options = replace(options, question=options.question or rows.question)
    study = open_study(
        tx,
        options,
        confidence=confidence_scale or rows.confidence_scale,
        rating=rating_scale or rows.rating_scale,
    )
    listeners = store_listeners(tx, study, frame, attribute_columns(frame, LISTENER_ATTRIBUTE))
    frame = _with_sittings(_with_checked_measures(tx, study, listeners.frame), sitting)
    described = describe_trials(tx, study, frame, sorter=("listener", "listener_id", "sitting"))
    trials = store_trials(tx, study.id, described.frame, declared=False, merge=options.merge or tx.replace)
    frame = _with_answers(tx, study, trials.frame)
    for rules, part in split_by_task(frame):
        rules.before_storing(tx, study.id, part)

    last_id = tx.connection.scalar(sa.select(sa.func.max(schema.response.c.id))) or 0
    frame, stored = _store(tx, frame)
    parts = [tally for rules, part in split_by_task(frame) for tally in rules.store_parts(tx, part)]
    names = attribute_columns(frame, RESPONSE_ATTRIBUTE)
    parts += store_attributes(tx, schema.response_attribute, frame, names, _REMEDY, _REPEAT_REMEDY)
    left_out = rows.left_out | {
        WITHDRAWN: listeners.withdrew + described.withdrawn,
        **unanswerable,
        "also in another of these files": frame.height - stored.added - stored.updated - stored.unchanged,
    }
    tallies = [
        described.stimuli,
        Tally.of("trials", trials),
        *trials.attributes,
        Tally.of("listeners", listeners.stored),
        *listeners.attributes,
        *parts,
        Tally.of("responses", stored, left_out),
    ]
    # A file that only adds details to stored answers is about those answers, and is not a further block.
    enriches = not stored.added and any(tally.added or tally.updated for tally in tallies)
    if not options.merge:
        overlaps.require_evidence(
            tx, frame.rename({"response_id": "id"}), last_id, corrects=tx.replace or enriches
        )
    check_stored_values(tx, study)

    if count := (frame["a_id"] == frame["b_id"]).sum():
        log.warning(
            f"Answers to a recording paired with itself: {count:,}. These are catch trials, which stay out "
            "of rates and correlations. If each name is a speaker's, name the recordings instead."
        )
    if count := frame["reason"].count():
        log.info(f"Non-answers, which are kept with their reason: {count:,}.")
    shown = frame.head().with_columns(
        pl.col("^(listens|trial_number)$").cast(pl.Int64),
        pl.col("sitting").replace("", None),
        pl.col("^groups$").list.join(" | "),
    )
    return Ingested(
        tallies, preview(tx, shown, ("listener", "sitting", *SHOWN, "groups", *_ANSWER, *_MEASURES))
    )


def _store(tx: Transaction, frame: pl.DataFrame) -> tuple[pl.DataFrame, Stored]:
    """Store the responses, and give each row its `response_id` and `occurrence`."""
    values = [name for name in (*_ANSWER, *_MEASURES) if name in frame.columns]
    rows = frame.select(*IDENTITY, *values, *PLACE).cast(
        {"trial_number": pl.Int64} if "trial_number" in values else {}
    )
    rows = with_occurrences(tx, rows.with_row_index("_input"))
    stored = tx.put(schema.response, rows, exact=_ANSWER, remedy=_REMEDY, repeat_remedy=_REPEAT_REMEDY)
    found = stored.frame.select("occurrence", response_id="id")
    return frame.hstack(found[stored.frame["_input"].arg_sort()]), stored


def _with_sittings(frame: pl.DataFrame, sitting: str | None) -> pl.DataFrame:
    """Join the command's name for the sitting, if it has one, with each row's."""
    name = pl.lit(sitting or None, pl.String)
    if sitting in (FILE_NAME, FOLDER_NAME):
        paths = {file: Path(file.removesuffix(".gz")).resolve() for file in frame["_file"].unique()}
        name = pl.col("_file").replace(
            {file: path.stem if sitting == FILE_NAME else path.parent.name for file, path in paths.items()}
        )
    return frame.with_columns(
        sitting=pl.concat_str(name, pl.col("^sitting$"), separator="/", ignore_nulls=True)
    )


def _with_checked_measures(reader: Reader, study: Study, frame: pl.DataFrame) -> pl.DataFrame:
    """Drop impossible times, which platforms record when a key is pressed early, but keep their answers."""
    check_values(reader, study, frame, "confidence")
    check_values(reader, study, frame, "rating")
    require_counts(frame, "listens")
    require_counts(frame, "trial_number")
    if "rt_ms" in frame.columns and (negative := frame["rt_ms"] < 0).any():
        first = locate(frame.filter(negative).row(0, named=True))
        log.warning(
            f"Answers with a negative time, which are kept without one: {negative.sum():,}, such as {first}."
        )
        frame = frame.with_columns(pl.when(~negative).then("rt_ms"))
    return frame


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


def _with_answers(reader: Reader, study: Study, frame: pl.DataFrame) -> pl.DataFrame:
    """Read each task's answers, and give a `reason` to non-answers alone."""
    frame = by_task(
        frame.with_columns(_answered=False), lambda rules, rows: rules.read_answers(reader, study, rows)
    )
    if "reason" in frame.columns and (count := frame.filter("_answered")["reason"].count()):
        log.warning(f"Ignored the reason in {count:,} rows that have an answer: it is for non-answers.")
    return frame.with_columns(
        reason=pl.when(~pl.col("_answered")).then(pl.coalesce(pl.col("^reason$"), pl.lit(NO_ANSWER)))
    )
