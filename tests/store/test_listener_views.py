"""The sort, screening and difficulty views, against figures worked out here by other means."""

import numpy as np
import polars as pl
import pytest
from paper_fixtures import ingest, twins_scores
from pytest import approx
from r_answers import table
from scipy import stats
from sklearn.metrics import adjusted_rand_score, roc_curve

from earwitness.api import connect
from earwitness.store.snapshot import catalog

TWINS = table("twins_responses").with_columns(
    similarity=(pl.col("confidence") - 1) * (2 * pl.col("said_same") - 1)
)


@pytest.fixture(scope="module")
def db(papers):
    return connect(papers.folder)


def test_distributions_and_the_human_roc_count_every_response(db):
    counts = TWINS.filter(type="VT").group_by("similarity").len().sort("similarity")
    found = db.response_distribution(study="twins", condition="VT", measure="similarity")
    assert found.select("value", "responses").rows() == counts.rows()
    assert found["share"].sum() == approx(1)
    false_alarms, hits, _ = roc_curve(TWINS["type"] == "SS", TWINS["similarity"], drop_intermediate=False)
    found = db.human_roc(study="twins", order_by="-threshold")
    assert found["hit_rate"].to_numpy() == approx(hits[1:])
    assert found["false_alarm_rate"].to_numpy() == approx(false_alarms[1:])


def test_a_lineups_roc_counts_right_picks_and_divides_false_ones_by_its_size(earwitness):
    rows = [(2, "2", 3), (2, "2", 1), (2, "1", 3), (2, "absent", 2), (0, "4", 3), (0, "absent", 1)]
    frame = pl.DataFrame(rows, ["target_position", "response", "confidence"], orient="row")
    ingest(
        earwitness,
        "responses",
        frame.with_row_index("listener").with_columns(trial="target_position", lineup_size=4),
        "l",
        "--confidence-scale",
        "1:3",
    )
    found = connect(earwitness.folder).human_roc()
    assert found.select("threshold", "hit_rate", "false_alarm_rate").rows() == [
        (0, 2 / 4, 1 / 8),
        (2, 1 / 4, 1 / 8),
    ]


def test_the_adjusted_rand_index_is_scikit_learns(db):
    sorts = table("tasks_sorts").sort("listener", "trial")
    expected = [adjusted_rand_score(list(speakers), list(groups)) for *_, speakers, groups in sorts.rows()]
    found = db.sort_scores(study="tasks")
    assert found["adjusted_rand"].to_list() == approx(expected)
    assert found["group_count"].to_list() == [len(set(groups)) for groups in sorts["groups"]]
    (mean,) = db.sort_performance(study="tasks").to_dicts()
    assert mean["adjusted_rand_low"] < mean["adjusted_rand"] == approx(np.mean(expected))
    assert db.speaker_sort_performance(study="tasks")["sorts"].to_list() == [19] * 10
    assert db.sort_scores(study="tasks", subset="truth=same")["adjusted_rand"].to_list() == approx(expected)


def test_grouping_nothing_scores_full_marks_only_on_obriens_measure(earwitness):
    frame = pl.DataFrame(
        {"stimulus": list("abcde"), "speaker": list("xxyyy"), "group": ["1", "2", "3", "4", None]}
    )
    ingest(earwitness, "responses", frame.with_columns(listener=1, trial=1, target=pl.lit("x")), "s")
    db = connect(earwitness.folder)
    found = db.sort_scores().select(
        "recordings", "obrien_sensitivity", "obrien_specificity", "adjusted_rand", "bcubed_recall"
    )
    assert found.rows() == [(4, 1, 1, 0, 0.5)]
    assert db.listener_screening().select("responses", "one_answer").rows() == [(1, True)]
    assert db.co_grouping()["rate"].to_list() == [0] * 6


