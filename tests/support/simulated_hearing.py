"""A study without audio, whose simulated listeners attend to F0 and to one of two models."""

from itertools import combinations

import numpy as np
import polars as pl

SPEAKERS = [f"Talker{number:02}" for number in range(24)]
LISTENERS = [f"Hearer{number}" for number in range(8)]
STIMULI = [f"{speaker}/{take}" for speaker in SPEAKERS for take in range(3)]
CORPUS, STUDY = ("--corpus", "c"), ("--study", "rated")

_random = np.random.default_rng(0)


def _per_stimulus(width, within):
    values = np.repeat(_random.normal(size=(len(SPEAKERS), width)), 3, axis=0)
    return dict(zip(STIMULI, values + _random.normal(0, within, values.shape), strict=True))


VECTORS = {"heard": _per_stimulus(6, 0.6), "unheard": _per_stimulus(6, 0.6)}
MEASURED = {
    "f0_median": {key: 150 * np.exp(0.2 * z.item()) for key, z in _per_stimulus(1, 0.4).items()},
    "syllable_rate": {key: 4 + 0.5 * z.item() for key, z in _per_stimulus(1, 0.4).items()},
}
PAIRS = [(f"{speaker}/{a}", f"{speaker}/{b}") for speaker in SPEAKERS for a, b in combinations(range(3), 2)]
PAIRS += [(f"{a}/{n % 3}", f"{b}/{n // 3 % 3}") for n, (a, b) in enumerate(combinations(SPEAKERS, 2))]


def speaker(stimulus):
    return stimulus.partition("/")[0]


def cosine(model, a, b):
    x, y = VECTORS[model][a], VECTORS[model][b]
    return x @ y / np.linalg.norm(x) / np.linalg.norm(y)


def semitones(a, b):
    return abs(12 * np.log2(MEASURED["f0_median"][a] / MEASURED["f0_median"][b]))


def likeness(a, b):
    return cosine("heard", a, b) - 0.2 * semitones(a, b)


def ratings(hear=likeness, seed=1):
    """Every listener rates every pair from 0 to 100, half of them in the other order."""
    random = np.random.default_rng(seed)
    rows = [
        (listener, *pair[:: 1 - number % 2 * 2], round(55 + 8 * (hear(*pair) + bias + random.normal()), 1))
        for number, (listener, bias) in enumerate(zip(LISTENERS, random.normal(0, 0.4, 8), strict=True))
        for pair in PAIRS
    ]
    return pl.DataFrame(rows, ["listener", "stimulus_a", "stimulus_b", "rating"], orient="row")


def load_corpus(earwitness, folder, corpus="c", columns=("utterance", "speaker")):
    named = ("--corpus", corpus)
    rows = pl.DataFrame({"utterance": STIMULI, "speaker": list(map(speaker, STIMULI))})
    rows.select(columns).write_csv(folder / "utterances.csv")
    earwitness("ingest", "corpus", folder / "utterances.csv", *named)
    for model, vectors in VECTORS.items():
        np.savez(folder / f"{model}.npz", **vectors)
        earwitness("ingest", "embeddings", folder / f"{model}.npz", *named, "--model", model)
    measured = pl.DataFrame(
        {"utterance": STIMULI} | {name: list(by.values()) for name, by in MEASURED.items()}
    )
    measured.write_csv(folder / "measured.csv")
    earwitness("ingest", "measurements", folder / "measured.csv", *named)


def load_ratings(earwitness, file, rows, study="rated", corpus="c"):
    rows.write_csv(file)
    earwitness("ingest", "responses", file, "--study", study, "--corpus", corpus, "--rating-scale", "0:100")
