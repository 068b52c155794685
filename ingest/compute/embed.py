"""Compute and store a model's vector for each utterance."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ...store import schema
from ...store.batch import Batch
from ...store.dependence.commit import drop
from ...store.errors import UserError
from ...store.folder import Store
from ...store.reader import Reader
from ...store.transaction import Transaction
from ...store.vectors import put_vectors
from ..audio.span import WINDOW_SECONDS
from ..audio.utterances import of_corpus, with_audio
from ..models.choice import ModelChoice, choose, outputs, stored_settings, stored_spec, without_layer
from ..models.encoder import Encoder, ModelSpec, Vectors
from ..models.registry import FAMILIES, load
from ..models.task import EmbeddingTask
from .audio_job import Outcome, run_job
from .workers import Workers

log = logging.getLogger(__name__)


def embed_corpus(
    store: Store, batch: Batch, corpus: str, choice: ModelChoice, workers: Workers
) -> tuple[list[str], Outcome]:
    """Embed the utterances that lack a vector, and give the vectors' names too.

    Raises UserError for a corpus without audio, a model that cannot be loaded, and a name that belongs to
    another model.
    """
    with store.reading() as reader:
        utterances = of_corpus(reader, corpus)
        name, spec = choose(reader, choice)
        settings = outputs(name, spec)
        known = [row for output in settings if (row := reader.find(schema.model, output))]
    job = _Embedding(name, spec, workers)
    for row in known:
        if (row["family"], row["precision"]) != (spec.family, spec.precision):
            raise _taken(row)
    # Where the name was not given as the model, only the weights can show that they are one.
    if any(
        (row["weights_hash"], stored_settings(row)) != (spec.weights_hash, settings[row["name"]])
        or _prepared_otherwise(row)
        for row in known
    ):
        job.inspect()
        with batch.transaction() as transaction:
            for row in known:
                job.register(transaction, row["name"])
    return list(settings), run_job(store, batch, job, utterances, workers)


def embed_utterances(store: Store, batch: Batch, model: Mapping[str, Any], ids: pl.Series) -> Outcome:
    """Bring these utterances' vectors up to date, for a row of the model table, outside any transaction.

    The model is loaded only if there is audio to embed, and UserError raised if it cannot be. Imported
    vectors are left as they are.
    """
    if model["family"] not in FAMILIES:
        return Outcome()
    with store.reading() as reader:
        utterances = with_audio(reader, reader.among(schema.utterance.c.id, ids))
        spec = stored_spec(reader, model)
    job = _Embedding(without_layer(model["name"], spec), spec, Workers())
    return run_job(store, batch, job, utterances, Workers())


class _Embedding:
    """A `Job`, with a row of the model table for each layer.

    A row is stored with its first vectors, so a run that makes none leaves none.
    """

    def __init__(self, model: str, spec: ModelSpec, workers: Workers) -> None:
        self.name = f"embed {model}"
        self._spec = spec
        self._workers = workers
        self._outputs = outputs(model, spec)
        self._rows: dict[str, dict[str, Any]] = {}

    def inspect(self) -> Encoder:
        """Load the model, and make its rows."""
        spec, remote = self._spec, self._workers.cluster is not None
        # For a cluster the model is only inspected here, where there may be no GPU.
        encoder = load(replace(spec, device="cpu", precision="float32") if remote else spec)
        self._spec = replace(spec, weights_hash=encoder.weights_hash)
        preprocessing = {"features": encoder.features, "rate": encoder.rate, "window_s": WINDOW_SECONDS}
        preprocessing |= {"centred": True} if FAMILIES[spec.family].centred else {}
        for name, settings in self._outputs.items():
            self._rows[name] = {
                "name": name,
                "source": spec.source,
                "precision": spec.precision,
                "family": spec.family,
                "weights_hash": encoder.weights_hash,
                "preprocessing": json.dumps(preprocessing | settings),
                "dimensions": encoder.dimensions // len(self._outputs),
            }
        return encoder

    def task(self) -> EmbeddingTask:
        encoder, spec, remote = self.inspect(), self._spec, self._workers.cluster is not None
        log.info(f"Embedding on {f'the cluster, with --device {spec.device}' if remote else encoder.device}.")
        if not FAMILIES[spec.family].threaded:
            return EmbeddingTask(self._spec, chunk_seconds=600, threaded=False)
        seconds = 1200 if "cuda" in (encoder.device[:4], spec.device[:4]) else 120
        return EmbeddingTask(self._spec, chunk_seconds=seconds, threaded=True)

    def register(self, transaction: Transaction, name: str) -> dict[str, Any]:
        """Store the model, or the new place of its files. Raises UserError if the name is another's."""
        row, known = self._rows[name], transaction.find(schema.model, name)
        differing = {column for column, value in row.items() if known and known[column] != value}
        if known and not differing:
            return known
        if known and differing - {"source"} == {"preprocessing"} and _prepared_otherwise(known):
            if not transaction.replace:
                raise UserError(
                    f"The vectors of {known['name']!r} come from an earlier earwitness, which let a constant "
                    "offset in the audio change them, and old and new must not mix. To drop them in every "
                    f"corpus and start afresh, run `embed --model {known['name']} --replace` on each one."
                )
            drop(transaction, [(schema.embedding.c.model_id, pl.Series([known["id"]]))])
        elif known and differing != {"source"}:
            raise _taken(known)
        return row | {"id": transaction.put(schema.model, row, replace=True).id}

    def done(self, reader: Reader, ids: pl.Series) -> pl.Series:
        for name in self._outputs:
            ids = _having(reader, name, ids)
        return ids

    def save(self, transaction: Transaction, ids: pl.Series, results: Sequence[Vectors]) -> None:
        for name, vectors in zip(self._rows, np.hsplit(np.stack(results), len(self._rows)), strict=True):
            model = self.register(transaction, name)
            # An earlier run may have made this layer's vectors and not another's.
            new = ~ids.is_in(_having(transaction, name, ids).implode())
            if new.any():
                put_vectors(transaction, model, ids.filter(new).to_frame("utterance_id"), vectors[new])


def _having(reader: Reader, model: str, ids: pl.Series) -> pl.Series:
    model_ids = reader.read(schema.model, ["id"], name=model)["id"]
    return reader.read(schema.embedding, ["utterance_id"], model_id=model_ids, utterance_id=ids).to_series()


def _prepared_otherwise(model: Mapping[str, Any]) -> bool:
    return json.loads(model["preprocessing"]).get("centred", False) != FAMILIES[model["family"]].centred


def _taken(model: Mapping[str, Any]) -> UserError:
    origin = f"{model['source']} in {model['precision']}" if model["weights_hash"] else "an import"
    return UserError(
        f"The vectors named {model['name']!r} come from {origin}, with other weights or settings than "
        "these, and the two must not mix. Choose another --name."
    )
