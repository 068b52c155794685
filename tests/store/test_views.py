"""The views on small studies whose answers were worked out on paper."""

import pytest
from pytest import approx
from scipy.stats import norm
from small_study_fixtures import PAIRS, by


def test_d_prime_corrects_both_rates(earwitness, load):
    same = [f"l{n},a1,A,a2,A,{'same' if n < 9 else 'different'}" for n in range(10)]
    different = [f"l{n},a1,A,b1,B,{'same' if n < 2 else 'different'}" for n in range(9)]
    load("responses", PAIRS, same + different)
    (row,) = earwitness.sql("FROM task_performance")
    assert row["d_prime"] == approx(1.7713, abs=5e-5)
    assert row["criterion"] == approx(-(norm.ppf(9.5 / 11) + norm.ppf(2.5 / 10)) / 2)
    assert (row["sensitivity"], row["specificity"], row["accuracy"]) == approx((9 / 10, 7 / 9, 16 / 19))
    assert (row["chance"], row["adjusted_sensitivity"]) == approx((0.5, 0.8))


def test_a_speaker_with_only_different_trials_is_null_in_those_cells_alone(earwitness, load):
    load("responses", PAIRS, ["l,a1,A,a2,A,same", "l,a1,A,b1,B,different"])
    rows = by(earwitness.sql("FROM speaker_sensitivity"), "speaker")
    assert (rows["B"]["sensitivity"], rows["B"]["d_prime"], rows["B"]["specificity"]) == (None, None, 1)
    assert (rows["A"]["target_responses"], rows["A"]["nontarget_responses"]) == (1, 1)
    assert rows["A"]["d_prime"] == approx(2 * norm.ppf(0.75))
    assert earwitness.sql("SELECT nontarget_responses AS n FROM task_performance") == [{"n": 1}]


def test_a_named_target_alone_owns_its_trial(earwitness, load):
    load("responses", PAIRS + ",target", ["l,a1,A,b1,B,different,B"])
    assert earwitness.sql("SELECT speaker FROM speaker_sensitivity") == [{"speaker": "B"}]


def test_non_answers_and_midpoints_are_in_no_rate_but_midpoints_are_in_means(earwitness, load):
    rows = ["k,a1,A,a2,A,5", "l,a1,A,a2,A,3", "m,a1,A,a2,A,", "n,a1,A,a2,A,2"]
    load("responses", PAIRS.replace("response", "rating"), rows, "--rating-scale", "1:5")
    (task,) = earwitness.sql("FROM task_performance")
    assert (task["hits"], task["target_responses"], task["non_answers"]) == (1, 2, 2)
    (condition,) = earwitness.sql("FROM confidence_by_condition")
    assert (condition["condition"], condition["responses"], condition["rating_mean"]) == (
        "same",
        3,
        approx(10 / 3),
    )


def test_confidence_is_summarised_by_condition_and_by_decision(earwitness, load):
    rows = ["k,a1,A,b1,B,same,5,VT", "l,a1,A,b1,B,different,2,VT", "m,a1,A,b1,B,different,2,VT"]
    load("responses", PAIRS + ",confidence,condition", rows, "--confidence-scale", "1:5")
    (row,) = earwitness.sql("FROM confidence_by_condition")
    assert (row["confidence_mean"], row["confidence_sd"], row["confidence_median"]) == approx((3, 3**0.5, 2))
    assert (row["condition"], row["similarity_median"], row["accuracy"]) == ("VT", -1, approx(2 / 3))
    levels = by(earwitness.sql("FROM confidence_accuracy"), "decision", "confidence")
    assert {key: (row["responses"], row["accuracy"]) for key, row in levels.items()} == {
        ("same", 5): (1, 0),
        ("different", 2): (2, 1),
    }


def test_a_lineup_has_five_outcomes_and_its_own_chance(earwitness, load):
    present = [f"l{n},a1,b1|a2|c1,{pick}" for n, pick in enumerate(["2", "2", "1", "absent"])]
    absent = [f"l{n},a1,b1|d1|c1,{pick}" for n, pick in enumerate(["absent", "3", "3"])]
    load("responses", "listener,probe,lineup,response", present + absent, "--pattern", "(?P<speaker>[a-d])")
    outcomes = earwitness.sql("SELECT outcome, count(*) AS n FROM responses GROUP BY ALL")
    assert {row["outcome"]: row["n"] for row in outcomes} == {
        "hit": 2,
        "foil_pick": 1,
        "miss": 1,
        "correct_rejection": 1,
        "false_pick": 2,
    }
    (row,) = earwitness.sql("FROM speaker_sensitivity")
    assert (row["speaker"], row["sensitivity"], row["chance"]) == ("a", 0.5, 0.25)
    assert row["d_prime"] == approx(norm.ppf(2.5 / 5) - norm.ppf(2.5 / 4 / 3))
    assert row["adjusted_specificity"] == approx((1 / 3 - 1 / 4) / (3 / 4))


def test_a_sort_is_scored_by_its_pairs(earwitness, load):
    rows = ["l,t,a1,A,x", "l,t,a2,A,x", "l,t,b1,B,x", "l,t,b2,B,y", "l,t,c1,C,z"]
    load("responses", "listener,trial,stimulus,speaker,group", rows)
    (task,) = earwitness.sql("FROM task_performance")
    counts = [
        task[name] for name in ("hits", "target_responses", "correct_rejections", "nontarget_responses")
    ]
    assert counts == [1, 2, 6, 8]
    # Three of the ten pairs are together, whichever recordings they are.
    assert task["chance"] == approx((2 * 0.3 + 8 * 0.7) / 10)
    assert task["adjusted_sensitivity"] == approx((0.5 - 0.3) / 0.7)
    speakers = by(earwitness.sql("FROM speaker_sensitivity"), "speaker")
    assert {key: row["nontarget_responses"] for key, row in speakers.items()} == {"A": 6, "B": 6, "C": 4}


