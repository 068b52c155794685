from dataclasses import astuple

import numpy as np
import polars as pl
import pytest
import simulated_twins
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from r_answers import answers, table
from scipy import special, stats
from sklearn.metrics import roc_auc_score

from earwitness.analysis.correlation import compare_systems, correlate
from earwitness.analysis.discrimination import discrimination, type_two_auc
from earwitness.analysis.group_means import GroupMeans
from earwitness.analysis.group_tests import welch_anova
from earwitness.analysis.human_machine import human_threshold, noise_ceiling
from earwitness.analysis.ranking import rank_listeners
from earwitness.analysis.undefined import Undefined

TWINS = table("twins_responses").with_columns(
    item="pair",
    truth=pl.col("type") == "SS",
    value=(pl.col("confidence") - 1) * (2 * pl.col("said_same") - 1),
)


def crossed(seed, listeners=30, trials=200, noise=2.0):
    """Each trial has a true value of SD 1, which listeners and two systems see through noise."""
    random = np.random.default_rng(seed)
    listener, trial = np.indices((listeners, trials)).reshape(2, -1)
    true = random.normal(size=trials)
    first, second = (true + random.normal(0, sd, trials) for sd in (0.5, 1.5))
    value = true[trial] + random.normal(0, noise, len(trial))
    columns = {"true": true[trial], "first": first[trial], "second": second[trial], "value": value}
    return pl.DataFrame({"listener": listener, "trial": trial, "item": trial, **columns})


def test_areas_under_the_roc_are_procs():
    assert type_two_auc(TWINS).value == approx(answers("twins")["type2_auc"], rel=1e-9)
    assert discrimination(TWINS).human_auc.value == approx(answers("twins")["similarity_auc"], rel=1e-9)


def test_a_system_counts_once_a_trial_however_many_listeners_heard_it():
    rows = crossed(0).filter((pl.col("listener") < 2) | (pl.col("trial") < 50))
    rows = rows.with_columns(truth=pl.col("true") > 0, score="second")
    trials, result = rows.unique("trial"), discrimination(rows)
    assert result.system_auc.value == approx(roc_auc_score(trials["truth"], trials["score"]))
    assert result.system_auc.low < result.system_auc.value < result.system_auc.high
    assert result.eer_difference.estimate == approx(result.human_eer.value - result.system_eer.value)


def test_one_listeners_test_of_two_groups_on_the_same_items_is_the_paired_t_test():
    random = np.random.default_rng(0)
    first = random.normal(size=12)
    second = -first + random.normal(size=12)
    rows = pl.DataFrame(
        {"listener": 0, "item": [*range(12)] * 2, "group": [0] * 12 + [1] * 12, "value": [*first, *second]}
    )
    means, expected = GroupMeans(rows), stats.ttest_rel(first, second)
    assert means.pairs().select("statistic", "p").row(0) == approx((expected.statistic, expected.pvalue))
    assert means.test().p == approx(expected.pvalue)


def test_where_items_differ_by_condition_the_default_test_keeps_its_level_and_the_papers_does_not():
    significant = []
    for seed in range(200):
        rows = simulated_twins.study(seed).with_columns(group="condition", value="correct")
        means = rows.group_by("group", "listener").agg(pl.mean("value"))
        significant.append([GroupMeans(rows).test().p < 0.05, welch_anova(means).p < 0.05])
    default, paper = np.mean(significant, axis=0)
    print("false positives of the default test, and of Welch's:", default, paper)
    assert default <= 0.07 and paper > 0.5


def test_the_default_test_finds_gerlachs_effect():
    rows = simulated_twins.study(0, (0.85, 0.85, 0.55)).with_columns(group="condition", value="correct")
    assert GroupMeans(rows).test().p < 0.05


@pytest.mark.parametrize("listeners", [2, 5, 30])
def test_the_noise_ceiling_is_the_correlation_of_the_true_values(listeners):
    result = noise_ceiling(crossed(1, listeners, 1500, noise=1.5))
    assert result.ceiling.value == approx((1 + 1.5**2 / listeners) ** -0.5, abs=0.04)


