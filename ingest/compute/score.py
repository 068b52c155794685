"""Scoring a study's trials with a model and a back end."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...analysis.normalisation import normalised_scores
from ...analysis.plda import Plda
from ...analysis.similarity import Backend, Cosine, Voices, blocks, pair_scores
from ...analysis.undefined import Undefined
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError, examples
from ...store.folder import Store
from ...store.pairs import needed_pairs
from ...store.reader import Reader
from ...store.transaction import Transaction
from ...store.vectors import VECTORS_PER_READ, read_vectors
from .embed import embed_utterances
from .trained import load_trained, warn_of_training_speakers

log = logging.getLogger(__name__)

# Scores that differ by less than this are one score, computed on machines that round differently.
SAME_SCORE = 1e-6


@dataclass(frozen=True)
class Scoring:
    """How to score: with `backend` "cosine" or a PLDA's name, and with s-norm if `cohort` names one."""

    model: str
    backend: str = "cosine"
    cohort: str | None = None
    top: int = 300


@dataclass(frozen=True)
class Scored:
    """Counts of pairs. `unscored` ones involve the `missing` stimuli, which have no vector."""

    added: int
    updated: int
    unchanged: int
    unscored: int = 0
    missing: tuple[str, ...] = ()


def score_study(store: Store, batch: Batch, study: str, system: str, scoring: Scoring) -> Scored:
    """Score each pair trial, each probe against its lineup, and each pair of recordings in a sort.

    Raises UserError if nothing can be scored, or if the system's name stands for another way of scoring.
    """
    with store.reading() as reader:
        study_id, model = reader.named(schema.study, study)["id"], reader.named(schema.model, scoring.model)
        backend, cohort, binding = _load_scoring(reader, model, system, scoring)
        _require_same_binding(reader, system, binding)
        pairs = needed_pairs(reader, study_id)
        if pairs.is_empty():
            raise UserError(
                f"Study {study!r} has no trial with known stimuli. Add some with `earwitness design` or "
                "`earwitness ingest trials`."
            )
        ids = pl.concat([pairs["a_id"].unique(), pairs["b_id"].unique()]).unique().sort()
        stimuli = reader.read(schema.utterance, ["id", "key", "kind", "speaker_id"], id=ids)
        enrolments = stimuli.filter(kind="enrolment")["id"]
        members = reader.read(
            schema.enrolment_member, ["enrolment_id", "utterance_id"], enrolment_id=enrolments
        )
        for name in filter(None, (scoring.model, scoring.backend, scoring.cohort)):
            warn_of_training_speakers(reader, name, stimuli["speaker_id"])
    if not batch.dry_run:
        _embed(store, batch, model, pl.concat([ids, members["utterance_id"]]).unique())
    with store.reading() as reader:
        voices = _voices(reader, model, backend, stimuli, members)

    known = voices.counts > 0
    first, second = (_positions(ids, pairs[side]) for side in ("a_id", "b_id"))
    scorable = known[first] & known[second]
    missing = tuple(stimuli.filter(~known)["key"].sort())
    if not scorable.any():
        raise UserError(
            f"No trial of study {study!r} can be scored. {lack_of_vectors(missing, scoring.model)}"
        )
    first, second = first[scorable], second[scorable]
    try:
        if cohort is None:
            values = pair_scores(backend, voices, first, second)
        else:
            values = normalised_scores(backend, voices, first, second, cohort, scoring.top)
    except Undefined as reason:
        raise UserError(f"Cannot normalise with cohort {scoring.cohort!r}: {reason}.") from None
    del voices
    with batch.transaction() as transaction:
        counts = put_scores(
            transaction, study_id, system, binding, pairs.filter(scorable).with_columns(value=values)
        )
    return Scored(counts.added, counts.updated, counts.unchanged, int((~scorable).sum()), missing)


def lack_of_vectors(missing: tuple[str, ...], model: str) -> str:
    """Name the stimuli that have no vector, and the remedy."""
    return (
        f"{len(missing):,} stimuli have no vector of model {model!r}: {examples(missing)}. "
        "Load usable audio with `ingest corpus`, or vectors with `ingest embeddings`, and score again."
    )


def put_scores(
    transaction: Transaction, study_id: int, system: str, binding: Mapping[str, Any], scores: pl.DataFrame
) -> Scored:
    """Store computed scores (`a_id`, `b_id`, `value`) under a system that `binding` describes.

    Raises UserError if the name is bound otherwise, and Contradiction where a stored score differs.
    """
    _require_same_binding(transaction, system, binding)
    system_id = transaction.put(schema.system, {"name": system, **binding}).id
    stored = transaction.read(schema.score, ["a_id", "b_id", "value"], study_id=study_id, system_id=system_id)
    fresh = (
        scores.join(stored, on=["a_id", "b_id"], how="left", suffix="_before", maintain_order="left")
        .filter(((pl.col("value") - pl.col("value_before")).abs() > SAME_SCORE).fill_null(True))
        .select("a_id", "b_id", "value", study_id=study_id, system_id=system_id)
    )
    remedy = "What these scores come from has changed since they were stored. --replace stores the new ones."
    done = transaction.put(schema.score, fresh, remedy=remedy)
    return Scored(done.added, done.updated, scores.height - fresh.height)


