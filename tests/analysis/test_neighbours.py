from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist

from earwitness.analysis.neighbours import closest_pairs, mutual_neighbours, nearest, speaker_means

RANDOM = np.random.default_rng(0)
SPEAKERS = np.repeat(np.arange(300), np.arange(300) % 4 + 1)
VECTORS = RANDOM.normal(size=(300, 30))[SPEAKERS] + 0.3 * RANDOM.normal(size=(len(SPEAKERS), 30))


def test_distances_are_means_over_pairs_of_utterances():
    means = speaker_means(VECTORS, SPEAKERS)
    between = cdist(VECTORS[SPEAKERS == 0], VECTORS[SPEAKERS == 3], "cosine").mean()
    assert means.distances(np.array([0]), np.array([3])) == pytest.approx([between])
    within = pdist(VECTORS[SPEAKERS == 3], "cosine").mean()
    assert means.own_distances(np.array([0, 3])) == pytest.approx([np.nan, within], nan_ok=True)


def test_closest_pairs_are_the_head_of_the_full_ranking():
    means = speaker_means(VECTORS, SPEAKERS)
    ranking = sorted(
        combinations(range(300), 2), key=lambda pair: -means.means[pair[0]] @ means.means[pair[1]]
    )
    assert list(zip(*closest_pairs(means, 40), strict=True)) == ranking[:40]
    assert len(closest_pairs(speaker_means(VECTORS[:6], SPEAKERS[:6]), 40)[0]) == 3


def test_one_person_under_two_names_is_flagged():
    copies = np.vstack([VECTORS, VECTORS[SPEAKERS == 3]])
    means = speaker_means(copies, np.append(SPEAKERS, [300] * 4))
    assert means.may_be_one_person(np.array([3, 3, 0]), np.array([300, 7, 4])).tolist() == [
        True,
        False,
        False,
    ]


def test_nearest_skips_the_undefined_and_keeps_ties_in_order():
    distances = np.array([0.5, np.nan, 0.1, np.inf, 0.5, 0.5])
    assert nearest(distances, 3).tolist() == [2, 0, 4]
    assert nearest(distances, 5).tolist() == nearest(distances, 9).tolist() == [2, 0, 4, 5]


@given(st.integers(0, 999), st.integers(2, 30))
def test_mutual_neighbours_are_the_pairs_that_single_linkage_joins_before_any_other(seed, count):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    found = mutual_neighbours(np.arange(count), lambda a, b: np.linalg.norm(points[a] - points[b], axis=1))
    expected = [(a, b, distance) for a, b, distance, size in linkage(points, "single") if size == 2]
    assert np.array(sorted(found)) == pytest.approx(np.array(sorted(expected)))
