"""What a task must say, so that its trials and answers can be checked and stored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from ....store.reader import Reader
from ....store.tasks import Task
from ....store.transaction import Transaction
from ...tally import Tally
from ..opening import Study

SECOND_SITTING = "If this is a second sitting, load its file with --sitting NAME."

Identify = Callable[[pl.Expr], pl.Expr]  # from the names of stimuli to their utterances' ids


@dataclass(frozen=True)
class StimulusColumn:
    name: str
    speaker: str | None = None  # the column that may give its speaker
    joined: bool = False  # it lists several, joined by `|`


@dataclass(frozen=True)
class Rules:
    """A task's columns, and the steps that read them. All but `implied` get the task's own rows alone."""

    task: Task
    stimuli: Sequence[StimulusColumn]
    columns: Sequence[str]
    """The columns that mean nothing in a task that does not list them."""
    answers: Sequence[str]
    implied: Callable[[pl.DataFrame, bool], pl.Expr]
    """Whether a row's cells show it to be of this task. The flag says that the table is of responses."""
    describe: Callable[[pl.DataFrame, Identify, Sequence[str]], pl.DataFrame]
    """Gives one row a trial or response, with `a_id`, `b_id` or `item_ids`. The names say who answered."""
    settle_truth: Callable[[Reader, pl.DataFrame], pl.DataFrame]
    """Refuses a stated truth that the speakers deny, and keeps only what they do not give."""
    read_answers: Callable[[Reader, Study, pl.DataFrame], pl.DataFrame]
    """Adds the stored form of the answer, and `_answered`."""
    store_parts: Callable[[Transaction, pl.DataFrame], list[Tally]]
    """Stores what belongs to each `response_id` in other tables, such as its listens."""
    faults: Mapping[str, pl.Expr] = field(default_factory=dict)
    """What can be wrong with a described trial, and the test for it."""
    derived: Mapping[str, pl.Expr] = field(default_factory=dict)
    """The trial's columns that follow from its stimuli."""
    shares_keys: bool = False
    """Listeners may get other stimuli under one key, unless a trials table lists it."""
    align_answers: Callable[[Reader, int, pl.DataFrame], pl.DataFrame] = lambda _, __, rows: rows
    """Fits described responses to the trials that they name, before those are looked for."""
    after_declaring: Callable[[Transaction, int, pl.DataFrame], None] = lambda *_: None
    before_storing: Callable[[Transaction, int, pl.DataFrame], None] = lambda *_: None
