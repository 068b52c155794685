"""Embedding files of any supported format, as blocks of keys and vectors."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...store.errors import UserError, examples
from .ark import Vector, read_ark, read_scp
from .formats import foreign_format
from .headers import fold
from .text import extension, read_text
from .vector_tables import KEY_NAMES, TABLES, dimension_columns, key_name, read_vector_table
from .vmf import read_vmf

VECTORS_PER_BLOCK = 20_000
MAX_DIMENSIONS = 16_384
MAX_NPZ_BYTES = 8 * 1024**3


@dataclass(frozen=True)
class Block:
    """Some of a file's vectors, as the rows of a matrix. All are finite, and none is zero."""

    file: str
    keys: pl.Series
    vectors: NDArray[np.float32]


def read_vector_file(path: Path, keys: Path | None = None, model: str = "") -> Iterator[Block]:
    """Read Kaldi ark or scp, NPY (with a file of `keys`), NPZ, a table, or VOCALISE's vector of a `model`.

    Nothing is ever unpickled.
    Raises UserError if the file is damaged or empty, or its vectors are unusable or of several lengths.
    """
    kind = extension(path)
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if kind in (".npy", ".npz"):
        blocks = _read_numpy(path, keys)
    elif kind in (".parquet", ".pq"):
        blocks = _read_parquet(path)
    elif kind in TABLES:
        blocks = _sliced(path, *read_vector_table(path))
    elif kind == ".vmf":
        blocks = _gathered(path, [read_vmf(path, model)])
    else:
        blocks = _gathered(path, read_scp(path) if kind == ".scp" else read_ark(path))
    try:
        first = next(blocks, None)
    except UserError as error:
        raise foreign_format(path, b"") or error from None
    if first is None:
        raise UserError(f"{path} holds no vectors.")
    yield first
    yield from blocks


def _block(path: Path, keys: Sequence[str] | pl.Series, matrix: NDArray[Any]) -> Block:
    if matrix.dtype.kind not in "fiu" or not 0 < matrix.shape[1] <= MAX_DIMENSIONS:
        raise UserError(f"{path}: a vector must be from 1 to {MAX_DIMENSIONS:,} real numbers.")
    with np.errstate(over="ignore"):
        vectors = matrix.astype(np.float32)
    names = pl.Series("key", keys, dtype=pl.String).str.strip_chars().fill_null("")
    if (names == "").any():
        raise UserError(f"{path} has a vector without a key.")
    if (wrong := ~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1)).any():
        unusable = examples(names.gather(np.flatnonzero(wrong)))
        raise UserError(
            f"{path}: the vector of {unusable} is all zero, or holds NaN or infinity, "
            "so it cannot be compared. Remove it, or extract it again."
        )
    return Block(str(path), names, vectors)


def _gathered(path: Path, entries: Iterable[tuple[str, Vector]]) -> Iterator[Block]:
    entries = iter(entries)
    while part := list(islice(entries, VECTORS_PER_BLOCK)):
        keys, vectors = zip(*part, strict=True)
        if odd := next(((key, len(v)) for key, v in part if len(v) != len(vectors[0])), None):
            raise UserError(
                f"{path}: {odd[0]!r} has {odd[1]} numbers, but {keys[0]!r} has {len(vectors[0])}. Keep each "
                "model's vectors in a file of their own."
            )
        yield _block(path, keys, np.stack(vectors))


def _read_numpy(path: Path, keys_file: Path | None) -> Iterator[Block]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            yield from _sliced(path, _listed_keys(path, keys_file, loaded), loaded)
            return
        with loaded as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_NPZ_BYTES:
                raise UserError(f"{path} unpacks to more than {MAX_NPZ_BYTES // 1024**3} GB. Split it.")
            yield from _read_npz(path, archive, keys_file)
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        pickled = "pickle" in str(error) or "Python objects" in str(error)
        remedy = "Pickles are never loaded: save keys with `np.array(keys, dtype=str)`." if pickled else error
        raise UserError(f"{path} cannot be read as plain NumPy arrays. {remedy}") from None


