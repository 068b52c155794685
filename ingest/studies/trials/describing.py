"""Reading the trials out of a table of trials or responses, and `ingest trials` itself."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from ....store import schema
from ....store.consent import with_pseudonyms, withdrawn
from ....store.errors import PLACE, UserError, examples, locate, unknown
from ....store.reader import Reader
from ....store.transaction import Transaction
from ...readers.standard import Rows
from ...spellings import one_case
from ..opening import (
    WITHDRAWN,
    Ingested,
    Study,
    StudyOptions,
    Tally,
    has_trials,
    open_study,
    preview,
    refuse,
    require_rows,
)
from ..stimuli import has_withdrawn, resolve_stimuli, resolve_targets, without_unknown_speakers
from .keys import keyed_trials
from .storing import store_trials

log = logging.getLogger(__name__)

SHOWN = ("key", "task", "stimuli", "condition", "item", "target", "truth", "lineup_size", "target_position")

# The columns that mean something in one task alone.
_OWN_COLUMNS = {
    "same_different": ("stimulus_a", "stimulus_b", "speaker_b"),
    "lineup": ("probe", "lineup", "lineup_size", "target_position"),
    "sort": ("stimulus", "speaker", "group"),
}
_OF_A_WHOLE_SORT = ("condition", "item", "target", "confidence", "rt_ms", "listens", "reason")


@dataclass(frozen=True)
class Described:
    """A table in the columns of `store_trials`. A sort is one row, with `groups` beside its `item_ids`."""

    frame: pl.DataFrame
    stimuli: Tally
    withdrawn: int


def ingest_trials(tx: Transaction, rows: Rows, options: StudyOptions) -> Ingested:
    """Store a trials table. Raises UserError for a row that is malformed or contradicts another."""
    study = open_study(tx, options)
    described = describe_trials(tx, study, require_rows(rows))
    stored = store_trials(tx, study.id, described.frame)
    repeats = stored.frame.height - stored.frame["trial_id"].n_unique()
    left_out = rows.left_out | {WITHDRAWN: described.withdrawn, "a repeat of an earlier row": repeats}
    return Ingested(
        [described.stimuli, Tally.of("trials", stored, left_out)], preview(tx, stored.frame, SHOWN)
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
    frame = _without_foreign_cells(_with_tasks(tx, study, frame, bool(sorter)))
    if "lineup" in frame.columns:
        refuse(frame, pl.col("lineup").str.contains(r"(^|\|)(\||$)"), "lineup", "has an empty position.")
    if "target" in frame.columns:
        frame = frame.filter(~has_withdrawn(tx, study, "speaker", frame["target"]))
    stimuli = resolve_stimuli(tx, study, frame, enrolments=not sorter)
    if len(stimuli.withdrawn):
        gone = stimuli.withdrawn.implode()
        heard = [_cell(frame, name).is_in(gone) for name in ("stimulus_a", "stimulus_b", "probe", "stimulus")]
        heard.append(_cell(frame, "lineup").str.split("|").list.eval(pl.element().is_in(gone)).list.any())
        frame = frame.filter(~pl.any_horizontal(heard).fill_null(False))
    withdrawn = before - frame.height

    frame = frame.with_columns(
        a_id=stimuli.id(pl.coalesce(_cell(frame, "stimulus_a"), _cell(frame, "probe"))),
        b_id=stimuli.id(_cell(frame, "stimulus_b")),
        item_ids=pl.lit(None, pl.List(pl.Int64)),
    )
    if "lineup" in frame.columns:
        frame = frame.with_columns(
            item_ids=pl.col("lineup").str.split("|").list.eval(stimuli.id(pl.element()))
        )
    frame = _truth_from_speakers(frame)
    if (is_sort := frame["task"] == "sort").any():
        placed = frame.filter(is_sort).with_columns(_utterance=stimuli.id(_cell(frame, "stimulus")))
        frame = pl.concat([frame.filter(~is_sort), _gather_sorts(placed, sorter)], how="diagonal")
    if "target" in frame.columns:
        frame = resolve_targets(tx, study, frame)
    return Described(frame, stimuli.tally, withdrawn)


def _cell(frame: pl.DataFrame, name: str) -> pl.Expr:
    return pl.col(name) if name in frame.columns else pl.lit(None, pl.String)


def _any_of(frame: pl.DataFrame, *names: str) -> pl.Expr:
    return pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in names if name in frame.columns))


def _with_tasks(reader: Reader, study: Study, frame: pl.DataFrame, responses: bool) -> pl.DataFrame:
    """Fill `task` from the row's own columns, else from the stored trial that it names."""
    could_sort = pl.lit(not responses or "group" in frame.columns) & ~_any_of(frame, "response", "rating")
    implied = (
        pl.when(_any_of(frame, "stimulus_a", "stimulus_b"))
        .then(pl.lit("same_different"))
        .when(_any_of(frame, *_OWN_COLUMNS["lineup"]))
        .then(pl.lit("lineup"))
        .when(_any_of(frame, "stimulus") & could_sort)
        .then(pl.lit("sort"))
    )
    frame = frame.with_columns(
        task=pl.coalesce(_cell(frame, "task"), implied), _described=implied.is_not_null()
    )
    if frame["_described"].all():
        return frame
    frame = frame.with_columns(key=_cell(frame, "key"))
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
    answered = pl.when(_cell(frame, "response").str.contains(r"^\d")).then(pl.lit("lineup"))
    task = pl.coalesce("task", pl.col("_tasks").list.first(), pl.col("task").max().over("key"), answered)
    frame = frame.with_columns(task=task.fill_null("same_different"))
    if responses and has_trials(reader, study.id, schema.trial.c.declared):
        frame = _only_stored(reader, study, frame)
    return frame.drop("_tasks")