def test_a_lineups_machine_score_is_the_targets_lead_over_the_best_foil(earwitness, load):
    rows = ["l,a1,b1|a2|c1,2", "l,a1,b1|d1|c1,absent", "l,a1,b1|a3|c1,1", "l,a1,b1|e1|c1,1"]
    load("responses", "listener,probe,lineup,response", rows, "--pattern", "(?P<speaker>[a-e])")
    distances = ["a1,b1,5", "a2,a1,1", "a1,c1,7", "a1,d1,4", "a1,a3,6"]
    load("scores", "stimulus_a,stimulus_b,score", distances, "--system", "y", "--scale", "distance")
    points = earwitness.sql("SELECT likeness FROM derived.point_score ORDER BY point_id")
    assert [row["likeness"] for row in points] == [4, -4, -1]
    (system,) = earwitness.sql("FROM system_performance")
    assert (system["targets"], system["nontargets"], system["unscored"]) == (2, 3, 1)


def test_correlation_pools_both_orders_and_is_null_for_a_constant(earwitness, load):
    rows = ["k,a1,A,b1,B,same", "l,b1,B,a1,A,different", "k,a1,A,c1,C,different", "k,a1,A,d1,D,same"]
    load("responses", PAIRS + ",confidence", [row + ",3" for row in rows], "--confidence-scale", "1:5")
    load("scores", "stimulus_a,stimulus_b,score", ["a1,b1,2", "c1,a1,1", "a1,d1,6"], "--system", "y")
    found = by(earwitness.sql("FROM human_machine_correlation WHERE subset = 'all'"), "measure")
    assert (found["same_rate"]["trials"], found["same_rate"]["spearman_rho"]) == (3, approx(1))
    assert found["same_rate"]["pearson_r"] == approx(2.5 / (0.5 * 14) ** 0.5)
    assert (found["confidence"]["pearson_r"], found["confidence"]["spearman_rho"]) == (None, None)


@pytest.mark.lengthy
def test_an_exclusion_applies_to_its_task_and_can_be_lifted(earwitness, load):
    load("responses", PAIRS, ["good,a1,A,a2,A,same", "bad,a1,A,a2,A,different"])
    load("responses", "listener,trial,lineup_size,target_position,response", ["bad,t,5,1,1"])
    before = earwitness.sql("FROM speaker_sensitivity")
    earwitness("exclude", "bad", "--study", "s", "--task", "same_different", "--reason", "no headphones")
    tasks = by(earwitness.sql("FROM task_performance"), "task")
    assert (tasks["same_different"]["sensitivity"], tasks["same_different"]["excluded_responses"]) == (1, 1)
    assert tasks["lineup"]["hits"] == 1
    assert set(by(earwitness.sql("FROM listener_performance"), "listener", "task")) == {
        ("good", "same_different"),
        ("bad", "lineup"),
    }
    assert (len(earwitness.sql("FROM responses")), len(earwitness.sql("FROM all_responses"))) == (2, 3)
    earwitness("exclude", "bad", "--study", "s", "--lift")
    assert earwitness.sql("FROM speaker_sensitivity") == before


def test_probit_equals_scipy(earwitness, load):
    load("responses", PAIRS, ["l,a1,A,a2,A,same"])
    points = [1e-300, 1e-12, 1e-5, 0.02, 0.075, 0.3, 0.5, 0.9, 0.93, 1 - 1e-9]
    rows = earwitness.sql(f"SELECT probit(p) AS z FROM unnest({[*points, 0, 1]}::DOUBLE[]) AS t (p)")
    assert [row["z"] for row in rows] == [*(approx(z, rel=1e-13) for z in norm.ppf(points)), None, None]


def test_every_view_and_column_has_a_comment_and_no_path_is_published(demo_store):
    public = "database_name = 's' AND schema_name = 'main' AND comment IS NULL"
    assert demo_store.sql(f"SELECT view_name FROM duckdb_views() WHERE {public}") == []
    assert demo_store.sql(f"SELECT table_name, column_name FROM duckdb_columns() WHERE {public}") == []
    for table in demo_store.sql("SELECT schema_name || '.' || table_name AS name FROM duckdb_tables()"):
        assert "earwitness-demo" not in str(demo_store.sql(f"FROM {table['name']}"))


@pytest.mark.lengthy
def test_each_pair_of_each_sort_has_an_id_of_its_own_that_later_sorts_leave_alone(earwitness, load):
    header, ids = "listener,trial,stimulus,group", "SELECT comparison_id FROM decisions ORDER BY 1 DESC"
    load("responses", header, [f"l,first,{voice},x" for voice in "abcd"])
    before = earwitness.sql(ids)
    load("responses", header, [f"l,second,{voice},x" for voice in "abe"], "--merge")
    load("responses", PAIRS, ["l,a,A,b,B,same"])
    after = earwitness.sql(ids)
    assert len({row["comparison_id"] for row in after}) == 6 + 3 + 1
    assert after[1:7] == before
    assert earwitness.sql("SELECT count(DISTINCT point_id) AS n FROM decisions") == [{"n": 6 + 2 + 1}]
