"""What a transaction's corrections entail, carried out before it commits, whichever command made them."""

from collections import Counter
from collections.abc import Iterable

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..references import referrers
from ..schema import utterance
from ..transaction import Transaction
from . import rules
from .answers import STANDINGS, results_of_answers
from .footprint import Footprint, Reliance
from .truth import check_lineup_sizes, check_stated_truths

# What users call each kind of result, and the commands that make it again.
REMAKE = {
    schema.embedding: ("vectors", "`embed`"),
    schema.measurement: ("measurements", "`measure`"),
    schema.trained: ("back ends fitted to listeners", "`train listeners`"),
    schema.score: ("scores", "`score` or `calibrate`"),
    schema.twin: ("twin pairs", "`twins`"),
}


def act_on_corrections(transaction: Transaction) -> None:
    """Delete the results that are now stale. Raises Contradiction where speakers now deny a stated truth."""
    regrouped = schema.enrolment_member.name in transaction.inserted
    if STANDINGS & transaction.inserted.keys():
        drop(transaction, results_of_answers(_written(transaction)))
    if not (transaction.updated or transaction.deleted or transaction.erased or regrouped):
        return
    if (utterance.name, "speaker_id") in transaction.updated:
        _relabel_clips(transaction)
        check_stated_truths(transaction)
    if (schema.trial.name, "lineup_size") in transaction.updated:
        check_lineup_sizes(transaction)
    # One result may rest on another, as a calibration on scores that rest on vectors.
    while drop(transaction, (found for rule in rules.RESULTS for found in rule(_written(transaction)))):
        pass
    written = _written(transaction)
    for table, column in ((schema.recording, "recording_id"), (schema.speaker, "speaker_id")):
        former = written.before(utterance, written.updated(utterance, column))[column]
        transaction.delete(table, unreferenced(transaction, table, former))


def drop(transaction: Transaction, results: Iterable[Reliance]) -> bool:
    """Delete results, and count them in the transaction's `dropped`. Returns whether there were any."""
    before = transaction.dropped.total()
    for column, values, *also in results:
        if len(values):
            table = column.table
            chosen = sa.select(table.c.id).where(transaction.among(column, values.unique()), *also)
            ids = transaction.query(chosen)["id"]
            transaction.delete(table, ids)
            transaction.dropped[table] += len(ids)
    return transaction.dropped.total() > before


def describe(dropped: Counter[sa.Table]) -> str:
    """Say what was dropped, and how to get it back."""
    kinds = [(dropped[table], *words) for table, words in REMAKE.items() if dropped[table]]
    counts = ", ".join(f"{count:,} {name}" for count, name, _ in kinds)
    commands = ", ".join(command for *_, command in kinds)
    return f"{counts}, which rested on what was replaced, removed or excluded. Run {commands} again."


def unreferenced(transaction: Transaction, table: sa.Table, ids: pl.Series) -> pl.Series:
    """Those of these rows that nothing refers to, but for their own parts."""
    ids = ids.drop_nulls().unique()
    for column in referrers(table):
        if len(ids) and column.table.info["part_of"] != column.name:
            used = transaction.query(sa.select(column).where(transaction.among(column, ids)).distinct())
            ids = ids.filter(~ids.is_in(used.to_series().implode()))
    return ids


def _written(transaction: Transaction) -> Footprint:
    return Footprint(
        transaction, pl.Series(transaction.revisions), additions=False, erased=transaction.erased
    )


def _relabel_clips(transaction: Transaction) -> None:
    """A clip has the speaker of the utterance that it was cut from, or its trials keep a wrong truth."""
    relabelled = _written(transaction).updated(utterance, "speaker_id")
    clips = transaction.read(utterance, ["id", "source_id"], source_id=relabelled)
    sources = transaction.read(utterance, ["id", "speaker_id"], id=clips["source_id"])
    transaction.update(utterance, clips.join(sources, left_on="source_id", right_on="id").drop("source_id"))
