"""Storing a corpus: its speakers, recordings and utterances."""

import logging
from collections import Counter
from dataclasses import dataclass

import polars as pl

from ...store import schema
from ...store.batch import Batch
from ...store.consent import question_namesakes, withdrawn
from ...store.errors import Contradiction, examples
from ...store.folder import Store
from ...store.reader import Reader
from ...store.transaction import Stored, Transaction
from ..audio.scanning import INFO, MISSING, OVERSHOOT, fit_to_files, probe_files
from ..audio.utterances import warn_of_narrow_band
from ..readers.columns import STANDARDS
from ..readers.corpora.manifest import SPEAKER_ATTRIBUTE, Manifest
from ..readers.numbers import refuse
from ..tally import Tally
from .speakers import WITHDREW, put_attributes, put_speakers, recount

log = logging.getLogger(__name__)

JOB = "ingest corpus"


@dataclass(frozen=True)
class Ingested:
    """`failures` gives the reason for each path or key."""

    speakers: Tally
    utterances: Tally
    without_audio: int
    failures: dict[str, str]


def ingest_corpus(
    store: Store,
    batch: Batch,
    manifest: Manifest,
    corpus: str,
    channel: int | None = None,
    *,
    rescan: bool = False,
    other_people: bool = False,
) -> Ingested:
    """Store a manifest whole. An unusable file is recorded and left out; a missing one loads without audio.

    A file with its stored size and time is read again only to `rescan` it.
    Raises UserError for an impossible span, and Contradiction where a row or file differs from the store's.
    """
    frame, left_out = _checked(manifest.frame), Counter(manifest.left_out)
    # An attribute may share its name with a column of the recording, so attributes get a + before theirs.
    attributes = {
        f"+{name}": name
        for name in frame.columns
        if name not in STANDARDS["corpus"].columns and not name.startswith("_")
    }
    frame = frame.rename({name: marked for marked, name in attributes.items()})
    with store.reading() as reader:
        if not other_people:
            question_namesakes(reader, "speaker", corpus, frame["speaker"])
        frame = _consenting(reader, corpus, frame, left_out)
        known = reader.read(schema.recording, corpus_id=(reader.find(schema.corpus, corpus) or {}).get("id"))
    files = probe_files(frame["path"], known.clear() if rescan else known)
    frame = fit_to_files(frame.join(files, on="path", how="left", maintain_order="left"), channel)
    if files.height and (files["_reason"] == MISSING).sum() == files.height:
        log.warning(
            f"None of the audio was found, such as {files['path'][0]}. To add it, run this again when it is "
            "there, or with --audio FOLDER."
        )
        frame = frame.with_columns(_reason=pl.lit(None, pl.String))
    frame = frame.with_columns(
        _subject=pl.when(pl.col("checksum").is_null()).then("path").otherwise("utterance")
    )
    usable = frame.filter(pl.col("_reason").is_null() | (pl.col("_reason") == MISSING))
    left_out["the audio cannot be used"] = frame.height - usable.height
    warn_of_narrow_band(usable.with_columns(key="utterance"))

    with batch.transaction() as transaction:
        usable = _consenting(transaction, corpus, usable, left_out)
        corpus_id = transaction.put(schema.corpus, {"name": corpus}).id
        speakers, utterances = _put(transaction, corpus_id, usable, attributes)
        failures = _record_failures(transaction, corpus_id, frame)
    return Ingested(
        Tally.of("speakers", speakers),
        Tally.of("utterances", utterances, left_out),
        usable["checksum"].null_count(),
        failures,
    )


def _checked(frame: pl.DataFrame) -> pl.DataFrame:
    for column, wrong, problem in (
        ("start", pl.col("start") < 0, "is before the recording begins."),
        (
            "end",
            pl.col("end") <= pl.col("start").fill_null(0),
            "is not after the start. Times are in seconds.",
        ),
        ("channel", pl.col("channel") < 0, "is not a channel. They are counted from 0."),
    ):
        if (rows := frame.select(wrong.fill_null(False)).to_series()).any():
            refuse(frame, rows, column, problem)
    return frame


def _consenting(reader: Reader, corpus: str, frame: pl.DataFrame, left_out: Counter[str]) -> pl.DataFrame:
    gone = withdrawn(reader, "speaker", corpus, frame["speaker"])
    gone |= withdrawn(reader, "utterance", corpus, frame["utterance"])
    left_out[WITHDREW] += int(gone.sum())
    return frame.filter(~gone)


