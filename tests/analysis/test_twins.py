import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

from earwitness.analysis import twins
from earwitness.analysis.twins import TwinPair, clusters, default_epsilons, find_twins


def partition(labels, noise=None):
    groups = [frozenset(np.flatnonzero(np.equal(labels, label))) for label in set(labels) if label != noise]
    return {group for group in groups if len(group) > 1}


def on_a_circle(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_partitions_equal_those_of_r(test_data):
    folder = test_data / "r_reference"
    vectors = np.loadtxt(folder / "embeddings.csv", delimiter=",", skiprows=1, usecols=range(1, 13))
    runs = [run for run in json.loads((folder / "dbscan.json").read_text()) if run["min_samples"] == 2]
    assert len(runs) == 5
    for run, labels in zip(runs, clusters(vectors, [run["eps"] for run in runs]), strict=True):
        assert partition(labels) == partition(run["labels"], noise=0)


@given(st.integers(0, 999), st.integers(1, 90), st.sampled_from([5, 32]), st.sampled_from([3, 1000]))
def test_partitions_equal_scikit_learn_however_the_work_is_cut(seed, count, tile, links):
    vectors, radii = np.random.default_rng(seed).normal(size=(count, 4)), [0.02, 0.08, 0.2, 1.5]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(twins, "TILE", tile)
        patch.setattr(twins, "LINKS_AT_ONCE", links)
        found = clusters(vectors, radii)
    for radius, labels in zip(radii, found, strict=True):
        expected = DBSCAN(radius, min_samples=2, metric="cosine").fit_predict(vectors)
        assert partition(labels) == partition(expected, noise=-1)


def test_the_radius_is_inclusive_and_exact():
    below, at = clusters(on_a_circle(0, 60), [0.5 - 1e-9, 0.5])
    assert (len(set(below)), len(set(at))) == (2, 1)


def test_twins_are_two_speakers_alone_with_two_utterances_each():
    voices = {0: (0, 1), 1: (4, 5), 2: (60, 61), 3: (62,), 4: (120, 121), 5: (122, 123), 6: (124, 125)}
    vectors = on_a_circle(*(angle for angles in voices.values() for angle in angles))
    speakers = np.array([speaker for speaker, angles in voices.items() for _ in angles])
    assert find_twins(vectors, speakers, [0.01, 0.0005, 0.002]) == [TwinPair(0, 1, 0.002, (0, 1, 2, 3))]


@pytest.mark.lengthy
def test_memory_stays_linear_when_everything_is_linked():
    vectors = np.random.default_rng(0).normal(size=(9000, 8))
    tracemalloc.start()
    labels = clusters(vectors, [1.0, 2.0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(np.unique(labels)) == 1
    assert peak < 9000**2 * 4


@pytest.mark.parametrize("scale", [1, 0.1])
def test_the_default_grid_follows_the_scale_of_the_distances(scale):
    means = np.array([0, 10, 40, 70, 100, 130])
    vectors, speakers = (
        on_a_circle(*(scale * np.repeat(means, 2) + scale * np.tile([0, 1], 6))),
        np.arange(12) // 2,
    )
    grid = default_epsilons([(vectors, speakers)])
    assert grid[0] == pytest.approx(1 - np.cos(np.radians(9 * scale)), rel=0.1)
    assert find_twins(vectors, speakers, grid) == [TwinPair(0, 1, grid[0], (0, 1, 2, 3))]
