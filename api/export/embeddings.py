"""A model's vectors as NPZ, a Kaldi archive or Parquet, a block at a time."""

import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from ...store import schema
from ...store.errors import UserError
from ...store.folder import Store
from ...store.vectors import VECTORS_PER_READ, read_vectors
from .files import require_free, written
from .kaldi import require_kaldi_keys

FORMATS = (".npz", ".ark", ".parquet")

Blocks = Iterator[tuple[pl.Series, NDArray[np.float32]]]


def export_embeddings(
    store: Store, corpus: str, model: str, path: Path, *, enrolments: bool = False, overwrite: bool = False
) -> int:
    """Write the vectors of a corpus's utterances, or of its enrolments, and return how many.

    An archive gets its `.scp` beside it. Raises UserError if there are none.
    """
    require_free(path, FORMATS, overwrite=overwrite)
    utterance, embedding, suffix = schema.utterance, schema.embedding, path.suffix.lower()
    with store.reading() as reader:
        row = reader.named(schema.model, model)
        select = sa.select(utterance.c.id, utterance.c.key).join(embedding)
        owners = reader.query(
            select.where(
                utterance.c.corpus_id == reader.named(schema.corpus, corpus)["id"],
                (utterance.c.kind == "enrolment") if enrolments else (utterance.c.kind != "enrolment"),
                embedding.c.model_id == row["id"],
            )
        ).sort("key")
        if owners.is_empty():
            kind, option = ("enrolment", "without") if enrolments else ("utterance", "with")
            raise UserError(
                f"No {kind} of corpus {corpus!r} has a stored vector of model {model!r}. Run "
                f"`earwitness embed` first, or try {option} --enrolments."
            )
        blocks = (
            (part["key"], read_vectors(reader, row, part["id"])[1])
            for part in owners.iter_slices(VECTORS_PER_READ)
        )
        with written(path) as draft:
            if suffix == ".npz":
                _write_npz(draft, blocks, owners["key"], row["dimensions"])
            elif suffix == ".parquet":
                _write_parquet(draft, blocks, row["dimensions"])
            else:
                require_kaldi_keys(owners["key"])
                require_free(path.with_suffix(".scp"), overwrite=overwrite)
                _write_ark(draft, blocks, path)
    return owners.height


def _write_npz(draft: Path, blocks: Blocks, keys: pl.Series, dimensions: int) -> None:
    with zipfile.ZipFile(draft, "w") as archive:
        with archive.open("keys.npy", "w", force_zip64=True) as file:
            np.save(file, np.array(keys.to_list(), dtype=str))
        with archive.open("vectors.npy", "w", force_zip64=True) as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": (len(keys), dimensions)}
            np.lib.format.write_array_header_1_0(file, header)
            for _, vectors in blocks:
                file.write(vectors.astype("<f4").tobytes())


def _write_parquet(draft: Path, blocks: Blocks, dimensions: int) -> None:
    import pyarrow.parquet as pq

    types = {"utterance": pl.String, "vector": pl.Array(pl.Float32, dimensions)}
    with pq.ParquetWriter(draft, pl.DataFrame(schema=types).to_arrow().schema) as writer:
        for keys, vectors in blocks:
            writer.write_table(pl.DataFrame({"utterance": keys, "vector": vectors}).to_arrow())


def _write_ark(draft: Path, blocks: Blocks, path: Path) -> None:
    with (
        written(path.with_suffix(".scp")) as script_draft,
        script_draft.open("w", encoding="utf-8", newline="\n") as script,
        draft.open("wb") as archive,
    ):
        name, position = path.absolute(), 0
        for keys, vectors in blocks:
            header = b"\0BFV " + struct.pack("<bi", 4, vectors.shape[1])
            for key, vector in zip(keys, vectors.astype("<f4"), strict=True):
                position += archive.write(f"{key} ".encode())
                script.write(f"{key} {name}:{position}\n")
                position += archive.write(header + vector.tobytes())
