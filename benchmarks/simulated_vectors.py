"""Simulated speaker embeddings, and loading them into a store with the commands that users run."""

from pathlib import Path

import numpy as np
import polars as pl
from harness import earwitness

WIDTH = 192


def simulate(speakers: int, each: int, seed: int, twins: int = 0) -> tuple[pl.DataFrame, np.ndarray]:
    """Utterances with their speakers, and their vectors. The first speakers each have a twin."""
    random = np.random.default_rng(seed)
    means = random.normal(size=(speakers, WIDTH))
    means[:twins] = 0.85 * means[twins : 2 * twins] + 0.53 * means[:twins]
    means *= np.geomspace(1.6, 0.1, WIDTH)
    vectors = np.repeat(means, each, axis=0) + 0.45 * random.normal(size=(speakers * each, WIDTH))
    names = [f"s{seed}-{speaker:04}" for speaker in range(speakers) for _ in range(each)]
    keys = [f"{name}-{number % each:03}" for number, name in enumerate(names)]
    return pl.DataFrame({"utterance": keys, "speaker": names, "sex": "f"}), vectors.astype(np.float32)


def load(scratch: Path, corpus: str, utterances: pl.DataFrame, vectors: np.ndarray) -> Path:
    """Store a corpus with the vectors of model `sim`, and return the store's folder."""
    store, table, archive = scratch / "store", scratch / f"{corpus}.csv", scratch / f"{corpus}.npz"
    utterances.write_csv(table)
    np.savez(archive, keys=utterances["utterance"].to_list(), vectors=vectors)
    earwitness(store, "ingest", "corpus", table, "--corpus", corpus)
    earwitness(store, "ingest", "embeddings", archive, "--corpus", corpus, "--model", "sim")
    return store