def _load_scoring(
    reader: Reader, model: Mapping[str, Any], system: str, scoring: Scoring
) -> tuple[Backend, Voices | None, dict[str, Any]]:
    """The back end, the cohort, and the columns that bind a system's name to them."""
    settings = {}

    def load(kind: str, name: str) -> dict[str, NDArray[Any]]:
        row, parameters = load_trained(reader, kind, name)
        if row["model_id"] != model["id"]:
            other = reader.read(schema.model, ["name"], id=row["model_id"]).item()
            raise UserError(f"The {kind} {name!r} was trained on vectors of {other!r}. Give --model {other}.")
        settings[kind] = {"name": name, "id": row["id"]}
        return parameters

    backend = Cosine() if scoring.backend == "cosine" else Plda(**load("plda", scoring.backend))
    cohort = None
    if scoring.cohort:
        means = backend.project(load("cohort", scoring.cohort)["means"])
        cohort = Voices(means, np.ones(len(means), dtype=np.int64))
        settings["top"] = min(scoring.top, len(cohort))
        # A cohort shrinks when a speaker is forgotten, and the system is then still the same one.
        bound = json.loads((reader.find(schema.system, system) or {}).get("settings") or "{}").get("top", 0)
        if min(bound, len(cohort)) == settings["top"]:
            settings["top"] = bound
    binding = {
        "scale": "llr" if isinstance(backend, Plda) and cohort is None else "similarity",
        "model_id": model["id"],
        "backend": scoring.backend,
        "settings": json.dumps(settings, sort_keys=True, ensure_ascii=False),
    }
    return backend, cohort, binding


def _require_same_binding(reader: Reader, system: str, binding: Mapping[str, Any]) -> None:
    known = reader.find(schema.system, system)
    if known and any(known[column] != value for column, value in binding.items()):
        source = "imported scores"
        if known["model_id"]:
            model = reader.read(schema.model, ["name"], id=known["model_id"]).item()
            cohort = json.loads(known["settings"] or "{}").get("cohort")
            source = f"model {model!r} with back end {known['backend']!r}"
            source += f" and cohort {cohort['name']!r}" if cohort else ""
        raise UserError(
            f"System {system!r} stands for {source}, and these scores are made another way. "
            "Give them a system name of their own, such as with --system."
        )


def _embed(store: Store, batch: Batch, model: Mapping[str, Any], ids: pl.Series) -> None:
    """Embed the audio that has no vector yet, such as a design's clips. Vectors of changed files go."""
    try:
        outcome = embed_utterances(store, batch, model, ids)
    except UserError as error:  # The vectors that are stored can still be scored.
        log.warning(f"Cannot embed the stimuli that have no vector. {error}")
        return
    if outcome.added:
        log.info(f"Embedded {outcome.added:,} stimuli that had no vector of model {model['name']!r}.")
    for key, reason in islice(outcome.failures.items(), 5):
        log.warning(f"Cannot embed {key!r}: {reason}.")


def _voices(
    reader: Reader, model: Mapping[str, Any], backend: Backend, stimuli: pl.DataFrame, members: pl.DataFrame
) -> Voices:
    """A voice for each stimulus, with a count of 0 where a vector is missing.

    An enrolment without a vector of its own is the sum of its members, if they all have one.
    """
    blank = backend.project(np.zeros((1, model["dimensions"]), dtype=np.float32))
    voices = Voices(
        np.zeros((stimuli.height, blank.shape[1]), blank.dtype), np.zeros(stimuli.height, np.int64)
    )
    for block in blocks(stimuli.height, VECTORS_PER_READ):
        found, vectors = read_vectors(reader, model, stimuli["id"][block])
        voices.sums[block][found] = backend.project(vectors)
        voices.counts[block] = found
    members = members.filter(voices.counts[_positions(stimuli["id"], members["enrolment_id"])] == 0)
    member_ids = members["utterance_id"].unique().sort()
    found, vectors = read_vectors(reader, model, member_ids)
    owners, places = (
        _positions(stimuli["id"], members["enrolment_id"]),
        _positions(member_ids, members["utterance_id"]),
    )
    complete = ~np.isin(owners, owners[~found[places]])
    owners, rows = owners[complete], np.cumsum(found)[places[complete]] - 1
    for block in blocks(len(rows)):
        np.add.at(voices.sums, owners[block], backend.project(vectors[rows[block]]))
    np.add.at(voices.counts, owners, 1)
    return voices


def _positions(ordered: pl.Series, ids: pl.Series) -> NDArray[np.int64]:
    """Where each id stands in a list of distinct ones."""
    return ids.replace_strict(ordered, np.arange(len(ordered)), return_dtype=pl.Int64).to_numpy()
