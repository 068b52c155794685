"""Vectors in Kaldi archives, binary or text, and the script files that point into them."""

import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...store.errors import UserError
from .corpora.kaldi import read_keyed
from .corpora.manifest import folders_above
from .text import read_bytes

Content = bytes | mmap.mmap
Vector = NDArray[np.floating]

_KEY = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\S{1,4096})[ \t]")
_TEXT_VECTOR = re.compile(rb"\s*\[([^\[\]\0]*)\]")
_END = re.compile(rb"\s*\Z")
_BINARY_TYPES = {b"\0BFV ": "<f4", b"\0BDV ": "<f8", b"\0BFM ": "<f4", b"\0BDM ": "<f8"}


def read_ark(path: Path) -> Iterator[tuple[str, Vector]]:
    """Yield each key and vector. Raises UserError if the archive is damaged or holds something else."""
    with _mapped(path) as content:
        position = 0
        while not _END.match(content, position):
            if not (entry := _KEY.match(content, position)):
                raise UserError(
                    f"{path} is not a Kaldi archive of vectors, or is cut off at byte {position:,}."
                )
            key = entry[1].decode(errors="replace")
            vector, position = _vector_at(content, entry.end(), path, key)
            yield key, vector


def read_scp(path: Path) -> Iterator[tuple[str, Vector]]:
    """Yield each key and the vector it points to. An archive that has moved is sought beside the script."""
    entries = read_keyed(path, "key", "place").select("key", "place", "_line").rows()
    places = []
    for key, place, line in entries:
        if not (found := re.fullmatch(r"(.*[^|]):(\d{1,15})", place or "")):
            raise UserError(f"{path}, line {line}: expected `key archive:offset`. Commands are never run.")
        places.append((found[1], int(found[2]), key, line))
    for name, group in groupby(sorted(places), key=lambda place: place[0]):
        rows = list(group)
        choices = (Path(name), path.parent / Path(name).name, *(f / name for f in folders_above(path.parent)))
        if not (archive := next((choice for choice in choices if choice.is_file()), None)):
            raise UserError(
                f"{path}, line {rows[0][3]}: there is no archive {name}. Put it beside this file."
            )
        with _mapped(archive) as content:
            for _, offset, key, _ in rows:
                yield key, _vector_at(content, offset, archive, key)[0]


@contextmanager
def _mapped(path: Path) -> Iterator[Content]:
    if path.suffix.lower() == ".gz" or not path.stat().st_size:
        yield read_bytes(path)
        return
    with path.open("rb") as file:
        # The map closes when nothing refers to it. Closing it here fails while a match or a traceback does.
        yield mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _vector_at(content: Content, position: int, path: Path, key: str) -> tuple[Vector, int]:
    """The vector that starts at a position, and where it ends."""
    token, place = content[position : position + 5], f"{path}, key {key[:80]!r}"
    try:
        if token in _BINARY_TYPES:
            # A size is a byte that says 4, then 4 bytes. A matrix has two sizes, and a vector one.
            sizes = "<xixi" if token.endswith(b"M ") else "<xi"
            start = position + 5 + struct.calcsize(sizes)
            *rows, length = struct.unpack(sizes, content[position + 5 : start])
            if rows in ([], [1]):
                end = start + length * np.dtype(_BINARY_TYPES[token]).itemsize
                if length <= 0 or end > len(content):
                    raise UserError(f"{place}: the archive is cut off or damaged here.")
                return np.frombuffer(content[start:end], _BINARY_TYPES[token]), end
        elif (text := _TEXT_VECTOR.match(content, position)) and b"\n" not in text[1].strip():
            return np.array(text[1].split(), dtype=np.float64), text.end()
    except (struct.error, ValueError):
        raise UserError(f"{place}: the archive is cut off or damaged here.") from None
    raise UserError(
        f"{place}: this is not one vector in Kaldi's form. Give an ark or scp of embeddings (not of "
        "frame-level features), or NPY, NPZ or Parquet. Pickles are never loaded."
    )
