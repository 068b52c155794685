"""Storing vectors that were extracted elsewhere."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.batch import Batch
from ...store.consent import question_namesakes, withdrawn
from ...store.errors import UserError, examples, unknown
from ...store.transaction import Transaction
from ...store.vectors import put_vectors
from ..models.encoder import IMPORTED
from ..readers.corpora.manifest import apply_pattern
from ..readers.vectors import Block, read_vector_file
from ..tally import Tally
from . import stimulus_names
from .enrolments import put_enrolments
from .speakers import WITHDREW

_MOST_SUGGESTIONS = 20_000


@dataclass(frozen=True)
class Owners:
    """Whose the vectors are. With `add`, keys that the corpus lacks are added to it without audio."""

    corpus: str
    enrolments: bool = False
    add: bool = False
    pattern: str | None = None
    other_people: bool = False  # its keys are not those of speakers who withdrew from another corpus


def ingest_embeddings(
    batch: Batch, files: Sequence[Path], model: str, owners: Owners, keys: Path | None = None
) -> Tally:
    """Store the files' vectors, all or none.

    Raises UserError for a bad file, an unknown key, or a model that `embed` made, and Contradiction for a
    key that has another vector already.
    """
    counts = Counter[str]()
    with batch.transaction() as transaction:
        corpus_id = transaction.put(schema.corpus, {"name": owners.corpus}).id
        adds = owners.add or _is_bare(transaction, corpus_id, owners.enrolments)
        for block in (
            block for file in dict.fromkeys(files) for block in read_vector_file(file, keys, model)
        ):
            row = _model(transaction, model, block)
            rows = block.keys.to_frame("name").with_columns(
                _file=pl.lit(block.file), _line=pl.lit(None, pl.Int64)
            )
            rows = _with_speakers(rows, owners)
            if not owners.other_people:
                question_namesakes(transaction, "speaker", owners.corpus, rows["speaker"])
            gone = withdrawn(transaction, "speaker", owners.corpus, rows["speaker"])
            for form in ("name", "stem"):
                gone |= withdrawn(transaction, "utterance", owners.corpus, rows[form])
            counts[WITHDREW] += int(gone.sum())
            if gone.all():
                continue
            find = _enrolment_ids if owners.enrolments else _utterance_ids
            ids = find(transaction, owners.corpus, corpus_id, rows.filter(~gone), adds)
            staged = ids.to_frame("utterance_id").with_columns(_file=pl.lit(block.file))
            stored = put_vectors(transaction, row, staged, block.vectors[~gone.to_numpy()])
            if row["weights_hash"] and (stored.added or stored.updated):
                raise UserError(
                    f"The vectors of {model!r} come from `earwitness embed`, and vectors from elsewhere must "
                    "not mix with them. Choose another --model."
                )
            counts.update(added=stored.added, unchanged=stored.unchanged, updated=stored.updated)
    left_out = {WITHDREW: counts[WITHDREW]}
    return Tally("vectors", counts["added"], counts["unchanged"], counts["updated"], left_out)


def _model(transaction: Transaction, name: str, block: Block) -> dict[str, Any]:
    if not transaction.find(schema.model, name):
        row = {"name": name, "family": IMPORTED, "source": IMPORTED, "precision": "float32"}
        transaction.put(schema.model, row | {"dimensions": block.vectors.shape[1]})
    return transaction.named(schema.model, name)


def _is_bare(transaction: Transaction, corpus_id: int, enrolments: bool) -> bool:
    """Whether the corpus has nothing to check keys against, so that an unknown one is no slip."""
    utterance, speaker = schema.utterance, schema.speaker
    described = utterance.c.speaker_id.is_not(None) | utterance.c.recording_id.is_not(None)
    select = (
        sa.select(speaker.c.id).where(speaker.c.corpus_id == corpus_id)
        if enrolments
        else sa.select(utterance.c.id).where(
            utterance.c.corpus_id == corpus_id, utterance.c.kind != "enrolment", described
        )
    )
    return transaction.query(select.limit(1)).is_empty()


def _with_speakers(rows: pl.DataFrame, owners: Owners) -> pl.DataFrame:
    rows = stimulus_names.with_forms(rows).with_columns(_column=pl.lit(None, pl.String))
    if not owners.pattern:
        return rows.with_columns(speaker=pl.col("name") if owners.enrolments else pl.lit(None, pl.String))
    read = apply_pattern(rows.select("path", utterance="name"), owners.pattern)
    if "speaker" not in read.columns:
        raise UserError("--pattern needs a group called speaker, as in '(?P<speaker>[^-]+)-'.")
    return rows.with_columns(read["speaker"])


def _speaker_ids(transaction: Transaction, corpus_id: int, speakers: pl.Series) -> pl.Series:
    keys = speakers.drop_nulls().unique(maintain_order=True).to_frame("key")
    stored = transaction.put(schema.speaker, keys.with_columns(corpus_id=pl.lit(corpus_id))).frame
    return speakers.replace_strict(stored["key"], stored["id"], default=None, return_dtype=pl.Int64)


def _enrolment_ids(
    transaction: Transaction, corpus: str, corpus_id: int, rows: pl.DataFrame, adds: bool
) -> pl.Series:
    listed = transaction.read(schema.utterance, ["key", "id"], corpus_id=corpus_id, kind="enrolment")
    new = rows.filter(~pl.col("name").is_in(listed["key"].implode()))
    speakers = transaction.read(schema.speaker, ["key"], corpus_id=corpus_id)["key"]
    if not adds and (strangers := new.filter(~pl.col("speaker").is_in(speakers.implode()))).height:
        raise _unknown(strangers["_file"][0], strangers["speaker"], f"speaker of {corpus!r} called", speakers)
    staged = new.select("_file", key="name", speaker_id=_speaker_ids(transaction, corpus_id, new["speaker"]))
    added = put_enrolments(transaction, corpus_id, staged).frame
    ids = pl.concat([listed, added.select("key", "id")]).unique()
    return rows["name"].replace_strict(ids["key"], ids["id"], return_dtype=pl.Int64)


def _utterance_ids(
    transaction: Transaction, corpus: str, corpus_id: int, rows: pl.DataFrame, adds: bool
) -> pl.Series:
    names, corpora = rows.unique("name", keep="first", maintain_order=True), {corpus: corpus_id}
    found = stimulus_names.match_keys(transaction, corpora, names)
    rest = names.join(found, on="name", how="anti", maintain_order="left")
    if rest.height and not adds:
        found = pl.concat([found, stimulus_names.match_paths(transaction, corpora, rest)])
        rest = rest.join(found, on="name", how="anti", maintain_order="left")
    speakers = transaction.read(schema.speaker, ["key"], corpus_id=corpus_id)["key"]
    if rest.height and rest["name"].is_in(speakers.implode()).all():
        raise UserError(
            f"{rest['_file'][0]} is keyed by speaker, as in {examples(rest['name'], 3)}. Add --enrolments."
        )
    if rest.height and not adds:
        keys = transaction.read(schema.utterance, ["key"], corpus_id=corpus_id)["key"]
        raise _unknown(rest["_file"][0], rest["name"], f"utterance of {corpus!r} called", keys)
    named = pl.concat([found, stimulus_names.new_keys(rest)] if rest.height else [found], how="diagonal")
    staged = named.select("name", "key", "_file", corpus_id=pl.lit(corpus_id))
    staged = staged.with_columns(speaker_id=_speaker_ids(transaction, corpus_id, named["speaker"]))
    ids = transaction.put(schema.utterance, staged).frame
    return rows["name"].replace_strict(ids["name"], ids["id"], return_dtype=pl.Int64)


def _unknown(file: str, names: pl.Series, kind: str, known: pl.Series) -> UserError:
    return UserError(
        f"{file}: {unknown(kind, names[0], known.head(_MOST_SUGGESTIONS))} {len(names):,} or more keys are "
        "unknown. Ingest their corpus first, or store them without audio with --add-unknown."
    )
