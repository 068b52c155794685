"""Training a PLDA and scoring a trial list, on simulated vectors, against SpeechBrain's `PLDA_LDA`.

The sizes are about VoxCeleb1's: 1,200 training speakers with 120 vectors each, and 37,000 trials among
4,800 vectors of 40 others. Both sides centre, reduce to 150 dimensions by LDA, length-normalise and fit a
full-rank model; SpeechBrain runs its default ten iterations. It is given a ready trial index and told to skip
its checks, which would otherwise take most of its time.

The first rows have the vectors in memory on both sides. SpeechBrain names speakers by text, as its recipe
does, and then is tuned by numbering them. The last row runs `train plda` and `score` as whole commands,
against a script that imports SpeechBrain, loads the vectors, names speakers by text and writes the scores.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import Comparison, earwitness, timed

DIMENSIONS, TRIALS = 150, 37_000


def with_speechbrain(
    training: np.ndarray, speakers: np.ndarray, tests: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    from speechbrain.processing.PLDA_LDA import LDA, PLDA, Ndx, StatObject_SB, fast_PLDA_scoring

    def statistics(models: np.ndarray, vectors: np.ndarray) -> StatObject_SB:
        nothing, count = np.full(len(vectors), None), np.ones((len(vectors), 1))
        return StatObject_SB(models, np.arange(len(vectors)), nothing, nothing, count, vectors - centre)

    centre, lda = training.mean(axis=0, dtype=np.float64), LDA()
    reduced = lda.do_lda(statistics(speakers, training), DIMENSIONS)
    voices = lda.do_lda(statistics(np.arange(len(tests)), tests), DIMENSIONS, lda.transform_mat)
    reduced.norm_stat1()
    voices.norm_stat1()
    plda = PLDA(rank_f=DIMENSIONS)
    plda.plda(reduced)
    index = Ndx()
    index.modelset = index.segset = voices.modelset
    scores = fast_PLDA_scoring(voices, voices, index, plda.mean, plda.F, plda.Sigma, check_missing=False)
    return scores.scoremat[first, second]


def with_earwitness(
    training: np.ndarray, speakers: np.ndarray, tests: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    from earwitness.analysis.plda import train_plda
    from earwitness.analysis.similarity import Voices, pair_scores

    plda = train_plda(training, speakers, DIMENSIONS)
    return pair_scores(plda, Voices(plda.project(tests), np.ones(len(tests), int)), first, second)


def agreement(ours: np.ndarray, theirs: np.ndarray) -> str:
    """The two estimate the same model in different ways, so their scores agree closely and not exactly."""
    correlation = np.corrcoef(ours, theirs)[0, 1]
    if correlation < 0.999:
        raise AssertionError(f"the scores correlate at only {correlation:.4f}")
    return f"scores correlate at {correlation:.4f}"


def compare(scratch: Path) -> Iterator[Comparison]:
    from simulated_vectors import load, simulate

    (trained_on, training), (tested_on, tests) = simulate(1200, 120, seed=0), simulate(40, 120, seed=1)
    random = np.random.default_rng(0)
    first = random.integers(len(tests), size=TRIALS)
    second = np.where(np.arange(TRIALS) % 2, first // 120, random.integers(40, size=TRIALS)) * 120
    first, second = np.unique([first, second + (first + random.integers(1, 120, TRIALS)) % 120], axis=1)
    data = (training, trained_on["speaker"].rle_id().to_numpy(), tests, first, second)
    work = f"PLDA, {len(training):,} training vectors and {len(first):,} trials"

    ours, scores = timed(lambda: with_earwitness(*data), repeats=2)
    named = (training, trained_on["speaker"].to_numpy(), tests, first, second)
    for against, given, target in (("SpeechBrain, speakers numbered", data, 2), ("SpeechBrain", named, 20)):
        theirs, expected = timed(lambda given=given: with_speechbrain(*given), repeats=2)
        yield Comparison(f"{work}, in memory", against, ours, theirs, target, agreement(scores, expected))

    load(scratch, "train", trained_on, training)
    store = load(scratch, "test", tested_on, tests)
    keys = tested_on["utterance"]
    pl.DataFrame({"stimulus_a": keys[first], "stimulus_b": keys[second]}).write_csv(scratch / "trials.csv")
    earwitness(store, "ingest", "trials", scratch / "trials.csv", "--study", "test", "--corpus", "test")
    np.savez(scratch / "data.npz", *data)

    def commands() -> None:
        earwitness(
            store,
            "train",
            "plda",
            "--corpus",
            "train",
            "--model",
            "sim",
            "--name",
            "plda",
            "--dimensions",
            DIMENSIONS,
        )
        earwitness(store, "score", "--study", "test", "--model", "sim", "--backend", "plda")

    ours, _ = timed(commands)
    theirs, _ = timed(lambda: subprocess.run([sys.executable, __file__, scratch], check=True))
    stored = earwitness(store, "sql", "SELECT score FROM scores ORDER BY stimulus_a, stimulus_b", "--csv")
    same = agreement(pl.read_csv(stored.encode())["score"].to_numpy(), np.loadtxt(scratch / "scores.txt"))
    yield Comparison(f"{work}, whole commands", "A SpeechBrain script", ours, theirs, 2, same)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    training, numbers, *trials = np.load(folder / "data.npz").values()
    names = np.array([f"s0-{number:04}" for number in numbers], dtype=object)
    np.savetxt(folder / "scores.txt", with_speechbrain(training, names, *trials))
