"""Reading the trials out of a table of trials or responses, and `ingest trials` itself."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl
import sqlalchemy as sa

from ....store import schema
from ....store.consent import with_pseudonyms, withdrawn
from ....store.errors import UserError, locate, unknown
from ....store.reader import Reader
from ....store.tasks import LINEUP, SAME_DIFFERENT
from ....store.transaction import Transaction
from ...readers.columns import TRIAL_ATTRIBUTE
from ...readers.standard import Rows
from ...spellings import one_case
from ...tally import Tally
from ..account import REPEATED, WITHDRAWN, Ingested, preview, require_rows
from ..attributes import attribute_columns, in_one_case
from ..cells import any_of, cell, refuse
from ..opening import Study, StudyOptions, has_trials, open_study
from ..stimuli import has_withdrawn, resolve_stimuli, resolve_targets, without_unknown_speakers
from ..tasks import RULES, by_task
from ..tasks.rules import Rules
from .keys import keyed_trials
from .storing import store_trials

log = logging.getLogger(__name__)

SHOWN = (
    "key",
    "task",
    "stimuli",
    "condition",
    "item",
    "target",
    "truth",
    "lineup_size",
    "target_position",
    "suspect_position",
    "question",
)


@dataclass(frozen=True)
class Described:
    """A table in the columns of `store_trials`. A sort is one row, with `groups` beside its `item_ids`."""

    frame: pl.DataFrame
    stimuli: Tally
    withdrawn: int


def ingest_trials(tx: Transaction, rows: Rows, options: StudyOptions) -> Ingested:
    """Store a trials table. Raises UserError for a row that is malformed or contradicts another."""
    study = open_study(tx, replace(options, question=options.question or rows.question))
    described = describe_trials(tx, study, require_rows(rows))
    stored = store_trials(tx, study.id, described.frame)
    repeats = stored.frame.height - stored.frame["trial_id"].n_unique()
    if count := stored.frame.filter(pl.col("a_id") == pl.col("b_id"))["trial_id"].n_unique():
        log.warning(f"Catch trials, which pair a recording with itself and stay out of rates: {count:,}.")
    left_out = rows.left_out | {WITHDRAWN: described.withdrawn, REPEATED: repeats}
    return Ingested(
        [described.stimuli, *stored.attributes, Tally.of("trials", stored, left_out)],
        preview(tx, stored.frame, SHOWN),
    )


def describe_trials(
    tx: Transaction, study: Study, frame: pl.DataFrame, sorter: Sequence[str] = ()
) -> Described:
    """Give each row its task and the ids of its stimuli. `sorter` has the columns that say who responded."""
    before = frame.height
    frame = with_pseudonyms(tx, study.id, frame.rename({"trial": "key"}, strict=False))
    frame = without_unknown_speakers(tx, study, frame)
    if "condition" in frame.columns:
        conditions = sa.select(schema.trial.c.condition).where(schema.trial.c.study_id == study.id).distinct()
        frame = frame.with_columns(
            one_case(frame, "condition", tx.query(conditions)["condition"].drop_nulls())
        )
    attributes = attribute_columns(frame, TRIAL_ATTRIBUTE)
    frame = frame.with_columns(in_one_case(tx, schema.trial_attribute, study.id, frame, attributes))
    frame = _without_foreign_cells(_with_tasks(tx, study, frame, bool(sorter)))
    for name in {"target", "speaker_a", "speaker_b"} & set(frame.columns):
        if (gone := has_withdrawn(tx, study, "speaker", frame[name])).any():
            frame = frame.filter(~gone)
    stimuli = resolve_stimuli(tx, study, frame, enrolments=not sorter)
    frame = stimuli.without_withdrawn(frame)
    withdrawn = before - frame.height
    unknown = pl.lit(None, pl.Int64)
    frame = frame.with_columns(a_id=unknown, b_id=unknown, item_ids=pl.lit(None, pl.List(pl.Int64)))

    def described(rules: Rules, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rules.describe(rows, stimuli.id, sorter)
        return rules.align_answers(tx, study.id, rows) if sorter else rows

    frame = by_task(frame, described)
    if "target" in frame.columns:
        frame = resolve_targets(tx, study, frame)
    return Described(frame, stimuli.tally, withdrawn)


def _with_tasks(reader: Reader, study: Study, frame: pl.DataFrame, responses: bool) -> pl.DataFrame:
    """Fill `task` from the row's own columns, else from the stored trial that it names."""
    implied = pl.coalesce(
        pl.when(rules.implied(frame, responses)).then(pl.lit(name)) for name, rules in RULES.items()
    )
    frame = frame.with_columns(
        task=pl.coalesce(cell(frame, "task"), implied), _described=implied.is_not_null()
    )
    if frame["_described"].all():
        return frame
    frame = frame.with_columns(key=cell(frame, "key"))
    named = ~pl.col("_described")
    refuse(
        frame,
        named & pl.col("key").is_null(),
        "trial",
        "names no trial, and the row has no stimuli. Give either.",
    )

    stored = keyed_trials(reader, study.id, frame.filter(named)["key"]).select("key", "task").unique()
    tasks = stored.group_by("key").agg(_tasks="task")
    frame = frame.join(tasks, on="key", how="left", maintain_order="left")
    several = pl.col("task").is_null() & (pl.col("_tasks").list.len() > 1)
    refuse(
        frame.rename({"key": "trial"}), several, "trial", "is a trial in several tasks. Add a task column."
    )
    answered = pl.when(cell(frame, "response").str.contains(r"^\d")).then(pl.lit(LINEUP.name))
    task = pl.coalesce("task", pl.col("_tasks").list.first(), pl.col("task").max().over("key"), answered)
    frame = frame.with_columns(task=task.fill_null(SAME_DIFFERENT.name))
    if responses and has_trials(reader, study.id, schema.trial.c.declared):
        frame = _only_stored(reader, study, frame)
    return frame.drop("_tasks")


