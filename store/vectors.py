"""Embeddings, between NumPy matrices and the store."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from . import schema
from .errors import UserError
from .reader import Reader
from .transaction import Stored, Transaction

VECTORS_PER_READ = 50_000


def put_vectors(
    transaction: Transaction, model: Mapping[str, Any], rows: pl.DataFrame, vectors: NDArray[np.floating]
) -> Stored:
    """Store a vector for each `utterance_id` in `rows`, for a row of the model table.

    Raises UserError for vectors of another length than the model's, or with values that are not finite.
    """
    matrix = np.ascontiguousarray(vectors, dtype="<f4")
    if matrix.shape[1] != model["dimensions"]:
        raise UserError(
            f"Model {model['name']!r} has vectors of {model['dimensions']} numbers, and these have "
            f"{matrix.shape[1]}. Store them under another name."
        )
    if not np.isfinite(matrix).all():
        raise UserError("A vector holds NaN or infinity, and cannot be stored.")
    blobs = pl.Series("vector", [row.tobytes() for row in matrix], dtype=pl.Binary)
    return transaction.put(schema.embedding, rows.with_columns(blobs, model_id=pl.lit(model["id"])))


def read_vectors(
    reader: Reader, model: Mapping[str, Any], utterance_ids: pl.Series
) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
    """Which of these distinct utterances have a vector, and those vectors as rows in the same order."""
    table, ids = schema.embedding, utterance_ids.to_numpy()
    found = np.zeros(len(ids), dtype=bool)
    matrix = np.empty((len(ids), model["dimensions"]), dtype=np.float32)
    order = np.argsort(ids)
    for start in range(0, len(ids), VECTORS_PER_READ):
        places = order[start : start + VECTORS_PER_READ]
        select = sa.select(table.c.utterance_id, table.c.vector).where(
            table.c.model_id == model["id"], reader.among(table.c.utterance_id, ids[places].tolist())
        )
        if rows := reader.connection.execute(select).all():
            stored_ids, blobs = zip(*rows, strict=True)
            at = places[np.searchsorted(ids[places], stored_ids)]
            found[at] = True
            matrix[at] = np.frombuffer(b"".join(blobs), dtype="<f4").reshape(len(rows), -1)
    return found, matrix if found.all() else matrix[found]


def count_speakers(reader: Reader, corpus: str, model: str) -> int:
    """How many of a corpus's speakers have a vector of that model, for an utterance of speech."""
    speaker, utterance, embedding = schema.speaker.c, schema.utterance.c, schema.embedding.c
    embedded = sa.exists().where(
        embedding.model_id == reader.named(schema.model, model)["id"], embedding.utterance_id == utterance.id
    )
    counted = sa.select(sa.func.count(speaker.id)).where(
        speaker.corpus_id == reader.named(schema.corpus, corpus)["id"],
        sa.exists().where(utterance.speaker_id == speaker.id, utterance.kind == "speech", embedded),
    )
    return reader.connection.execute(counted).scalar_one()
