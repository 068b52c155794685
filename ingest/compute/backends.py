"""Training the back ends that `score` uses: PLDA, and a cohort for s-norm."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from ...analysis.plda import train_plda
from ...analysis.similarity import Indices, Vectors, add_by_group, blocks
from ...analysis.undefined import Undefined
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ..corpora.selection import select_utterances, with_speakers, with_vectors
from .trained import Arrays, store_trained

log = logging.getLogger(__name__)

SMALLEST_COHORT = 10


@dataclass(frozen=True)
class Training:
    """What a back end was fitted to. `added` is false if the store had it already."""

    speakers: int
    utterances: int
    dimensions: int
    added: bool


@dataclass(frozen=True)
class TrainingSet:
    """Selected utterances, their vectors, and their speakers numbered from 0."""

    model_id: int
    where: Sequence[str]
    utterances: pl.DataFrame
    vectors: Vectors
    speakers: Indices


def read_training_set(store: Store, corpus: str, model: str, where: Sequence[str]) -> TrainingSet:
    """Raises UserError where no selected utterance has both a speaker and a vector."""
    with store.reading() as reader:
        row = reader.named(schema.model, model)
        utterances, vectors = with_vectors(
            reader, row, with_speakers(select_utterances(reader, corpus, where))
        )
    speakers = np.unique(utterances["speaker_id"].to_numpy(), return_inverse=True)[1]
    return TrainingSet(row["id"], where, utterances, vectors, speakers)


def store_plda(batch: Batch, name: str, data: TrainingSet, dimensions: int | None = None) -> Training:
    """Fit and store a PLDA back end. Raises UserError for too little data, or a name that is taken."""
    if name == "cosine":
        raise UserError("'cosine' is the built-in back end. Choose another --name.")
    try:
        plda = train_plda(data.vectors, data.speakers, dimensions)
    except Undefined as reason:
        raise UserError(f"Cannot train {name!r}: {reason}.") from None
    if data.speakers.max() < data.vectors.shape[1]:
        log.warning(
            "With fewer speakers than a vector has values, PLDA's likelihood ratios are overconfident. "
            "`earwitness calibrate` corrects them."
        )
    return _store(batch, name, "plda", data, asdict(plda), len(plda.between))


def store_cohort(batch: Batch, name: str, data: TrainingSet) -> Training:
    """Store each speaker's mean vector. Raises UserError for too few speakers, or a name that is taken."""
    counts = np.bincount(data.speakers)
    if len(counts) < SMALLEST_COHORT:
        raise UserError(f"A cohort needs at least {SMALLEST_COHORT} speakers, and there are {len(counts)}.")
    sums = np.zeros((len(counts), data.vectors.shape[1]))
    for block in blocks(len(data.vectors)):
        add_by_group(sums, data.speakers[block], data.vectors[block])
    return _store(batch, name, "cohort", data, {"means": sums / counts[:, None]}, sums.shape[1])


def _store(
    batch: Batch, name: str, kind: str, data: TrainingSet, parameters: Arrays, dimensions: int
) -> Training:
    settings = {
        "where": sorted(data.where),
        "dimensions": dimensions,
        "utterances": len(data.vectors),
        "checksum": zlib.crc32(data.vectors.data, zlib.crc32(data.speakers.astype("<i8").data)),
    }
    with batch.transaction() as transaction:
        stored = store_trained(transaction, name, kind, data.utterances, settings, parameters, data.model_id)
    return Training(int(data.speakers.max()) + 1, len(data.vectors), dimensions, bool(stored.added))
