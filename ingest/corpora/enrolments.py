"""Storing enrolments: a speaker's model, given as a vector or as a list of utterances."""

from pathlib import Path

import polars as pl

from ...store import schema
from ...store.batch import Batch
from ...store.consent import withdrawn
from ...store.errors import Contradiction, examples
from ...store.transaction import Stored, Transaction
from ..readers.enrolments import read_enrolments
from ..readers.numbers import refuse
from ..tally import Tally
from .speakers import WITHDREW


def ingest_enrolments(batch: Batch, path: Path, corpus: str) -> Tally:
    """Store enrolments with their utterances.

    Raises UserError for an unknown utterance or an enrolment of several speakers, and Contradiction for an
    enrolment that is stored with other utterances.
    """
    listed = read_enrolments(path)
    with batch.transaction() as transaction:
        corpus_id = transaction.named(schema.corpus, corpus)["id"]
        gone = withdrawn(transaction, "utterance", corpus, listed["utterance"])
        rows = _with_members(transaction, corpus_id, listed.filter(~gone))
        speakers = rows.group_by("enrolment", maintain_order=True).agg(
            pl.col("speaker_id", "_file", "_line").first(ignore_nulls=True)
        )
        stored = put_enrolments(transaction, corpus_id, speakers.rename({"enrolment": "key"}))
        members = rows.join(stored.frame.select(enrolment="key", enrolment_id="id"), on="enrolment")
        members = members.select("enrolment", "enrolment_id", "utterance_id").unique(maintain_order=True)
        changed = _replace_members(transaction, members)
        transaction.put(schema.enrolment_member, members)
    updated = max(stored.updated, changed - stored.added)
    unchanged = speakers.height - stored.added - updated
    return Tally("enrolments", stored.added, unchanged, updated, {WITHDREW: int(gone.sum())})


def put_enrolments(transaction: Transaction, corpus_id: int, rows: pl.DataFrame) -> Stored:
    """Store rows of `key` and `speaker_id` as enrolments. A trial list may have added one as a stimulus."""
    rows = rows.with_columns(corpus_id=pl.lit(corpus_id), kind=pl.lit("enrolment"))
    known = transaction.matching(schema.utterance, rows.select("corpus_id", "key"))
    speech = known.filter(pl.col("kind") != "enrolment")
    real = speech.filter(pl.any_horizontal(pl.col("recording_id", "end_s", "text").is_not_null()))["key"]
    if (taken := rows["key"].is_in(real.implode())).any():
        refuse(rows, taken, "key", "is an utterance of this corpus, so it cannot be an enrolment too.")
    transaction.update(schema.utterance, speech.select("id", kind=pl.lit("enrolment")))
    return transaction.put(schema.utterance, rows)


def _with_members(transaction: Transaction, corpus_id: int, listed: pl.DataFrame) -> pl.DataFrame:
    columns = ["id", "key", "kind", "speaker_id"]
    stored = transaction.read(
        schema.utterance, columns, corpus_id=corpus_id, key=listed["utterance"].unique()
    )
    stored = stored.filter(pl.col("kind") != "enrolment").select(
        "speaker_id", utterance="key", utterance_id="id"
    )
    speakers = transaction.read(schema.speaker, ["id", "key"], corpus_id=corpus_id)
    rows = listed.join(stored, on="utterance", how="left", maintain_order="left").join(
        speakers.select(speaker_id="id", speaker="key"), on="speaker_id", how="left", maintain_order="left"
    )
    rows = rows.with_columns(enrolment=pl.coalesce("enrolment", "speaker"))
    first = pl.col("speaker_id").first(ignore_nulls=True).over("enrolment")
    for wrong, problem in (
        (pl.col("utterance_id").is_null(), "is not an utterance of this corpus. Ingest the corpus first."),
        (pl.col("enrolment").is_null(), "has no known speaker. Put its enrolment's name before it."),
        (pl.col("speaker_id") != first, "is by another speaker than the rest of its enrolment."),
    ):
        if (found := rows.select(wrong.fill_null(False)).to_series()).any():
            refuse(rows, found, "utterance", problem)
    return rows


def _replace_members(transaction: Transaction, members: pl.DataFrame) -> int:
    """Remove the members that are no longer listed. Returns how many enrolments differ from the store's."""
    key = ["enrolment_id", "utterance_id"]
    stored = transaction.read(schema.enrolment_member, enrolment_id=members["enrolment_id"].unique())
    removed, added = stored.join(members, on=key, how="anti"), members.join(stored, on=key, how="anti")
    differing = pl.concat([removed["enrolment_id"], added["enrolment_id"]]).unique()
    changed = differing.filter(differing.is_in(stored["enrolment_id"].implode()))
    if changed.is_empty():
        return len(differing)
    if not transaction.replace:
        names = members.filter(pl.col("enrolment_id").is_in(changed.implode()))["enrolment"].unique().sort()
        raise Contradiction(
            f"The enrolments {examples(names)} are stored with other utterances. Give these other names or, "
            "to change them and drop the scores computed from them, add --replace."
        )
    transaction.delete(schema.enrolment_member, removed["id"])
    return len(differing)
