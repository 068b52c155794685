"""The variance that allows for shared speakers, against sums over every two rows and against known cases."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

from earwitness.analysis import cluster_robust
from earwitness.analysis.cluster_robust import Clusters
from earwitness.analysis.discrimination import auc
from earwitness.analysis.group_means import GroupMeans
from earwitness.analysis.pooling import rank_speakers
from earwitness.analysis.shared_speakers import codes

seeds = given(st.integers(0, 2**32))
quickly = settings(derandomize=True, deadline=None, max_examples=20)


def pairs(seed, speakers=12, count=80):
    random = np.random.default_rng(seed)
    voices = random.integers(speakers, size=(count, 2))
    value = random.normal(size=speakers)[voices].sum(1) + random.normal(size=count)
    return pl.DataFrame({"speakers": [list(set(pair)) for pair in voices.tolist()], "value": value})


def error_of_mean(rows):
    values = rows["value"].to_numpy()
    return Clusters(rows).standard_error((values - values.mean()) / len(values))


@quickly
@seeds
def test_each_two_pairs_with_a_speaker_or_an_item_in_common_count_once(seed):
    rows = pairs(seed).with_columns(item=np.random.default_rng(seed).integers(40, size=80))
    pull, item = (rows["value"] - rows["value"].mean()).to_numpy() / 80, rows["item"].to_numpy()
    by_item = item[:, None] == item
    tied = by_item | np.array([[bool({*a} & {*b}) for a in rows["speakers"]] for b in rows["speakers"]])
    variances = [pull @ each @ pull / (1 - each.mean()) for each in (tied, by_item)]
    assert error_of_mean(rows)[0] ** 2 == approx(max(*variances, pull @ pull))


@quickly
@seeds
def test_names_and_the_order_of_rows_and_of_a_pair_change_nothing(seed):
    rows = pairs(seed)
    renamed = rows.reverse().with_columns(pl.col("speakers").list.eval(99 - pl.element()).list.reverse())
    assert error_of_mean(renamed) == approx(error_of_mean(rows))


@pytest.mark.parametrize("voices", [1, 2, 6])
def test_casts_that_never_meet_give_students_error_of_their_means(voices):
    cast = np.repeat(np.arange(8), 5)
    random = np.random.default_rng(0)
    value = random.normal(0, 2, 8)[cast] + random.normal(size=40)
    rows = pl.DataFrame({"speakers": (cast[:, None] * voices + np.arange(voices)).tolist(), "value": value})
    se, df = error_of_mean(rows)
    assert se == approx(stats.sem(value.reshape(8, 5).mean(1)))
    assert df == 7


def test_a_speaker_who_is_in_every_pair_is_no_source_of_error():
    rows = pairs(1).with_columns(pl.col("speakers").list.head(1))
    beside = rows.with_columns(speakers=pl.concat_list("speakers", 99))
    assert error_of_mean(beside) == approx(error_of_mean(rows))


def test_a_few_known_speakers_among_unknown_ones_leave_the_degrees_of_freedom():
    rows = pairs(2).with_columns(speakers=pl.Series([[1], [1], *[[]] * 78]))
    assert error_of_mean(rows)[1] == 79


def test_groups_of_different_speakers_get_welchs_test_of_the_speakers_means():
    random, speaker = np.random.default_rng(3), np.repeat(np.arange(10), 20)
    value = random.normal(0, 2, 10)[speaker] + random.normal(size=200)
    rows = pl.DataFrame({"speakers": speaker[:, None].tolist(), "group": speaker < 6, "value": value})
    means = value.reshape(10, 20).mean(1)
    expected, (found,) = (
        stats.ttest_ind(means[6:], means[:6], equal_var=False),
        GroupMeans(rows).pairs().to_dicts(),
    )
    assert (found["statistic"], found["df"]) == approx((expected.statistic, round(expected.df)))


def test_many_groups_are_kept_sparse_with_the_same_answer(monkeypatch):
    rows = pairs(4).with_columns(group=pl.col("speakers").list.min() % 3, listener=pl.int_range(80) % 7)
    rows = pl.concat(
        [rows, rows.filter(pl.col("speakers").list.contains(5)).with_columns(group=pl.lit(3, pl.Int64))]
    )
    dense = GroupMeans(rows).pairs()
    monkeypatch.setattr(cluster_robust, "_MOST_DENSE_CELLS", 0)
    assert GroupMeans(rows).pairs().select("se", "df").to_numpy() == approx(
        dense.select("se", "df").to_numpy()
    )


def heard(seed, items):
    """Twenty listeners on each speaker's items, and each speaker's true rate."""
    random, owner = np.random.default_rng(seed), np.repeat(np.arange(len(items)), items)
    item, listener = np.indices((len(owner), 20)).reshape(2, -1)
    speaker = random.normal(0.8, 0.4, len(items))
    effects = random.normal(0, 0.3, len(owner))[item] + random.normal(0, 0.3, 20)[listener]
    value = speaker[owner[item]] + effects + random.normal(size=len(item)) > 0
    rows = pl.DataFrame({"speaker": owner[item], "item": item, "listener": listener, "value": value})
    return rows, special.ndtr(speaker / (1 + 2 * 0.3**2) ** 0.5)


def test_pooled_rates_are_nearer_the_truth_and_cover_it_however_few_the_items():
    studies = [heard(seed, [1, 3, 10] * 8) for seed in range(60)]
    found = pl.concat(rank_speakers(rows).sort("speaker").with_columns(true=true) for rows, true in studies)
    true = pl.col("true")
    found = found.group_by("items").agg(
        covered=true.is_between("pooled_low", "pooled_high").mean(),
        width=(pl.col("pooled_high") - pl.col("pooled_low")).mean(),
        gain=((pl.col("rate") - true) ** 2 - (pl.col("pooled") - true) ** 2).mean(),
    )
    assert found["covered"].is_between(0.92, 0.98).all()
    assert found.sort("items")["width"].is_sorted(descending=True)
    assert found.filter(items=1)["gain"].item() > 0


def test_one_perfect_trial_ranks_below_ten_nearly_perfect_ones():
    rows, _ = heard(0, [1, 10, *[5] * 12])
    first = pl.col("speaker") == 0
    value = (
        pl.when(pl.col("speaker") == 1).then(pl.col("listener") != pl.col("item")).otherwise("value") | first
    )
    ranked = rank_speakers(rows.with_columns(value=value).remove(first, pl.col("listener") > 4))
    assert ranked.select("speaker", "above_average").row(0) == (1, True)
    assert ranked.filter(first).select("rate", "above_average").row(0) == (1, False)


def test_a_high_auc_is_covered_though_few_speakers_make_its_errors():
    speaker, target = np.indices((10, 20)).reshape(2, -1)
    rows = pl.DataFrame({"speakers": speaker[:, None].tolist(), "truth": target % 2 == 0})
    random, found = np.random.default_rng(0), []
    clusters, truth = Clusters(rows), rows["truth"].to_numpy()
    for _ in range(400):
        margins = 0.7 + random.normal(0, 0.4, 10)[speaker] + random.normal(0, 0.35, 200)
        found.append(clusters.proportion(*auc(np.where(truth, margins, -margins), truth), truth))
    # Two trials of two speakers, each with an SD of hypot(0.4, 0.35), are 1.4 apart on average.
    true = special.ndtr(1.4 / (2**0.5 * np.hypot(0.4, 0.35)))
    assert 0.92 < np.mean([each.low is not None and each.low < true < each.high for each in found]) < 0.99


@given(st.lists(st.integers(-5, 5), min_size=1), st.sampled_from([1, 10**6, 10**18, 0.5, "é"]))
def test_codes_are_places_among_the_sorted_labels(numbers, scale):
    labels = [number * scale for number in numbers]
    assert codes(pl.Series(labels)).tolist() == [sorted(set(labels)).index(label) for label in labels]