def test_the_noise_ceilings_interval_is_its_spread_over_studies():
    found = [noise_ceiling(crossed(seed, 12, 40)).ceiling for seed in range(60)]
    noise = np.log(1 - np.array([(each.low, each.value, each.high) for each in found]) ** 2)
    margin = np.mean(noise[:, 1] - noise[:, 2]) / stats.t.ppf(0.975, 11)
    assert margin == approx(noise[:, 1].std(), rel=0.25)
    assert np.mean([each.low < (1 + 2**2 / 12) ** -0.5 < each.high for each in found]) >= 0.9


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3))
def test_shifting_or_scaling_scores_changes_no_correlation_comparison_or_error_rate(shift, factor):
    rows = crossed(6, 5, 40).with_columns(
        truth=pl.col("true") > 0, score="first", speakers=pl.concat_list(pl.col("trial") % 7)
    )

    def answers(rows):
        found = discrimination(rows)
        parts = (compare_systems(rows).difference, found.system_eer, found.system_auc, found.eer_difference)
        return [*correlate(rows).values(), *(value for part in parts for value in astuple(part))]

    assert answers(rows.with_columns(pl.col("score", "first") * factor + shift)) == approx(answers(rows))


def test_the_noise_ceiling_does_not_depend_on_row_order():
    rows = crossed(2)
    assert noise_ceiling(rows) == noise_ceiling(rows.reverse())


def test_the_less_noisy_system_tracks_listeners_better():
    rows = crossed(3)
    result, trials = compare_systems(rows), rows.group_by("trial").mean()
    assert result.first_r == approx(stats.pearsonr(trials["first"], trials["value"]).statistic)
    assert result.difference.low > 0


def test_the_standard_error_of_a_comparison_is_its_spread_over_studies():
    results = [compare_systems(crossed(seed, 10, 80)).difference for seed in range(150)]
    assert np.mean([each.se for each in results]) == approx(
        np.std([each.estimate for each in results]), rel=0.15
    )


def test_the_threshold_is_where_same_is_said_half_the_time():
    rows = crossed(4).with_columns(score=10 * pl.col("true") + 50)
    chance = special.expit((rows["score"].to_numpy() - 54) / 5)
    result = human_threshold(rows.with_columns(same=np.random.default_rng(0).random(rows.height) < chance))
    assert 53 < result.threshold.low < 54 < result.threshold.high < 55
    assert result.slope == approx(0.2, rel=0.1)


def test_a_short_lucky_run_ranks_below_a_long_good_one():
    random = np.random.default_rng(5)
    listener, trial = np.indices((30, 100)).reshape(2, -1)
    correct = random.random(3000) < np.where(listener == 1, 0.95, 0.6 + listener / 200)
    rows = pl.DataFrame({"listener": listener, "trial": trial, "correct": correct | (listener == 0)})
    ranked = rank_listeners(rows.filter((pl.col("listener") > 0) | (pl.col("trial") < 4)))
    assert ranked.select("listener", "rank", "above_average").row(0) == (1, 1, True)
    lucky = ranked.row(by_predicate=pl.col("listener") == 0, named=True)
    assert (lucky["accuracy"], lucky["above_average"]) == (1, False)
    assert lucky["shrunk_accuracy"] < 0.8


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5), st.integers(0, 2)), min_size=1, max_size=25))
def test_tiny_studies_give_finite_answers_or_a_reason(cells):
    trial, value = pl.col("trial"), pl.col("value")
    rows = pl.DataFrame(cells, ["listener", "trial", "value"], orient="row").with_columns(
        item=trial // 2, group=trial % 2, truth=trial > 2, score=trial * 0.1, first=trial % 3 * 1.0,
        second=trial * 1.0, same=value > 0, correct=value > 0, confidence=value + trial % 2,
    )  # fmt: skip
    for statistic in [
        discrimination, type_two_auc, noise_ceiling, compare_systems, human_threshold,
        correlate, rank_listeners,
        lambda rows: GroupMeans(rows).test(), lambda rows: GroupMeans(rows).pairs(),
    ]:  # fmt: skip
        try:
            shown = repr(statistic(rows))
        except Undefined:
            continue
        assert not any(word in shown for word in ("nan", "NaN", "inf", "j,", "j)"))