def test_screening_flags_the_slow_and_the_one_sided_and_excludes_nobody(earwitness):
    listener, trial = np.indices((20, 4)).reshape(2, -1)
    rt_ms = np.where(listener == 3, 9000, 1000 + 10 * listener) + trial
    response = np.where((listener == 7) | (trial < 2), "same", "different")
    ingest(
        earwitness,
        "responses",
        pl.DataFrame({"listener": listener, "trial": trial, "rt_ms": rt_ms, "response": response}),
        "s",
    )
    db = connect(earwitness.folder)
    flagged = db.listener_screening(where="flagged=true")
    assert flagged.select("listener", "time_outlier", "one_answer").rows() == [
        ("3", True, False),
        ("7", False, True),
    ]
    assert flagged["rt_z"][0] == approx(stats.zscore(rt_ms.reshape(20, 4).mean(1), ddof=1)[3])
    assert db.listener_agreement()["responses"].item() == 80
    earwitness("exclude", "3", "--study", "s", "--reason", "slow")
    assert db.listener_screening()["excluded_responses"].to_list() == [4] * 19


def scored_trials():
    means = (
        TWINS.group_by("trial").agg(pl.first("pair", "type"), pl.mean("said_same", "correct")).sort("trial")
    )
    return means.with_columns(score=twins_scores(0.5)["score"], target=pl.col("type") == "SS")


def accepted_at_equal_errors(trials):
    false_alarms, hits, thresholds = roc_curve(trials["target"], trials["score"], drop_intermediate=False)
    return trials["score"] >= thresholds[np.abs(1 - hits - false_alarms).argmin()]


def test_speaker_difficulty_uses_the_threshold_of_equal_errors_on_a_turned_scale(db):
    trials = scored_trials()
    accepted = accepted_at_equal_errors(trials)
    expected = (
        trials.with_columns(wrong=accepted != trials["target"])
        .group_by("pair")
        .agg(pl.mean("wrong", "correct"))
        .sort("pair")
    )
    found = db.speaker_difficulty(system="far").filter(pl.col("speaker").str.ends_with("a"))
    assert found["machine_error_rate"].to_list() == approx(expected["wrong"].to_list())
    assert found["human_error_rate"].to_list() == approx((1 - expected["correct"]).to_list())


def test_trials_that_the_two_sides_decide_otherwise_come_first_and_then_the_largest_gap(db):
    trials = scored_trials()
    human, score = trials["said_same"].to_numpy(), trials["score"].to_numpy()
    gap = stats.zscore(human, ddof=1) - stats.zscore(score, ddof=1)
    opposed = (human != 0.5) & ((human > 0.5) != accepted_at_equal_errors(trials).to_numpy())
    order, found = np.lexsort((-np.abs(gap), ~opposed)), db.trial_disagreement(system="far")
    assert (order != np.argsort(-np.abs(gap))).any()
    assert found["trial_key"].to_list() == trials["trial"][order].to_list()
    assert found["opposed"].to_list() == opposed[order].tolist()
    assert found["disagreement"].to_numpy() == approx(gap[order])
    assert db.trial_disagreement(system="far", group_by="truth").columns == found.columns


# These studies have no triplets.
@pytest.mark.lengthy
@pytest.mark.parametrize(
    "name", [name for name, view in catalog.views().items() if view.by and name != "odd_one_out_agreement"]
)
def test_groups_of_one_or_two_responses_give_numbers_or_nulls(db, name):
    few = "listener=L00|L01|L02|L35|L36"
    for groups in (["listener", "trial"], ["item"]):
        rows = db.view(name, subset=few, group_by=groups)
        # One trial has no z-score, and one listener has nobody to agree with.
        needs_more = name in ("trial_disagreement", "listener_agreement_intervals") and len(groups) == 2
        assert rows.height or needs_more
        for column in catalog.view(name).columns.values():
            assert not (column.required and rows[column.name].has_nulls()), column.name
            assert column.kind != "float" or rows[column.name].is_finite().all(), column.name