def _read_npz(path: Path, archive: Any, keys_file: Path | None) -> Iterator[Block]:
    """Either a matrix beside an array of keys, or an array for each key."""
    arrays = {name: np.asarray(archive[name]) for name in archive.files} if len(archive.files) < 10 else {}
    labels = {
        n: a for n, a in arrays.items() if a.ndim == 1 and (a.dtype.kind in "US" or fold(n) in KEY_NAMES)
    }
    matrices = [a for a in arrays.values() if a.ndim > 1 and (labels or keys_file)]
    if len(matrices) != 1:
        yield from _gathered(path, ((name, _one_vector(path, name, archive[name])) for name in archive.files))
    elif keys_file:
        yield from _sliced(path, _listed_keys(path, keys_file, matrices[0]), matrices[0])
    else:
        keys = labels[key_name(path, list(labels))]
        yield from _sliced(
            path, (np.char.decode(keys) if keys.dtype.kind == "S" else keys.astype(str)).tolist(), matrices[0]
        )


def _one_vector(path: Path, name: str, array: Any) -> Vector:
    vector = np.atleast_1d(np.squeeze(array))
    if vector.ndim != 1 or vector.dtype.kind not in "fiu":
        raise UserError(
            f"{path}: {name!r} is not one vector. Save an array for each key, or one matrix beside an array "
            "called `keys`, or give --keys FILE."
        )
    return vector


def _listed_keys(path: Path, keys_file: Path | None, matrix: NDArray[Any]) -> list[str]:
    beside = (path.with_suffix(suffix) for suffix in (".keys", ".txt"))
    if keys_file := keys_file or next((file for file in beside if file.is_file()), None):
        return [line for line in read_text(keys_file).split("\n") if line.strip()]
    if np.squeeze(matrix).ndim == 1:
        return [path.stem]
    raise UserError(f"{path} does not say whose its vectors are. Give --keys FILE, with a key for each row.")


def _sliced(path: Path, keys: list[str], matrix: NDArray[Any]) -> Iterator[Block]:
    matrix = np.atleast_2d(matrix[:, 0] if matrix.ndim == 3 and matrix.shape[1] == 1 else matrix)
    if matrix.ndim != 2 or len(matrix) != len(keys):
        raise UserError(
            f"{path} has an array of shape {matrix.shape} for {len(keys):,} keys: it needs a row each."
        )
    for start in range(0, len(keys), VECTORS_PER_BLOCK):
        rows = slice(start, start + VECTORS_PER_BLOCK)
        yield _block(path, keys[rows], matrix[rows])


def _read_parquet(path: Path) -> Iterator[Block]:
    """A column of keys, and either a column of lists or a column for each dimension."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        for batch in pq.ParquetFile(path).iter_batches(VECTORS_PER_BLOCK):
            frame = pl.DataFrame(batch)
            labels = [c.name for c in frame if c.dtype == pl.String or fold(c.name) in KEY_NAMES]
            keys = frame[key_name(path, labels)].cast(pl.String)
            lists = [c for c in frame if isinstance(c.dtype, pl.List | pl.Array)]
            numbered = dimension_columns(c.name for c in frame if c.dtype.is_float())
            if len(lists) > 1 or not (lists or numbered):
                raise UserError(f"{path} needs one column of vectors, or numbered columns such as x0, x1, …")
            if not lists:
                yield _block(path, keys, frame[numbered].to_numpy())
                continue
            vectors = lists[0].cast(pl.List(pl.Float64))
            if vectors.has_nulls() or vectors.list.len().n_unique() > 1:
                raise UserError(f"{path} has vectors that are missing, or of several lengths.")
            yield _block(path, keys, vectors.explode().to_numpy().reshape(len(keys), -1))
    except (pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise UserError(f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}") from None
