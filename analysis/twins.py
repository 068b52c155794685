"""The search for voice twins of Gerlach et al. (2023): DBSCAN on cosine distance, over a grid of radii.

With `min_samples` 2, DBSCAN's clusters are the connected components of the graph that links utterances
within ε of each other. One pass over the upper triangle of the cosine matrix, a tile at a time, serves
every ε. Links are merged as they come, so memory stays linear in the vectors however large ε is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .similarity import Indices, Vectors, blocks, unit

TILE = 1024
LINKS_AT_ONCE = 1 << 20
# Tiles are computed in single precision. A distance this near an ε is computed again in double.
ROUNDING = 1e-5
# At the default radii, these shares of the speakers come within reach of another speaker.
LINKED_SHARES = (0.02, 0.05, 0.1, 0.2, 0.4)
SAMPLED_SPEAKERS = 256


@dataclass(frozen=True)
class TwinPair:
    """Two speakers, the lower number first, and the lowest ε at which they alone share a cluster."""

    first: int
    second: int
    epsilon: float
    members: tuple[int, ...]  # the rows of the vectors in that cluster


def find_twins(
    vectors: Vectors,
    speakers: Indices,
    epsilons: Sequence[float],
    advance: Callable[[int], object] = lambda done: None,
) -> list[TwinPair]:
    """Find the clusters of exactly two speakers, with two or more utterances each."""
    radii = sorted(set(epsilons))
    stride = int(speakers.max(initial=0)) + 1
    lowest: dict[tuple[int, int], TwinPair] = {}
    for epsilon, labels in zip(radii, clusters(vectors, radii, advance), strict=True):
        rows = np.lexsort((speakers, labels))
        codes = labels[rows].astype(np.int64) * stride + speakers[rows]
        voices, offsets, utterances = np.unique(codes, return_index=True, return_counts=True)
        _, starts, sizes = np.unique(voices // stride, return_index=True, return_counts=True)
        pairs = starts[sizes == 2]
        for start in pairs[(utterances[pairs] >= 2) & (utterances[pairs + 1] >= 2)]:
            first, second = (voices[start : start + 2] % stride).tolist()
            members = rows[offsets[start] : offsets[start + 1] + utterances[start + 1]]
            lowest.setdefault((first, second), TwinPair(first, second, epsilon, tuple(members.tolist())))
    return list(lowest.values())


def clusters(
    vectors: Vectors, radii: Sequence[float], advance: Callable[[int], object] = lambda done: None
) -> Indices:
    """A row of cluster labels for each of the rising `radii`. DBSCAN's noise points are clusters of one.

    `advance` is told of the work done, which adds up to the number of vectors.
    """
    units, limits = unit(vectors, np.float32), np.asarray(radii, dtype=np.float64)
    labels = np.tile(np.arange(len(vectors), dtype=np.int32), (len(radii), 1))
    pending: list[Indices] = []
    waiting = 0
    tiles = list(blocks(len(vectors), TILE))
    for number, rows in enumerate(tiles):
        for columns in tiles[number:]:
            cosines = units[rows] @ units[columns].T
            cells = np.flatnonzero(cosines >= np.float32(1 - limits[-1] - ROUNDING))
            a, b = cells // cosines.shape[1] + rows.start, cells % cosines.shape[1] + columns.start
            apart = (a < b) & (labels[0, a] != labels[0, b])
            a, b, distances = a[apart], b[apart], 1 - cosines.ravel()[cells[apart]].astype(np.float64)
            levels = np.searchsorted(limits, distances - ROUNDING)
            unsure = np.flatnonzero(levels != np.searchsorted(limits, distances + ROUNDING))
            for part in blocks(len(unsure)):
                exact = 1 - np.vecdot(unit(vectors[a[unsure[part]]]), unit(vectors[b[unsure[part]]]))
                levels[unsure[part]] = np.searchsorted(limits, exact - 1e-12)
            links = np.stack([levels, a, b])[:, levels < len(limits)]
            pending.append(links[:, labels[links[0], links[1]] != labels[links[0], links[2]]])
            waiting += pending[-1].shape[1]
            if waiting > LINKS_AT_ONCE or len(pending) > 4096 or number == len(tiles) - 1:
                _merge(labels, np.concatenate(pending, axis=1))
                pending, waiting = [], 0
        before, after = ((len(units) - edge) ** 2 // len(units) for edge in (rows.start, rows.stop))
        advance(before - after)
    return labels


def default_epsilons(groups: Sequence[tuple[Vectors, Indices]]) -> list[float]:
    """A grid that suits the embedding, from how near each speaker comes to any other in their group."""
    gaps = np.concatenate([_gaps_to_others(*group) for group in groups] or [np.empty(0)])
    gaps = gaps[np.isfinite(gaps) & (gaps > ROUNDING)]
    if not len(gaps):
        return []
    radii = np.quantile(gaps, LINKED_SHARES, method="lower") + ROUNDING
    steps = 10 ** (np.floor(np.log10(radii)) - 2)
    return sorted({float(f"{radius:.3g}") for radius in np.ceil(radii / steps) * steps})


def _gaps_to_others(vectors: Vectors, speakers: Indices) -> Vectors:
    """For a sample of speakers, the least distance from any utterance of theirs to another speaker's."""
    everyone = np.unique(speakers)
    sample = everyone[:: -(-len(everyone) // SAMPLED_SPEAKERS)]
    rows = np.flatnonzero(np.isin(speakers, sample))
    probes, owners = unit(vectors[rows], np.float32), speakers[rows]
    best = np.full(len(rows), -np.inf)
    for columns in blocks(len(vectors), TILE):
        others = unit(vectors[columns], np.float32)
        for part in blocks(len(rows), TILE):
            cosines = probes[part] @ others.T
            cosines[owners[part, None] == speakers[columns]] = -np.inf
            best[part] = np.maximum(best[part], cosines.max(axis=1))
    gaps = np.full(len(sample), np.inf)
    np.minimum.at(gaps, np.searchsorted(sample, owners), 1 - best)
    return gaps


def _merge(labels: Indices, links: Indices) -> None:
    """Join the clusters that each link (level, a, b) connects, at its level and at every larger one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    levels, a, b = links
    for level, row in enumerate(labels):
        ends = row[a[levels <= level]], row[b[levels <= level]]
        graph = coo_array((np.ones(len(ends[0]), dtype=bool), ends), (len(row), len(row)))
        row[:] = connected_components(graph, directed=False)[1][row]
