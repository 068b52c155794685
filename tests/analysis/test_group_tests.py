import numpy as np
import polars as pl
import pytest
from pytest import approx
from r_answers import answers, column, table
from scipy import stats

from earwitness.analysis import group_tests
from earwitness.analysis.same_different import differencing, independent_observation
from earwitness.analysis.tukey import tukey_critical, tukey_p
from earwitness.analysis.undefined import Undefined

R = answers("twins")
RESPONSES = table("twins_responses").with_columns(
    group="type", similarity=(pl.col("confidence") - 1) * (2 * pl.col("said_same") - 1)
)
PER_LISTENER = RESPONSES.group_by("listener", "group").agg(value=100 * pl.mean("correct"))


def test_welch_and_friedman_are_rs():
    welch, friedman = group_tests.welch_anova(PER_LISTENER), group_tests.friedman(PER_LISTENER)
    assert (welch.statistic, welch.df, welch.denominator_df, welch.p) == approx(
        list(R["welch"].values()), rel=1e-9, abs=0
    )
    assert (friedman.statistic, friedman.p) == approx(list(R["friedman"].values()), rel=1e-9, abs=0)


def test_games_howell_is_rstatixs_with_the_sign_turned():
    ours, theirs = group_tests.games_howell(group_tests.summarise(PER_LISTENER)), R["games_howell"]
    assert ours.select("first", "second").rows() == [(row["group1"], row["group2"]) for row in theirs]
    assert (-ours["estimate"]).to_list() == approx(column(theirs, "estimate"), rel=1e-9)
    assert ours["statistic"].abs().to_list() == approx(column(theirs, "statistic"), rel=1e-9)
    assert ours["df"].to_list() == approx(column(theirs, "df"), rel=1e-9)
    assert ours["p"].to_list() == approx(column(theirs, "p_unrounded"), abs=1e-7)
    # R's qtukey stops its search at 1e-4.
    assert (-ours["high"]).to_list() == approx(column(theirs, "conf.low"), abs=1e-6)
    assert (-ours["low"]).to_list() == approx(column(theirs, "conf.high"), abs=1e-6)


def test_gerlachs_published_means_give_the_published_p():
    summary = pl.DataFrame(
        {
            "group": ["DS", "SS", "VT"],
            "n": [50] * 3,
            "mean": [1204 / 15, 1181 / 15, 881 / 15],
            "sd": [9.54, 9.85, 13.78],
        }
    )
    p = group_tests.games_howell(summary)["p"]
    assert p[0] == approx(0.710, abs=5e-4)
    assert max(p[1], p[2]) < 0.001


@pytest.mark.parametrize("measure", ["confidence", "similarity"])
def test_kruskal_wallis_and_dunn_are_rs(measure):
    observations, theirs = RESPONSES.with_columns(value=measure), R[measure]
    test, pairs = group_tests.kruskal_wallis(observations), group_tests.dunn(observations)
    assert (test.statistic, test.df, test.p) == approx(
        (theirs["H"], theirs["df"], theirs["p"]), rel=1e-9, abs=0
    )
    assert (-pairs["statistic"]).to_list() == approx(column(theirs["dunn"], "statistic"), rel=1e-9)
    assert pairs["p_unadjusted"].to_list() == approx(column(theirs["dunn"], "p"), rel=1e-9, abs=0)
    assert pairs["p"].to_list() == approx(column(theirs["dunn"], "p.adj"), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "test", [group_tests.welch_anova, group_tests.kruskal_wallis, group_tests.dunn, group_tests.friedman]
)
@pytest.mark.parametrize(
    "rows", [PER_LISTENER.with_columns(value=1), PER_LISTENER.filter(group="DS"), PER_LISTENER.clear()]
)
def test_a_test_needs_two_groups_and_some_variation(test, rows):
    with pytest.raises(Undefined):
        test(rows)


def test_holm_keeps_order_and_skips_missing_values():
    adjusted = group_tests.holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert adjusted == approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


@pytest.mark.parametrize("means", [3, 10, 100])
def test_the_studentised_range_is_scipys(means):
    t, df = np.array([0.5, 2.0, 4.5, 3.0, 3.5]), np.array([5, 1, 2.5, 300, np.inf])
    assert tukey_p(t, means, df) == approx(stats.studentized_range.sf(t * 2**0.5, means, df), abs=1e-7)
    assert stats.studentized_range.sf(tukey_critical(means, df) * 2**0.5, means, df) == approx(0.05, abs=1e-7)


def test_the_same_different_models_are_psyphys():
    expected = pl.DataFrame(answers("dprime"))
    d_prime, criterion = expected.select("yes_no", "criterion").to_numpy().T
    ours = differencing(d_prime, criterion)
    assert ours == approx(expected["differencing"].to_numpy(), abs=1e-9, nan_ok=True)
    assert ours == approx(expected["psyphy_differencing"].to_numpy(), abs=1e-4, nan_ok=True)
    assert independent_observation(d_prime) == approx(
        expected["psyphy_independent"].to_numpy(), abs=1e-9, nan_ok=True
    )
