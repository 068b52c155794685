"""Scoring a study's trials with a model and a back end."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...analysis.normalisation import normalised_scores
from ...analysis.plda import Plda
from ...analysis.similarity import Backend, Cosine, Indices, Vectors, Voices, pair_scores
from ...analysis.undefined import Undefined
from ...store import schema
from ...store.batch import Batch
from ...store.dependence.answers import LISTENERS
from ...store.errors import UserError, examples, unknown
from ...store.folder import Store
from ...store.pairs import needed_pairs
from ...store.reader import Reader
from ...store.transaction import Transaction
from .stimuli import Stimuli
from .trained import load_trained, warn_of_training_speakers

DEFAULT_MODEL = "ecapa"
# Scores that differ by less than this are one score, computed on machines that round differently.
SAME_SCORE = 1e-6


@dataclass(frozen=True)
class Scoring:
    """How to score: with `backend` "cosine" or a trained one's name, and with s-norm if `cohort` names one.

    A back end that was fitted to listeners knows its own models. Any other takes `model`, or the default.
    """

    model: str | None = None
    backend: str = "cosine"
    cohort: str | None = None
    top: int = 300


@dataclass(frozen=True)
class Scored:
    """Counts of pairs. `lack` says what the stimuli of the `unscored` ones lack, and the remedy."""

    added: int
    updated: int
    unchanged: int
    unscored: int = 0
    lack: str = ""


@dataclass(frozen=True)
class _Scorer:
    """Which stimuli are `known`, what the others `lack`, and the `scores` of pairs of known ones."""

    known: NDArray[np.bool_]
    lack: str
    scores: Callable[[Indices, Indices], Vectors]


def score_study(store: Store, batch: Batch, study: str, system: str | None, scoring: Scoring) -> Scored:
    """Score every pair that the study's trials need, by default under the name of the model or back end.

    Raises UserError if nothing can be scored, or if the system's name stands for another way of scoring.
    """
    with store.reading() as reader:
        study_id = reader.named(schema.study, study)["id"]
        kinds = dict(reader.read(schema.trained, ["name", "kind"], kind=["plda", LISTENERS]).iter_rows())
        if scoring.backend != "cosine" and scoring.backend not in kinds:
            error = unknown("back end", scoring.backend, ["cosine", *kinds])
            raise UserError(f"{error} `earwitness train plda` or `train listeners` makes one.")
        if kinds.get(scoring.backend) == LISTENERS:
            way = _ByListeners(reader, scoring)
            system = system or scoring.backend
        else:
            model = scoring.model or DEFAULT_MODEL
            system = system or model
            way = _ByVectors(reader, model, system, scoring)
        _require_same_binding(reader, system, way.binding)
        pairs = needed_pairs(reader, study_id)
        if pairs.is_empty():
            raise UserError(
                f"Study {study!r} has no trial with known stimuli. Add some with `earwitness design` or "
                "`earwitness ingest trials`."
            )
        stimuli = Stimuli.read(reader, pairs["a_id"], pairs["b_id"])
        for name in way.trained:
            warn_of_training_speakers(reader, name, stimuli.rows["speaker_id"])
    scorer = way.prepare(store, batch, stimuli)
    first, second = stimuli.places(pairs["a_id"]), stimuli.places(pairs["b_id"])
    scorable, lack = scorer.known[first] & scorer.known[second], scorer.lack
    if not scorable.any():
        raise UserError(f"No trial of study {study!r} can be scored. {lack}")
    scores = pairs.filter(scorable).with_columns(value=scorer.scores(first[scorable], second[scorable]))
    del scorer  # It holds the vectors, whose memory the write can use.
    with batch.transaction() as transaction:
        counts = put_scores(transaction, study_id, system, way.binding, scores)
    return replace(counts, unscored=int((~scorable).sum()), lack=lack)


class _ByVectors:
    """Cosine or PLDA, with or without s-norm. `trained` names what may have heard the study's speakers."""

    def __init__(self, reader: Reader, model: str, system: str, scoring: Scoring) -> None:
        self._model, self._scoring = reader.named(schema.model, model), scoring
        self._backend, self._cohort, self.binding = _load_scoring(reader, self._model, system, scoring)
        self.trained = list(filter(None, (model, scoring.backend, scoring.cohort)))

    def prepare(self, store: Store, batch: Batch, stimuli: Stimuli) -> _Scorer:
        if not batch.dry_run:
            stimuli.embed(store, batch, self._model)
        with store.reading() as reader:
            voices = stimuli.voices(reader, self._model, self._backend)
        missing = stimuli.rows.filter(voices.counts == 0)["key"].sort()
        lack = (
            f"{len(missing):,} stimuli have no vector of model {self._model['name']!r}: {examples(missing)}. "
            "Load usable audio with `ingest corpus`, or vectors with `ingest embeddings`, and score again."
        )
        return _Scorer(voices.counts > 0, lack, partial(self._scores, voices))

    def _scores(self, voices: Voices, first: Indices, second: Indices) -> Vectors:
        if self._cohort is None:
            return pair_scores(self._backend, voices, first, second)
        try:
            return normalised_scores(self._backend, voices, first, second, self._cohort, self._scoring.top)
        except Undefined as reason:
            raise UserError(f"Cannot normalise with cohort {self._scoring.cohort!r}: {reason}.") from None


class _ByListeners:
    """A back end fitted to listeners, which holds the speakers of its training out by itself."""

    def __init__(self, reader: Reader, scoring: Scoring) -> None:
        # The import is here because it loads SciPy, which would slow the other back ends.
        from .listener_backend import ListenerBackend

        if scoring.model or scoring.cohort:
            raise UserError(
                f"Back end {scoring.backend!r} was fitted to listeners, with models of its own. "
                "Leave out --model and --snorm."
            )
        self._backend = backend = ListenerBackend.load(reader, scoring.backend)
        settings = json.dumps({LISTENERS: {"name": backend.name, "study": backend.study}}, ensure_ascii=False)
        self.binding = {
            "scale": "similarity",
            "model_id": None,
            "backend": backend.name,
            "settings": settings,
        }
        self.trained = backend.cues.models

    def prepare(self, store: Store, batch: Batch, stimuli: Stimuli) -> _Scorer:
        cues = self._backend.cues
        if not batch.dry_run:
            cues.compute(store, batch, stimuli)
        with store.reading() as reader:
            traits, folds = cues.of(reader, stimuli), self._backend.folds_of(reader, stimuli)
        return _Scorer(
            traits.complete, cues.lack(stimuli, traits), partial(self._backend.model.score, traits, folds)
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
        source = f"back end {known['backend']!r}" if known["backend"] else "imported scores"
        if known["model_id"]:
            model = reader.read(schema.model, ["name"], id=known["model_id"]).item()
            cohort = json.loads(known["settings"] or "{}").get("cohort")
            source = f"model {model!r} with back end {known['backend']!r}"
            source += f" and cohort {cohort['name']!r}" if cohort else ""
        raise UserError(
            f"System {system!r} stands for {source}, and these scores are made another way. "
            "Give them a system name of their own, such as with --system."
        )
