import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.analysis.cluster_robust import Clusters, difference
from earwitness.analysis.lineups import SuspectPicks, tredoux_interval


def simulated_lineups(random, listeners=24, targets=10):
    """Each listener hears two lineups with and two without each target, in each of two like conditions."""
    listener, target, condition, present, repeat = np.indices((listeners, targets, 2, 2, 2)).reshape(5, -1)
    evidence = (
        1.2 * present
        + random.normal(0, 0.3, (listeners, 2))[listener, present]
        + random.normal(0, 0.4, (targets, 2))[target, present]
        + random.normal(0, 0.2, (targets, 2, 2))[target, condition, present]
        + random.normal(size=len(target))
    )
    return pl.DataFrame(
        {
            "listener": listener,
            "item": ((target * 2 + condition) * 2 + present) * 2 + repeat,
            "target": target,
        }
        | {"condition": condition, "present": present == 1, "suspect": 1.0 * (evidence > 0.5)}
        | {"confidence": np.floor(2 * evidence).clip(1, 5)}
    ).with_columns(speakers=pl.concat_list("target"))


def picks_of(rows):
    return SuspectPicks(*(rows[name].to_numpy() for name in ("present", "suspect", "confidence")))


def rates(studies, **size):
    """How often intervals hold the true area and accuracy, and like conditions are found to differ."""
    random, found = np.random.default_rng(1), []
    everyone = picks_of(pl.concat(simulated_lineups(random, 10, 10) for _ in range(1000)))
    area, accuracy = everyone.partial_area(0.1)[0], everyone.accuracy(everyone.confidence >= 4, 0.5)[0]
    for _ in range(studies):
        rows = simulated_lineups(random, **size).sort("condition")
        picks, clusters = picks_of(rows), Clusters(rows)
        own = clusters.proportion(*(each / 0.1 for each in picks.partial_area(0.1)), picks.present)
        sure = clusters.proportion(*picks.accuracy(picks.confidence >= 4, 0.5), picks.present)
        curves = [picks_of(part) for part in rows.partition_by("condition")]
        limit = min(curve.roc()[2][-1] for curve in curves)
        (first, a), (second, b) = (curve.partial_area(limit) for curve in curves)
        error = clusters.standard_error(np.append(a, -b), 2 * rows["condition"].to_numpy() + picks.present)
        covered = own.low <= area / 0.1 <= own.high, sure.low <= accuracy <= sure.high
        found.append([*covered, difference(first - second, *error).p < 0.05])
    return np.mean(found, axis=0)


@pytest.mark.slow
def test_intervals_cover_and_the_test_holds_its_level_when_targets_and_listeners_differ():
    area, accuracy, false_positives = rates(studies=150)
    assert min(area, accuracy) >= 0.92 and false_positives <= 0.07


@given(seed=st.integers(0, 1000), share=st.floats(0.05, 1))
def test_a_partial_area_is_that_under_the_drawn_curve(seed, share):
    picks = picks_of(simulated_lineups(np.random.default_rng(seed), 3, 4))
    _, hits, false = picks.roc()
    grid = (np.arange(5000) + 0.5) / 5000 * (limit := share * false[-1])
    drawn = np.interp(grid, [0, *false], [0, *hits]).mean() * limit
    assert picks.partial_area(limit)[0] == pytest.approx(drawn, abs=1e-4)


@pytest.mark.parametrize("weights", [[1] * 6, [2, 1, 1, 1, 1, 1], [5, 1, 1, 1, 1, 1], [20, 1, 1, 1, 1, 1]])
@pytest.mark.parametrize("repeats", [1, 3])
def test_tredouxs_e_is_in_its_interval_for_fair_and_biased_lineups(weights, repeats):
    """Each of 40 listeners makes the same pick so many times."""
    random, shares = np.random.default_rng(1), np.array(weights) / sum(weights)
    low, high = np.array(
        [tredoux_interval(repeats * random.multinomial(1, shares, 40)) for _ in range(300)]
    ).T
    true = 1 / (shares @ shares)
    assert 0.91 < ((low <= true) & (true <= high + 1e-9)).mean() < 1
