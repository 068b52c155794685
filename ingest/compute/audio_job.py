"""Run an audio job: skip what is stored, compute the rest, and commit a chunk at a time."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import polars as pl

from ...store import schema
from ...store.batch import Batch
from ...store.dependence.commit import drop
from ...store.dependence.rules import computed_from_sound
from ...store.folder import Store
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..audio.sound import BadAudio
from ..audio.utterances import check_files, chunks, warn_of_narrow_band
from ..progress import progress
from .workers import Task, Workers

T = TypeVar("T")


class Job(Protocol[T]):
    """What to compute from audio, and where its results go. `name` is the job in the failure table."""

    @property
    def name(self) -> str: ...

    def task(self) -> Task[T]:
        """The work. This is called only if there is some, so it may be slow."""
        ...

    def done(self, reader: Reader, ids: pl.Series) -> pl.Series:
        """Those of the utterances that have a result."""
        ...

    def save(self, transaction: Transaction, ids: pl.Series, results: Sequence[T]) -> None: ...


@dataclass
class Outcome:
    """Counts of utterances, and the reason for each that failed, by its key.

    `unconfirmed` are those whose result is kept although their file cannot be found now.
    """

    added: int = 0
    had: int = 0
    without_audio: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    unconfirmed: dict[str, str] = field(default_factory=dict)


def run_job(store: Store, batch: Batch, job: Job[T], utterances: pl.DataFrame, workers: Workers) -> Outcome:
    """Give each row of `utterances.with_audio` a result or a recorded failure.

    What was computed from a file that has changed is deleted. For a missing file it is kept, since the
    cause is often a disk that is not mounted.
    """
    audible = check_files(utterances.drop_nulls("path"))
    with store.reading() as reader:
        done = pl.col("id").is_in(job.done(reader, audible["id"]).implode()) & ~pl.col("changed")
        audible = audible.with_columns(done=done)
        kept, lacking = audible.filter("done"), audible.filter(~pl.col("done"))
        recovered = _recorded(reader, job.name, kept)
    unusable = lacking.drop_nulls("reason")
    if unusable.height or len(recovered):
        with batch.transaction() as transaction:
            drop(transaction, computed_from_sound(unusable.filter("changed")["id"]))
            record_failures(
                transaction,
                job.name,
                pl.concat([unusable, kept.with_columns(reason=None)], how="vertical_relaxed"),
            )
    outcome = Outcome(
        had=kept.height,
        without_audio=utterances.height - audible.height,
        failures=reasons(unusable),
        unconfirmed=reasons(kept),
    )

    waiting = lacking.filter(pl.col("reason").is_null())
    if waiting.is_empty():
        return outcome
    warn_of_narrow_band(waiting)
    task = job.task()
    finished = workers.map(task, chunks(waiting, task.chunk_seconds, workers.cores))
    with progress(job.name, waiting.height) as advance, closing(finished):
        for rows, results in finished:
            why = [result.reason if isinstance(result, BadAudio) else None for result in results]
            rows = rows.with_columns(reason=pl.Series(why, dtype=pl.String))
            with batch.transaction() as transaction:
                added = _save(transaction, job, rows["id"], results)
                record_failures(transaction, job.name, rows)
            outcome.added += added
            outcome.had += why.count(None) - added
            outcome.failures |= reasons(rows)
            advance(rows.height)
    return outcome


def record_failures(transaction: Transaction, job: str, utterances: pl.DataFrame) -> None:
    """Record the utterances that have a `reason`, and clear the record of those that have none."""
    failed = pl.col("reason").is_not_null()
    if (rows := utterances.filter(failed)).height:
        rows = rows.select("corpus_id", "reason", job=pl.lit(job), subject="key")
        transaction.put(schema.failure, rows, replace=True)
    transaction.delete(schema.failure, _recorded(transaction, job, utterances.filter(~failed)))


def reasons(utterances: pl.DataFrame) -> dict[str, str]:
    """The `reason` of each utterance that has one, by key."""
    return dict(utterances.drop_nulls("reason").select("key", "reason").iter_rows())


def _recorded(reader: Reader, job: str, utterances: pl.DataFrame) -> pl.Series:
    keys = utterances.select("corpus_id", job=pl.lit(job), subject="key")
    return reader.matching(schema.failure, keys, ["id"])["id"]


def _save(transaction: Transaction, job: Job[T], ids: pl.Series, results: Sequence[T | BadAudio]) -> int:
    # Since the job began, another command may have done some of its work, or removed an utterance.
    wanted = set(transaction.read(schema.utterance, ["id"], id=ids)["id"]) - set(job.done(transaction, ids))
    new = {i: r for i, r in zip(ids, results, strict=True) if i in wanted and not isinstance(r, BadAudio)}
    if new:
        job.save(transaction, pl.Series("utterance_id", list(new), pl.Int64), list(new.values()))
    return len(new)
