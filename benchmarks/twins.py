"""The twin search on 50,000 simulated vectors of one sex, at five radii, against scikit-learn's DBSCAN.

earwitness is timed as a whole command: it starts, reads the vectors, searches, stores and publishes.
scikit-learn has the vectors in memory as float32, and every core. It runs once as its manual shows, with a
DBSCAN on cosine distance for each radius, and once tuned: a single neighbour graph of the unit vectors at
the largest radius, which the five runs share.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Comparison, earwitness, timed
from simulated_vectors import load, simulate
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from earwitness.api import connect

SPEAKERS, EACH = 2500, 20
EPSILONS = (0.25, 0.3, 0.35, 0.4, 0.45)


def plain(vectors: np.ndarray) -> list[np.ndarray]:
    return [DBSCAN(e, min_samples=2, metric="cosine", n_jobs=-1).fit_predict(vectors) for e in EPSILONS]


def tuned(vectors: np.ndarray) -> list[np.ndarray]:
    radii = np.sqrt(2 * np.array(EPSILONS))
    search = NearestNeighbors(radius=radii[-1], algorithm="brute", n_jobs=-1).fit(normalize(vectors))
    graph = search.radius_neighbors_graph(normalize(vectors), mode="distance", sort_results=True)
    return [DBSCAN(radius, min_samples=2, metric="precomputed").fit_predict(graph) for radius in radii]


def twins_in(utterances: pl.DataFrame, partitions: Iterable[np.ndarray]) -> dict[tuple[str, ...], float]:
    lowest = {}
    for epsilon, labels in zip(EPSILONS, partitions, strict=True):
        voices = (
            utterances.with_columns(label=labels)
            .filter(pl.col("label") >= 0)
            .group_by("label", "speaker")
            .len()
        )
        pairs = voices.filter(pl.len().over("label") == 2, pl.col("len").min().over("label") >= 2)
        for speakers in pairs.group_by("label").agg(pl.col("speaker").sort())["speaker"]:
            lowest.setdefault(tuple(speakers), epsilon)
    return lowest


def compare(scratch: Path) -> Iterator[Comparison]:
    utterances, vectors = simulate(SPEAKERS, EACH, seed=0, twins=100)
    store = load(scratch, "voices", utterances, vectors)
    grid = [part for epsilon in EPSILONS for part in ("--epsilon", epsilon)]
    ours, _ = timed(lambda: earwitness(store, "twins", "--corpus", "voices", "--model", "sim", *grid))
    stored = connect(store).voice_twins().select("speaker_a", "speaker_b", "epsilon")
    found = {(a, b): epsilon for a, b, epsilon in stored.iter_rows()}
    for against, search, target in (("DBSCAN", plain, 10), ("DBSCAN on one shared graph", tuned, 2)):
        theirs, partitions = timed(lambda search=search: search(vectors))
        if not found or twins_in(utterances, partitions) != found:
            raise AssertionError(f"{against} finds other twins")
        work = f"`twins`, {len(vectors):,} vectors, five ε, whole command"
        yield Comparison(
            work, f"scikit-learn's {against}", ours, theirs, target, f"the same {len(found)} pairs and ε"
        )
