import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.stats import multivariate_normal
from sklearn.covariance import oas

from earwitness.analysis.detection import evaluate
from earwitness.analysis.plda import train_plda
from earwitness.analysis.similarity import Cosine, Voices, pair_scores
from earwitness.analysis.undefined import Undefined


def simulate(counts, width, seed=0):
    random, mixing = np.random.default_rng(seed), np.random.default_rng(99).normal(size=(2, width, width))
    speakers = np.repeat(np.arange(len(counts)), counts)
    means = random.normal(size=(len(counts), width)) @ mixing[0]
    return 3 + means[speakers] + 0.5 * random.normal(size=(len(speakers), width)) @ mixing[1], speakers


def covariances(vectors, speakers):
    """One-way analysis of variance, a speaker at a time, with scikit-learn's shrinkage."""
    groups = [vectors[speakers == speaker] for speaker in np.unique(speakers)]
    contrasts = np.vstack([np.linalg.svd(np.ones((1, len(g))))[2][1:] @ g for g in groups])
    within = oas(contrasts, assume_centered=True)[0]
    gaps = [(len(g), g.mean(axis=0) - vectors.mean(axis=0)) for g in groups]
    mean_square = sum(n * np.outer(gap, gap) for n, gap in gaps) / (len(groups) - 1)
    typical = (len(vectors) - sum(len(g) ** 2 for g in groups) / len(vectors)) / (len(groups) - 1)
    return (mean_square - within) / typical, within


def closed_form(training, speakers, dimensions):
    """The whole method again, ending in the ratio of joint Gaussian densities."""
    lda = eigh(*covariances(training, speakers))[1][:, -dimensions:]

    def prepare(vectors):
        reduced = (vectors - training.mean(axis=0)) @ lda
        return reduced / np.linalg.norm(reduced, axis=1, keepdims=True)

    between, within = covariances(prepare(training), speakers)

    def one_speaker(vectors):
        n = len(vectors)
        covariance = np.kron(np.ones((n, n)), between) + np.kron(np.eye(n), within)
        return multivariate_normal(np.tile(prepare(training).mean(axis=0), n), covariance).logpdf(
            prepare(vectors).ravel()
        )

    return lambda a, b: one_speaker(np.vstack([a, b])) - one_speaker(a) - one_speaker(b)


@pytest.mark.parametrize(("speakers", "width", "dimensions"), [(60, 10, 6), (7, 40, 6)])
def test_scores_equal_the_closed_form_for_enrolments_of_any_size(speakers, width, dimensions):
    training, labels = simulate(np.arange(speakers) % 4 + 2, width)
    plda, expected = train_plda(training, labels, dimensions), closed_form(training, labels, dimensions)
    tests = simulate([6, 4], width, seed=1)[0]
    groups = [tests[:1], tests[1:4], tests[4:6], tests[6:7], tests[7:]]
    voices = Voices(np.array([plda.project(g).sum(axis=0) for g in groups]), np.array([1, 3, 2, 1, 3]))
    first, second = np.nonzero(~np.eye(5, dtype=bool))
    assert pair_scores(plda, voices, first, second) == pytest.approx(
        [expected(groups[a], groups[b]) for a, b in zip(first, second, strict=True)], abs=1e-6
    )


def test_new_speakers_are_told_apart_better_than_by_cosine():
    vectors, speakers = simulate([4] * 100, 12, seed=1)
    first, second = np.triu_indices(len(vectors), 1)

    def eer(backend, vectors):
        scores = pair_scores(backend, Voices(backend.project(vectors), np.ones(400, int)), first, second)
        return evaluate(scores, speakers[first] == speakers[second]).eer

    assert eer(train_plda(*simulate([6] * 600, 12)), vectors) < eer(Cosine(), vectors - 3)


@pytest.mark.parametrize(
    ("counts", "dimensions", "message"),
    [([5, 5], None, "3 speakers"), ([1] * 9, None, "several utterances"), ([3] * 4, 4, "at most 3 dim")],
)
def test_too_little_data_is_named(counts, dimensions, message):
    with pytest.raises(Undefined, match=message):
        train_plda(*simulate(counts, 8), dimensions)


def test_copies_of_one_vector_per_speaker_are_refused():
    with pytest.raises(Undefined, match="how a voice varies"):
        train_plda(np.repeat(np.eye(4), 3, axis=0), np.repeat(np.arange(4), 3))
