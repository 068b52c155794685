"""Scoring pairs of voices with a back end, and the simplest back end: cosine."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating]
Indices = NDArray[np.integer]

ROWS_AT_ONCE = 4096
PAIRS_AT_ONCE = 1 << 16
# One matrix product beats row-by-row products until it computes this many cells for each one that is wanted.
CELLS_PER_PAIR = 16
# A matrix product's last bit varies with the matrix's shape. Rounding keeps that out of the scores.
DECIMALS = 8


@dataclass(frozen=True)
class Voices:
    """For each voice, the sum of its utterances' projected vectors, and their number."""

    sums: Vectors
    counts: Indices

    def __getitem__(self, rows: Indices | slice) -> "Voices":
        return Voices(self.sums[rows], self.counts[rows])

    def __len__(self) -> int:
        return len(self.counts)


class Backend(Protocol):
    """A way to score two voices that comes down to an inner product."""

    def project(self, vectors: Vectors) -> Vectors:
        """Map raw vectors to the space in which an enrolment's utterances add up."""
        ...

    def factors(self, left: Voices, right: Voices) -> tuple[Vectors, Vectors]:
        """Rows whose inner products are the scores. On each side, all voices have the same count."""
        ...


class Cosine:
    """The cosine of two vectors. An enrolment's vector is the mean of its utterances' raw vectors."""

    def project(self, vectors: Vectors) -> Vectors:
        return vectors

    def factors(self, left: Voices, right: Voices) -> tuple[Vectors, Vectors]:
        return unit(left.sums), unit(right.sums)


def unit(vectors: Vectors, dtype: type[np.floating] = np.float64) -> Vectors:
    """A copy with each row scaled to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return np.divide(vectors, np.where(lengths > 0, lengths, 1)[:, None], dtype=dtype)


def blocks(length: int, size: int = ROWS_AT_ONCE) -> Iterator[slice]:
    """Cut a range into slices, to bound the memory of a step."""
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def add_by_group(totals: Vectors, groups: Indices, vectors: Vectors) -> None:
    """Add each vector to the row of `totals` that its group names."""
    from scipy.sparse import csr_array

    present, rows = np.unique(groups, return_inverse=True)
    membership = csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), (len(present), len(rows)))
    totals[present] += membership @ vectors


def pair_scores(backend: Backend, voices: Voices, first: Indices, second: Indices) -> NDArray[np.float64]:
    """Score `voices[first]` against `voices[second]`. A score depends on its two voices alone."""
    scores = np.empty(len(first))
    for pairs in _same_values(
        voices.counts[first] * (voices.counts.max(initial=0) + 1) + voices.counts[second]
    ):
        for block in blocks(len(pairs), PAIRS_AT_ONCE):
            chosen = pairs[block]
            rows, a = _compact(first[chosen], len(voices))
            columns, b = _compact(second[chosen], len(voices))
            left, right = backend.factors(voices[rows], voices[columns])
            if len(rows) * len(columns) <= CELLS_PER_PAIR * len(chosen):
                scores[chosen] = (left @ right.T)[a, b]
            else:
                products = (np.vecdot(left[a[part]], right[b[part]]) for part in blocks(len(chosen), 256))
                scores[chosen] = np.concatenate(list(products))
    return scores.round(DECIMALS)


def score_matrix(backend: Backend, left: Voices, right: Voices) -> NDArray[np.float64]:
    """Score every voice on the left against every voice on the right."""
    scores = np.empty((len(left), len(right)))
    for rows in _same_values(left.counts):
        for columns in _same_values(right.counts):
            a, b = backend.factors(left[rows], right[columns])
            if scores.shape == (len(rows), len(columns)):
                return a @ b.T
            scores[np.ix_(rows, columns)] = a @ b.T
    return scores


def _same_values(values: Indices) -> list[Indices]:
    """The positions of each distinct value."""
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(values[order])) + 1) if len(values) else []


def _compact(indices: Indices, length: int) -> tuple[Indices, Indices]:
    """`np.unique` with its inverse, for indices below `length`, without a sort."""
    used = np.zeros(length, dtype=bool)
    used[indices] = True
    return np.flatnonzero(used), np.cumsum(used)[indices] - 1
