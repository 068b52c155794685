"""Catch trials, likeness, spoofs, designated suspects and likelihood ratios, worked out on paper."""

from math import log, log2

import pytest
from pytest import approx
from scipy.stats import norm
from small_study_fixtures import PAIRS, by

from earwitness.api import UserError, connect, questions
from earwitness.store.snapshot import catalog

SCORES = "stimulus_a,stimulus_b,score"
KEYED_SCORES = "stimulus_a,stimulus_b,truth,score"


def test_catch_trials_are_counted_apart_and_serve_screening_alone(earwitness, load):
    real = [("a1,A,a2,A", 5, 0.4), ("a1,A,b1,B", 2, 0.4), ("a1,A,c1,C", 5, 0.6), ("b1,B,c1,C", 2, 0.6)]
    rows = [f"{who},{pair},{rating}" for who in ("keen", "deaf") for pair, rating, _ in real]
    rows += ["keen,a1,A,a1,A,6", "keen,b1,B,b1,B,6", "deaf,a1,A,a1,A,1", "deaf,b1,B,b1,B,6"]
    load("responses", PAIRS.replace("response", "rating"), rows, "--rating-scale", "1:6")
    scores = [f"{pair[:2]},{pair[5:7]},{score}" for pair, _, score in real]
    load("scores", SCORES, [*scores, "a1,a1,1", "b1,b1,1"], "--system", "y")
    db = connect(earwitness.folder)

    assert db.task_performance().select("target_responses", "non_answers").rows() == [(2, 0)]
    found = db.human_machine_correlation(measure="rating", subset="all")
    assert found.select("trials", "pearson_r").rows() == [(4, approx(0))]
    assert db.system_performance().select("targets", "nontargets", "unscored").rows() == [(1, 3, 0)]
    assert db.speaker_difficulty(speaker="A")["target_score_mean"].to_list() == [0.4]
    assert db.listener_screening().select(
        "listener", "responses", "catch_responses", "catch_errors", "failed_catch", "flagged"
    ).rows() == [("deaf", 4, 2, 1, True, True), ("keen", 4, 2, 0, False, False)]
    assert db.responses()["catch"].sum() == 4

    earwitness("exclude", "deaf", "--study", "s", "--reason", "failed the catch trials")
    (study,) = db.studies().to_dicts()
    assert [study[f"{kind}_response_count"] for kind in ("included", "catch", "excluded")] == [4, 2, 6]
    assert (study["included_listener_count"], study["excluded_listener_count"]) == (1, 1)


def test_likeness_is_neither_right_nor_wrong(earwitness, load):
    rows = ["l,a1,A,a2,A,5,likeness", "l,a1,A,b1,B,4,likeness", "l,a1,A,c1,C,1,identity"]
    load("responses", PAIRS.replace("response", "rating,question"), rows, "--rating-scale", "1:5")
    sort = ["l,t,a1,A,x,likeness", "l,t,a2,A,x,likeness", "l,t,b1,B,y,likeness"]
    load("responses", "listener,trial,stimulus,speaker,group,question", sort)
    db = connect(earwitness.folder)
    found = db.task_performance(group_by="question")
    assert found.select("task", "question", "accuracy", "chance", "non_answers").rows() == [
        ("same_different", "identity", 1, 0.5, 0),
        ("same_different", "likeness", None, None, 0),
        ("sort", "likeness", None, None, 0),
    ]
    assert db.responses()["outcome"].drop_nulls().to_list() == ["correct_rejection"]
    assert db.confidence_by_condition(task="same_different")["rating_mean"].to_list() == [2.5, 5]
    assert db.sort_scores().select("group_count", "adjusted_rand", "obrien_chance").rows() == [
        (2, None, None)
    ]


def test_a_listener_who_finds_all_voices_unlike_to_different_degrees_is_not_flagged(earwitness, load):
    rows = ["keen,a,b,1", "keen,a,c,2", "idle,a,b,1", "idle,a,c,1"]
    header = "question,listener,stimulus_a,stimulus_b,rating"
    load("responses", header, [f"likeness,{row}" for row in rows], "--rating-scale", "1:7")
    assert earwitness.sql("SELECT listener FROM listener_screening WHERE one_answer") == [
        {"listener": "idle"}
    ]


