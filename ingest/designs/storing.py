"""Storing a design: its study, the clips that it cuts, and its trials under keys that tell nothing."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import polars as pl

from ...analysis.designs.audit import Audit, audit, block_size_for
from ...analysis.designs.layout import in_blocks, in_lists
from ...analysis.designs.material import DesignError, PlannedTrial, Speaker, heard_in
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.reader import Reader
from ...store.tasks import Task
from ...store.transaction import Transaction
from ..corpora.selection import select_utterances, with_takes
from ..studies.opening import StudyOptions, open_study
from ..studies.trials.keys import keyed_trials
from ..studies.trials.storing import StoredTrials, store_trials
from .clips import cut_clips
from .lists import require_matching_lists, stored_lists
from .tasks import pieces

log = logging.getLogger(__name__)

BLOCK_MINUTES = 5


@dataclass(frozen=True)
class Request:
    """What every design is told. Stimuli longer than `clip_seconds` are cut, unless that is 0.

    A `block_size` of 0 makes no blocks, and None makes them last about `BLOCK_MINUTES`.
    """

    study: str
    corpora: Sequence[str]
    where: Sequence[str] = ()
    seed: int = 0
    clip_seconds: float = 0
    lists: int = 1
    block_size: int | None = None
    keep_suspects: bool = False

    def select(self, reader: Reader) -> pl.DataFrame:
        """The selected utterances of all the corpora. Copies of one take share a number in `take`."""
        selected = (select_utterances(reader, corpus, self.where) for corpus in sorted(set(self.corpora)))
        return pl.concat(with_takes(reader, utterances) for utterances in selected)


@dataclass(frozen=True)
class Design:
    stored: StoredTrials
    audit: Audit


@contextmanager
def planning() -> Iterator[None]:
    """Raises UserError where a planner finds that the corpus lacks something."""
    try:
        yield
    except DesignError as reason:
        raise UserError(f"Cannot make this design: {reason}.") from None


def study_of(transaction: Transaction, request: Request) -> int:
    """Find or create the study, tie it to its corpora, and return its id."""
    return open_study(transaction, StudyOptions(request.study, request.corpora)).id


def store_design(
    store: Store,
    batch: Batch,
    request: Request,
    task: Task,
    name: str,
    plan: Sequence[PlannedTrial],
    speakers: Sequence[Speaker],
) -> Design:
    """Store trials in lists and blocks, in a random order within each, with the keys `name`-001 and so on.

    Raises UserError if the study holds a different design of that name or other lists, or for unusable audio.
    """
    utterances, owners = heard_in(plan, speakers)
    size = (
        block_size_for(BLOCK_MINUTES, plan, utterances) if request.block_size is None else request.block_size
    )
    with planning():
        plan = in_lists(plan, request.lists, owners)
    plan = in_blocks(plan, size, owners, request.seed) if size else plan
    random = Random(request.seed)
    plan.sort(key=lambda trial: (trial.list_number or 0, trial.block or 0, random.random()))
    with store.reading() as reader:
        clips = cut_clips(reader, sorted(utterances), request.clip_seconds)
    with batch.transaction() as transaction:
        study_id = study_of(transaction, request)
        cut = transaction.put(schema.utterance, clips)
        clip_of = dict(cut.frame.select("source_id", "id").iter_rows())
        rows = [_row(task, f"{name}-{number:03}", trial, clip_of) for number, trial in enumerate(plan, 1)]
        trials = pl.DataFrame(rows, infer_schema_length=None)
        _require_no_other_design(transaction, study_id, request.study, task, name, trials)
        stored = store_trials(transaction, study_id, trials, attributes=["block", "list"])
        require_matching_lists(request.study, stored_lists(transaction, study_id))
    if cut.added and not batch.dry_run:
        log.info(f"Cut {cut.added:,} clips, which are stored as utterances of their own.")
    return Design(stored, audit(plan, utterances, owners, has_probe=task.has_probe))


def _row(task: Task, key: str, trial: PlannedTrial, clip_of: dict[int, int]) -> dict[str, object]:
    places = pieces(task.name).places([clip_of.get(stimulus, stimulus) for stimulus in trial.stimuli])
    labels = {
        "condition": trial.condition,
        "item": trial.item,
        "block": trial.block,
        "list": trial.list_number,
    }
    return {"task": task.name, "key": key, "target_id": trial.target, **labels, **places}


def _require_no_other_design(
    reader: Reader, study_id: int, study: str, task: Task, name: str, trials: pl.DataFrame
) -> None:
    """Mixing two designs would spoil the balance of both, and listeners may have heard the first."""
    stored = keyed_trials(
        reader, study_id, trials["key"].clone().append(pl.Series([f"{name}-{trials.height + 1:03}"]))
    )
    places = [column for column in ("key", "a_id", "b_id", "item_ids") if column in trials.columns]
    ours, theirs = (frame.select(places).sort("key") for frame in (trials, stored))
    if not task.ordered:
        ours, theirs = (frame.with_columns(pl.col("item_ids").list.sort()) for frame in (ours, theirs))
    if stored.height and not ours.equals(theirs):
        raise UserError(
            f"Study {study!r} already has other trials called {name}-001 and so on, from other options or "
            "other data. Use a new --study, or undo the batch that made them (see `earwitness status`)."
        )