def _only_stored(reader: Reader, study: Study, frame: pl.DataFrame) -> pl.DataFrame:
    """Where a study lists its trials, a name that is not among them, and comes with nothing else, is a slip.

    Or the trial went with a speaker who withdrew, and then its rows are left out.
    """
    says_more = (pl.col("_described") | _any_of(frame, "truth", "speaker_a")).any().over("key")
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
    for task, columns in _OWN_COLUMNS.items():
        for name in (name for name in columns if name in frame.columns):
            foreign = (pl.col("task") != task) & pl.col(name).is_not_null()
            if count := frame.select(foreign.sum()).item():
                log.warning(f"Ignored {name!r} in {count:,} rows, as it belongs to the {task} task.")
                frame = frame.with_columns(pl.when(~foreign).then(name).alias(name))
    return frame


def _truth_from_speakers(frame: pl.DataFrame) -> pl.DataFrame:
    """Speakers are stored with their utterances, so without stimuli they can only give the truth."""
    unheard = pl.col("a_id").is_null() & (pl.col("task") != "sort") & _any_of(frame, "speaker_a", "speaker_b")
    if not (count := frame.select(unheard.sum()).item()):
        return frame
    log.warning(
        f"{count:,} rows have speakers but no stimuli, so speaker_a and speaker_b give only the truth, "
        "and are not stored. For results by speaker, give the stimuli or a target."
    )
    same = pl.when(unheard).then(_cell(frame, "speaker_a") == _cell(frame, "speaker_b"))
    truth = same.replace_strict({True: "same", False: "different"}, default=None)
    refuse(
        frame, truth != _cell(frame, "truth"), "truth", "contradicts speaker_a and speaker_b. Correct one."
    )
    return frame.with_columns(truth=pl.coalesce(_cell(frame, "truth"), truth))


def _gather_sorts(placed: pl.DataFrame, sorter: Sequence[str]) -> pl.DataFrame:
    """Turn a row per recording into a row per sort."""
    placed = placed.with_columns(key=_cell(placed, "key"), group=_cell(placed, "group"))
    utterance = pl.col("_utterance")
    refuse(placed, pl.col("key").is_null(), "trial", "names no sort. Each of its rows needs the trial.")
    refuse(
        placed,
        utterance.is_null() & pl.col("group").is_not_null(),
        "stimulus",
        "names no recording, but has a group.",
    )
    if not sorter:
        refuse(placed, utterance.is_null(), "stimulus", "names no recording. A sort has a row for each.")
    sort = ["_file", *sorter, "key"]
    remedy = "If the listener did the sort twice, tell the two apart in a sitting column." if sorter else ""
    twice = utterance.is_not_null() & ~pl.struct(*sort, "_utterance").is_first_distinct()
    refuse(placed, twice, "stimulus", f"is in the same sort twice. {remedy or 'Remove one.'}")
    # Within one sort, `A` and `a` are one group, and so are `1` and `1.0`.
    label = pl.col("group").str.to_lowercase().str.replace(r"^(\d+)[.,]0+$", "$1")
    placed = placed.with_columns(pl.col("group").first().over(*sort, label))

    values = [name for name in _OF_A_WHOLE_SORT if name in placed.columns]
    sorts = placed.group_by(sort, maintain_order=True).agg(
        *(pl.col(name).first(ignore_nulls=True) for name in ("task", PLACE[1], *values)),
        *((pl.col(name).drop_nulls().n_unique() > 1).alias(f"_varies_{name}") for name in values),
        item_ids=utterance.drop_nulls(),
        groups=pl.col("group").filter(utterance.is_not_null()),
    )
    if varying := [name for name in values if sorts[f"_varies_{name}"].any()]:
        log.warning(
            f"Ignored {examples(varying, 7)} in sorts: a sort has one value, and these vary by recording."
        )
    return sorts.drop("^_varies_.*$", *varying).with_columns(
        item_ids=pl.when(pl.col("item_ids").list.len() > 0).then("item_ids")
    )