def test_only_a_pick_of_the_designated_suspect_is_a_false_identification(earwitness, load):
    rows = ["a,present,6,1,,1", "b,absent,6,0,1,1", "c,absent,6,0,1,2", "d,absent,6,0,1,absent"]
    load("responses", "listener,trial,lineup_size,target_position,suspect_position,response", rows)
    db = connect(earwitness.folder)
    assert db.responses()["outcome"].to_list() == ["hit", "suspect_pick", "false_pick", "correct_rejection"]
    (task,) = db.task_performance().to_dicts()
    assert task["false_identification_rate"] == approx(1 / 3)
    assert task["d_prime"] == approx(norm.ppf(1.5 / 2) - norm.ppf(1.5 / 4))
    assert task["criterion"] == approx(-(norm.ppf(1.5 / 2) + norm.ppf(2.5 / 4)) / 2)


def test_a_spoof_of_a_speaker_is_neither_a_target_nor_a_non_target(earwitness, load):
    trials = ["ann1,ann2,same", "ann1,bea1,different", "ann1,ann_clone,spoof", "ann1,ann_poor,spoof"]
    load("trials", "stimulus_a,stimulus_b,truth", trials, "--pattern", "(?P<speaker>[a-z]{3})")
    load(
        "scores",
        SCORES,
        ["ann1,ann2,2", "ann1,bea1,-2", "ann1,ann_clone,3", "ann1,ann_poor,1"],
        "--system",
        "y",
    )
    load("responses", "listener,stimulus_a,stimulus_b,response", ["l,ann1,ann_clone,same"])
    db = connect(earwitness.folder)
    found = db.system_performance()
    assert found.select(
        "targets", "nontargets", "eer", "spoofs", "spoof_eer", "spoof_accept_rate"
    ).rows() == [(1, 1, 0, 2, 0.5, 0.5)]
    assert db.decisions().select("condition", "truth", "is_target", "correct").rows() == [
        ("spoof", "spoof", None, None)
    ]
    asked = {"study": "s", "system": "y"}
    spoofs = db.sql(questions.pair_scores(db.current_snapshot(), **asked, subset="truth=spoof"))
    assert sorted(spoofs["score"]) == [1, 3]
    with pytest.raises(UserError, match="Scores have no 'rt_ms'"):
        questions.pair_scores(db.current_snapshot(), **asked, subset="rt_ms>1")


def test_each_way_of_writing_a_likelihood_ratio_gives_one_cllr(earwitness, load):
    ratios = {"a1,a2,same": 100, "b1,b2,same": 10, "a1,b1,different": 0.01, "a2,b2,different": 0.1}
    for scale, written in {"lr": float, "llr": log, "log10_lr": lambda ratio: log(ratio, 10)}.items():
        rows = [f"{pair},{written(ratio)}" for pair, ratio in ratios.items()]
        load("scores", KEYED_SCORES, rows, "--system", scale, "--scale", scale)
    systems = by(earwitness.sql("FROM system_performance"), "system")
    assert [row["cllr"] for row in systems.values()] == approx([(log2(1.01) + log2(1.1)) / 2] * 3)
    found = earwitness.sql("SELECT likeness FROM trial_scores WHERE stimulus_b = 'a2'")
    assert [row["likeness"] for row in found] == approx([log(100)] * 3)


def test_a_sorts_time_and_confidence_count_once_however_many_pairs_it_has(earwitness, load):
    rows = [
        f"l,{trial},{trial}{index},s{index % 2},g{index % 2},{time},{sure}"
        for trial, size, time, sure in (("small", 3, 10_000, 1), ("large", 12, 100_000, 4))
        for index in range(size)
    ]
    load(
        "responses",
        "listener,trial,stimulus,speaker,group,rt_ms,confidence",
        rows,
        "--confidence-scale",
        "1:5",
    )
    db = connect(earwitness.folder)
    for view in catalog.views().values():
        for name, mean in {"rt_ms_mean": 55_000, "confidence_mean": 2.5}.items():
            if name in view.columns and not {"item", "speaker"} & set(view.keys):
                assert set(db.view(view.name)[name]) == {mean}, view.name
    assert set(db.response_distribution(measure="confidence")["share"]) == {0.5}
