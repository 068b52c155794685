"""Lineups that share foils, against sums over every two rows and in simulated studies."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from earwitness.analysis.cluster_robust import Clusters
from earwitness.analysis.group_means import GroupMeans


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 2**32), st.integers(4, 30))
def test_the_variance_is_that_of_the_methods_page(seed, pool):
    random, target = np.random.default_rng(seed), np.repeat(np.arange(8), 5)
    lineups = [[100 + each, *random.choice(pool, 4, replace=False).tolist()] for each in target.tolist()]
    value = random.normal(size=108)[lineups].sum(1) + random.normal(size=40)
    pull, same = (value - value.mean()) / 40, target[:, None] == target
    shared = np.array([[len({*a} & {*b}) for a in lineups] for b in lineups]) * ~same
    items = pull @ pull / (1 - 1 / 40)
    targets = max(items, pull @ same @ pull / (1 - same.mean()))
    together, overlap = (shared**2).mean() / shared.mean(), shared.mean() / 4
    seen = max(pull @ shared @ pull + shared.mean() * targets, 0) / together
    hidden = shared[~same].mean() / together * (overlap + same.mean()) * (targets - items) / same.mean()

    se, df = Clusters(pl.DataFrame({"speakers": lineups})).standard_error(pull)
    assert se**2 == approx(targets + seen + hidden)
    part = (seen + hidden) / se**2
    assert df == min(7, int(1 / (part / int(1 / overlap + 1.500001) + (1 - part) / 7) + 0.500001))


def studies(sets):
    """Two groups that do not differ. Each has `sets` of five foils, and four targets for each set."""
    random, (cast, target, _) = np.random.default_rng(0), np.indices((2 * sets, 4, 6)).reshape(3, -1)
    voices = 9 * cast[:, None] + np.column_stack([target, np.tile(np.arange(4, 9), (len(cast), 1))])
    rows = pl.DataFrame({"speakers": voices.tolist(), "group": cast % 2})
    for _ in range(200):
        effects = random.normal(size=18 * sets)[voices] @ np.sqrt([1, *[0.2] * 5])
        yield GroupMeans(rows.with_columns(value=effects + random.normal(size=len(cast)))).pairs()


@pytest.mark.lengthy
@pytest.mark.parametrize("sets", [1, 2, 8])
def test_groups_with_foils_of_their_own_keep_the_level_and_gain_from_more_sets(sets):
    found = pl.concat(studies(sets))
    # A group's mean has a set's variance of 1, a target's of 1 and a lineup's of 1, each over their number.
    true = (2 * (1 + 1 / 4 + 1 / 24) / sets) ** 0.5
    assert (found["se"] ** 2).mean() ** 0.5 == approx(true, rel=0.2)
    assert (found["p"] < 0.05).mean() <= 0.08
