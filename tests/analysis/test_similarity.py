import numpy as np
import pytest
from scipy.spatial.distance import cdist

from earwitness.analysis.normalisation import normalised_scores
from earwitness.analysis.similarity import Cosine, Voices, pair_scores
from earwitness.analysis.undefined import Undefined

VECTORS = np.random.default_rng(0).normal(size=(400, 24)).astype(np.float32)
VOICES = Voices(VECTORS, np.arange(400) % 3 + 1)
COSINES = 1 - cdist(VECTORS, VECTORS, "cosine")


def test_a_pair_scores_the_same_alone_among_a_few_and_among_all():
    first, second = np.triu_indices(400, 1)
    among_all = pair_scores(Cosine(), VOICES, first, second)
    assert among_all == pytest.approx(COSINES[first, second], abs=1e-8)
    few = np.random.default_rng(1).choice(len(first), 700)
    assert (pair_scores(Cosine(), VOICES, second[few], first[few]) == among_all[few]).all()
    assert pair_scores(Cosine(), VOICES, first[:1], second[:1]) == among_all[0]


@pytest.mark.parametrize("top", [20, 1000])
def test_adaptive_s_norm_equals_its_definition(top):
    first, second = np.arange(50), np.arange(50, 100)
    best = np.sort(COSINES[:100, 100:], axis=1)[:, -top:]
    z = [
        (COSINES[first, second] - best[side].mean(axis=1)) / best[side].std(axis=1)
        for side in (first, second)
    ]
    scores = normalised_scores(Cosine(), VOICES[:100], first, second, VOICES[100:], top)
    assert scores == pytest.approx(np.mean(z, axis=0), abs=1e-6)


def test_a_cohort_of_copies_is_refused():
    with pytest.raises(Undefined, match="same score"):
        normalised_scores(Cosine(), VOICES[:2], np.array([0]), np.array([1]), VOICES[np.array([9, 9])], 2)
