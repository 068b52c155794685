"""Distances between speakers, and nearest neighbours.

The distance between two utterances is 1 - cosine. Between two speakers it is the mean over all pairs of
their utterances, which the speakers' mean unit vectors give without visiting the pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .similarity import Indices, Vectors, add_by_group, blocks, unit


@dataclass(frozen=True)
class SpeakerMeans:
    """For each speaker, the mean of their unit vectors, and the number of them."""

    means: Vectors
    counts: Indices

    def distances(self, first: Indices, second: Indices) -> Vectors:
        """The distance from each of `first` to the matching one of `second`."""
        return np.maximum(1 - np.vecdot(self.means[first], self.means[second]), 0)

    def own_distances(self, speakers: Indices) -> Vectors:
        """The mean distance between two utterances of each speaker. NaN for a speaker with only one."""
        counts = self.counts[speakers]
        return self.distances(speakers, speakers) * counts / np.where(counts > 1, counts - 1, np.nan)

    def may_be_one_person(self, first: Indices, second: Indices) -> NDArray[np.bool_]:
        """Whether each pair is as close as one of its two speakers is to themselves."""
        own = np.fmax(self.own_distances(first), self.own_distances(second))
        return self.distances(first, second) <= np.nan_to_num(own) + 1e-6


def speaker_means(vectors: Vectors, speakers: Indices) -> SpeakerMeans:
    """Summarise the vectors of speakers who are numbered from 0, without gaps."""
    counts = np.bincount(speakers)
    sums = np.zeros((len(counts), vectors.shape[1]))
    for block in blocks(len(vectors)):
        add_by_group(sums, speakers[block], unit(vectors[block]))
    return SpeakerMeans(sums / counts[:, None], counts)


def nearest(distances: Vectors, count: int) -> Indices:
    """The positions of the smallest finite distances, nearest first. The earlier position wins a tie."""
    limit = np.partition(distances, count - 1)[count - 1] if 0 < count < len(distances) else np.inf
    within = np.flatnonzero(np.isfinite(distances) & ~(distances > limit))
    return within[np.argsort(distances[within], kind="stable")[:count]]


def mutual_neighbours(
    ids: Indices, distances: Callable[[ArrayLike, ArrayLike], Vectors]
) -> list[tuple[int, int, float]]:
    """The pairs of `ids` who are each other's nearest, with their distance, which must be symmetric."""
    best, neighbour = np.full(len(ids), np.inf), np.arange(len(ids))
    for place in range(len(ids) - 1):
        later = np.arange(place + 1, len(ids))
        away = distances(ids[place], ids[later])
        if away.min() < best[place]:
            best[place], neighbour[place] = away.min(), later[away.argmin()]
        nearer = away < best[later]
        best[later[nearer]], neighbour[later[nearer]] = away[nearer], place
    return [
        (int(ids[a]), int(ids[b]), float(best[a]))
        for a, b in enumerate(neighbour)
        if a < b and neighbour[b] == a
    ]


def closest_pairs(speakers: SpeakerMeans, count: int) -> tuple[Indices, Indices]:
    """The `count` closest pairs of speakers, closest first, in memory linear in the speakers."""
    means = speakers.means
    best, cells = np.empty(0), np.empty(0, dtype=np.int64)
    for block in blocks(len(means), 256):
        distances = 1 - means[block] @ means[block.start :].T
        distances[np.tril_indices(len(distances))] = np.inf
        rows, columns = np.divmod(nearest(distances.ravel(), count), distances.shape[1])
        best = np.append(best, distances[rows, columns])
        cells = np.append(cells, (rows + block.start) * len(means) + columns + block.start)
        kept = nearest(best, count)
        best, cells = best[kept], cells[kept]
    return np.divmod(cells, len(means))