def _only_stored(reader: Reader, study: Study, frame: pl.DataFrame) -> pl.DataFrame:
    """Where a study lists its trials, a name that is not among them, and comes with nothing else, is a slip.

    Or the trial went with a speaker who withdrew, and then its rows are left out.
    """
    says_more = (pl.col("_described") | any_of(frame, "truth", "speaker_a")).any().over("key")
    lacking = ~says_more & ~pl.col("_tasks").list.contains(pl.col("task")).fill_null(False)
    gone = withdrawn(reader, "trial", study.name, frame["key"])
    if (wrong := frame.filter(lacking & ~gone)).is_empty():
        return frame.filter(~lacking)
    row = wrong.row(0, named=True)
    keys = reader.read(schema.trial, ["key"], study_id=study.id, task=row["task"])["key"].drop_nulls()
    kind = f"{row['task']} trial" if row["_tasks"] else "trial"
    raise UserError(
        f"{locate(row, 'trial')}: {unknown(kind, row['key'], keys.head(20_000))} "
        f"Load it with `ingest trials`, or give its stimuli. Rows with unknown trials: {wrong.height:,}."
    )


def _without_foreign_cells(frame: pl.DataFrame) -> pl.DataFrame:
    """Empty the cells that mean something only in other tasks than the row's. Such an answer is an error."""
    for name in frame.columns:
        if owners := [task for task, rules in RULES.items() if name in rules.columns]:
            foreign = ~pl.col("task").is_in(owners) & pl.col(name).is_not_null()
            if count := frame.select(foreign.sum()).item():
                log.warning(f"Ignored {name!r} in {count:,} rows, as it belongs to the {owners[0]} task.")
                frame = frame.with_columns(pl.when(~foreign).then(name).alias(name))
        elif owners := [task for task, rules in RULES.items() if name in rules.answers]:
            problem = f"answers only a {' or '.join(owners)} trial. Is this column the confidence?"
            refuse(frame, ~pl.col("task").is_in(owners) & pl.col(name).is_not_null(), name, problem)
    return frame
