"""The forecast against the test that it predicts, and the pilot's shares against those that made it."""

import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx

from earwitness.analysis.group_means import GroupMeans
from earwitness.analysis.power import Plan, copied
from earwitness.analysis.power_sources import DEFAULT_SHARES, SOURCES, fit_pilot
from earwitness.analysis.undefined import Undefined

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def crossed(listeners, speakers):
    """Each speaker has 6 items, each of which is heard in both groups."""
    listener, speaker, item, group = np.indices((listeners, speakers, 6, 2)).reshape(4, -1)
    item = speaker * 6 + item
    rows = pl.DataFrame({"listener": listener, "item": item, "group": group, "trial": item * 2 + group})
    return rows.with_columns(decision="trial", speakers=pl.concat_list(pl.col("item") // 6))


def answered(rows, random):
    """The shares are 0.2 for speakers, 0.1 each for their slopes, items and listeners, and 0.5 for noise."""
    listener, item, group = rows["listener", "item", "group"].to_numpy().T

    def effect(of, share):
        return random.normal(0, share**0.5, of.max() + 1)[of]

    shared = effect(item // 6, 0.2) + effect(item // 6, 0.1) * (2 * group - 1) + effect(item, 0.1)
    return rows.with_columns(value=shared + effect(listener, 0.1) + effect(np.arange(len(item)), 0.5))


TRUE = dict.fromkeys(SOURCES, 0) | {"speaker": 0.2, "speaker_slope": 0.1, "item": 0.1, "listener": 0.1}
TRUE["residual"] = 0.5


def test_a_large_pilot_gives_the_shares_that_made_it():
    rows = answered(crossed(25, 80), np.random.default_rng(0))
    pilot = fit_pilot(rows.with_columns(value=pl.col("value") * 3 + 10 * pl.col("group")))
    assert dict(zip(SOURCES, pilot.shares, strict=True)) == approx(TRUE, abs=0.05)
    assert pilot.sds == approx([3, 3], rel=0.1)
    assert pilot.means[1] - pilot.means[0] == approx(10, abs=0.7)


def test_a_smaller_pilot_leaves_a_wider_interval():
    forecast = Plan(crossed(1, 12), np.array([*TRUE.values()]), np.ones(2)).forecast(20)
    small, large = (fit_pilot(answered(crossed(6, n), np.random.default_rng(0))) for n in (5, 60))
    widths = [np.ptp(forecast.power_range(0.45, pilot, estimated=False)) for pilot in (small, large)]
    assert widths[0] > 2 * widths[1] > 0
    assert np.ptp(forecast.power_range(0.45, large, estimated=True)) > widths[1]


def test_a_pilot_whose_answers_never_vary_is_refused():
    with pytest.raises(Undefined, match="all the same"):
        fit_pilot(crossed(4, 4).with_columns(value=1.0))


def test_the_forecast_has_the_true_error_and_the_default_tests_width():
    random, rows = np.random.default_rng(0), crossed(5, 8)
    forecast = Plan(crossed(1, 8), np.array([*TRUE.values()]), np.ones(2)).forecast(5)
    assert forecast.se == approx((4 * 0.1 / 8 + 2 * 0.5 / (5 * 48)) ** 0.5)
    found = pl.concat(GroupMeans(answered(rows, random)).pairs() for _ in range(300))
    assert forecast.interval_width == approx((found["high"] - found["low"]).mean(), rel=0.05)


@pytest.mark.lengthy
def test_the_forecast_has_the_default_tests_width_where_lineups_share_their_foils():
    def lineups(listeners):
        foils = pl.concat_list(100 + 4 * pl.col("group") + n for n in range(4))
        return crossed(listeners, 8).with_columns(speakers=pl.concat_list("speakers", foils))

    random, rows = np.random.default_rng(0), lineups(20)
    shares = np.array([{"item": 0.3, "residual": 0.7}.get(name, 0) for name in SOURCES])
    values = (0.3**0.5 * random.normal(size=48)[rows["item"]] for _ in range(100))
    found = pl.concat(
        GroupMeans(rows.with_columns(value=each + 0.7**0.5 * random.normal(size=rows.height))).pairs()
        for each in values
    )
    forecast = Plan(lineups(1), shares, np.ones(2)).forecast(20)
    assert forecast.interval_width == approx((found["high"] - found["low"]).mean(), rel=0.08)


def test_copies_have_new_voices_and_the_same_listeners():
    shares = np.array([*DEFAULT_SHARES.values()])
    thrice, whole = (Plan(rows, shares, np.ones(2)) for rows in (copied(crossed(1, 4), 3), crossed(1, 12)))
    assert thrice.forecast(10).se == approx(whole.forecast(10).se)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", ["same/different, within speakers", "lineup, counterbalanced lists", "sort, between items"]
)
def test_the_default_test_rejects_about_as_often_as_predicted(monkeypatch, case):
    """A quick part of the benchmark. With 300 studies, the real rate is itself uncertain by 5 points."""
    monkeypatch.syspath_prepend(BENCHMARKS)
    found = runpy.run_path(str(BENCHMARKS / "power.py"))["measure"](case, 300, seed=0)
    assert found["predicted"] == approx(found["real"], abs=0.1)
    assert found["predicted_width"] == approx(found["real_width"], rel=0.08)