def _put(
    transaction: Transaction, corpus_id: int, frame: pl.DataFrame, attributes: dict[str, str]
) -> tuple[Stored, Stored]:
    of_speakers = {
        column: name.removeprefix(SPEAKER_ATTRIBUTE)
        for column, name in attributes.items()
        if name.startswith(SPEAKER_ATTRIBUTE)
    }
    columns = ["id", "key", "kind", "recording_id", "end_s"]
    before = transaction.read(schema.utterance, columns, corpus_id=corpus_id)
    speakers = put_speakers(transaction, corpus_id, frame, of_speakers)
    recordings = _put_recordings(transaction, corpus_id, frame)
    rows = (
        frame.join(
            speakers.frame.select(speaker="key", speaker_id="id").unique(),
            "speaker",
            "left",
            maintain_order="left",
        )
        .join(recordings.select("path", recording_id="id"), "path", "left", maintain_order="left")
        .select(
            pl.col("^(_file|_line)$"),
            *("speaker_id", "recording_id", "channel", "session", "text"),
            corpus_id=pl.lit(corpus_id),
            key="utterance",
            start_s="start",
            end_s="end",
        )
    )
    if before.height:
        rows = _reconciled(transaction, rows, before)
    remedy = (
        "If the audio has moved, use `earwitness relocate`. If these are other utterances under the same "
        "keys, give them another --corpus. If the stored values are wrong, add --replace."
    )
    stored = transaction.put(schema.utterance, rows, remedy=remedy)
    own = {column: name for column, name in attributes.items() if column not in of_speakers}
    put_attributes(transaction, schema.utterance_attribute, frame, stored.frame["id"], own)
    return speakers, recount(transaction, stored, before["id"], schema.utterance, schema.utterance_attribute)


def _put_recordings(transaction: Transaction, corpus_id: int, frame: pl.DataFrame) -> pl.DataFrame:
    files = frame.drop_nulls("checksum").unique("path", keep="first", maintain_order=True)
    files = files.select("path", *INFO, corpus_id=pl.lit(corpus_id, pl.Int64))
    stored = transaction.matching(
        schema.recording, files.select("corpus_id", "path"), ["checksum", "samples"]
    )
    both = files.join(stored, on="path")
    for column, what in (
        ("checksum", "have changed since they were ingested"),
        ("samples", "decode to another length than is stored"),
    ):
        paths = both.filter(pl.col(column) != pl.col(f"{column}_right"))["path"]
        if len(paths) and not transaction.replace:
            raise Contradiction(
                f"{len(paths):,} files {what}: {examples(paths.sort(), 3)}. To take the audio as it is, and "
                "drop the vectors, measurements and scores that were computed from it before, run the "
                "command again with --replace."
            )
    return transaction.put(schema.recording, files, keep=("size_bytes", "modified_ns")).frame


def _reconciled(transaction: Transaction, rows: pl.DataFrame, before: pl.DataFrame) -> pl.DataFrame:
    """A manifest's end is cut to its file's length, so it may differ a little from a run without the file."""
    old = before.select("key", "id", "kind", old_end="end_s", had_audio=pl.col("recording_id").is_not_null())
    rows = rows.join(old, on="key", how="left", maintain_order="left")
    if (taken := (rows["kind"] == "enrolment").fill_null(False)).any():
        refuse(rows, taken, "key", "is the key of an enrolment in this corpus. Give it another.", "utterance")
    has_audio, cut = pl.col("recording_id").is_not_null(), pl.col("old_end") - pl.col("end_s")
    gains = rows.filter(has_audio, ~pl.col("had_audio"), cut > 0, cut <= OVERSHOOT).unique("id")
    transaction.update(schema.utterance, gains.select("id", "end_s"))
    lacks = ~has_audio & pl.col("had_audio") & (-cut).is_between(0, OVERSHOOT)
    return rows.with_columns(end_s=pl.when(lacks).then("old_end").otherwise("end_s")).drop("id", "kind")


def _record_failures(transaction: Transaction, corpus_id: int, frame: pl.DataFrame) -> dict[str, str]:
    """Record this run's failures, and clear those of files and utterances that are now in order."""
    failed = frame.drop_nulls("_reason").unique("_subject", keep="first", maintain_order=True)
    failed = failed.select(subject="_subject", reason="_reason")
    recorded = transaction.read(schema.failure, ["id", "subject"], corpus_id=corpus_id, job=JOB)
    seen = pl.concat([frame["path"], frame["utterance"]]).implode()
    over = recorded.filter(pl.col("subject").is_in(seen)).join(failed, on="subject", how="anti")
    transaction.delete(schema.failure, over["id"])
    if failed.height:
        rows = failed.with_columns(corpus_id=pl.lit(corpus_id), job=pl.lit(JOB))
        transaction.put(schema.failure, rows, replace=True)
    return dict(failed.iter_rows())
