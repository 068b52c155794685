"""Subsets, groups, exclusions and undefined answers, alike in every analysis."""

import numpy as np
import polars as pl
import pytest
from commands import Commands
from paper_fixtures import ingest, twins_responses, twins_scores
from polars.testing import assert_frame_equal
from pytest import approx
from r_answers import table

from earwitness.api import UserError, connect, declared

ANALYSES = {
    "listener_ranking": lambda db, *study, **scope: db.listener_ranking(*study, **scope),
    "speaker_ranking": lambda db, *study, **scope: db.speaker_ranking(*study, **scope),
    "noise_ceiling": lambda db, *study, **scope: db.noise_ceiling(*study, **scope),
    "type_two_auc": lambda db, *study, **scope: db.type_two_auc(*study, **scope),
    "same_different_d_prime": lambda db, *study, **scope: db.same_different_d_prime(*study, **scope),
    "discrimination": lambda db, *study, **scope: db.discrimination(*study, **scope),
    "system_roc": lambda db, *study, **scope: db.system_roc(*study, **scope),
    "human_threshold": lambda db, *study, **scope: db.human_threshold(*study, **scope),
    "correlation_tests": lambda db, *study, **scope: db.correlation_tests(*study, **scope),
    "obrien_correlation": lambda db, *study, **scope: db.obrien_correlation(*study, **scope),
    "compare_systems": lambda db, *study, **scope: db.compare_systems(*study, "close", "far", **scope),
    "compare_groups": lambda db, *study, **scope: db.compare_groups(*study, **scope).pairs(),
    "linear_model": lambda db, *study, **scope: db.linear_model(*study, **scope).tests(),
    "logistic_model": lambda db, *study, **scope: db.logistic_model(*study, **scope).means("condition"),
    "regression": lambda db, *study, **scope: db.regression(
        *study, "confidence ~ condition + score.close + (1 | listener)", "ordinal", **scope
    ).coefficients(),
    "obrien_model": lambda db, *study, **scope: db.obrien_model(*study, **scope).variances(),
}
VIEWS = [
    *("task_performance_intervals", "confidence_by_condition_intervals", "confidence_accuracy_intervals"),
    *("human_machine_correlation_intervals", "item_accuracy", "response_distribution", "human_roc"),
    *("listener_agreement", "listener_screening", "speaker_difficulty", "trial_disagreement"),
    "listener_agreement_intervals",
]
ASKED = ANALYSES | {
    name: lambda db, study, name=name, **scope: db.view(name, study=study, **scope) for name in VIEWS
}


@pytest.fixture(scope="module")
def db(papers):
    return connect(papers.folder)


@pytest.fixture(scope="module")
def half_excluded(tmp_path_factory):
    earwitness = Commands(tmp_path_factory.mktemp("half") / "store")
    rows = twins_responses(table("twins_responses"))
    ingest(earwitness, "responses", rows, "twins", "--confidence-scale", "1:5")
    ingest(earwitness, "scores", twins_scores(0.1), "twins", "--system", "close")
    ingest(earwitness, "scores", twins_scores(0.5), "twins", "--system", "far")
    earwitness("exclude", *(f"L{n}" for n in range(25, 50)), "--study", "twins", "--reason", "a test")
    return connect(earwitness.folder)


def test_every_analysis_is_tried_here():
    """`power` is about a design, and the others need speakers whom trials link. They have their own tests."""
    apart = ("power", "voice_space", "likeness_correlation")
    assert sorted(ANALYSES) == [
        name for name, f in declared.analyses().items() if ".analyses." in f.__module__ and name not in apart
    ]


@pytest.mark.lengthy
@pytest.mark.parametrize("name", ASKED)
def test_a_subset_a_group_and_an_exclusion_give_one_answer(db, half_excluded, name):
    subset = ASKED[name](db, "twins", subset="listener.half=0")
    group = ASKED[name](db, "twins", group_by="listener.half").filter(pl.col("listener.half") == "0")
    excluded = ASKED[name](half_excluded, "twins")
    assert subset.height and subset["excluded_responses"].max() == 0
    assert "reason" not in subset.columns or subset["reason"].null_count() == subset.height
    assert_frame_equal(group.drop("listener.half"), subset, abs_tol=1e-5)
    assert excluded["excluded_responses"].min() > 0

    # `far` is a distance in one store and a similarity in the other, which turns only its own scale.
    def comparable(rows):
        if name in ("system_roc", "human_threshold"):
            rows = rows.filter(system="close")
        return rows.drop("excluded_responses", "trial_id", strict=False)

    assert_frame_equal(comparable(excluded), comparable(subset), abs_tol=1e-5)


def test_a_distances_threshold_is_on_its_own_scale(db, half_excluded):
    distance = db.human_threshold("twins", system="far", subset="listener.half=0").row(0, named=True)
    similarity = half_excluded.human_threshold("twins", system="far").row(0, named=True)
    assert (distance["threshold"], distance["threshold_low"], distance["slope"]) == approx(
        (-similarity["threshold"], -similarity["threshold_high"], -similarity["slope"])
    )
    assert similarity["excluded_responses"] == 25 * 90


@pytest.mark.lengthy
@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.parametrize("subset", [["condition=SS", "condition=DS"], ["listener=L00", "trial=t00"]])
def test_too_few_responses_give_a_reason(db, name, subset):
    found = ANALYSES[name](db, "twins", subset=subset)
    assert found.height and found["reason"].null_count() == 0


def test_one_undefined_group_leaves_the_others_standing(papers):
    found = papers.graphql("""{
        logisticModel(study: "twins", factors: [], subset: "trial=t00|t01|t02|t03", outcome: "same_rate") {
            fit { formula }
        }
        discrimination(study: "tasks", measure: "same_rate", system: "llr") { task systemEer reason }
        compareSystems(study: "twins", first: "close", second: "far") { subset difference p }
    }""")
    assert found["logisticModel"]["fit"] == [
        {"formula": "same_rate ~ 1 + (1 | listener) + (1 | trial) + (1 | speaker)"}
    ]
    lineups, pairs, sorts = found["discrimination"]
    assert "needs pairs" in lineups["reason"]
    assert (pairs["task"], pairs["reason"], sorts["systemEer"]) == ("same_different", None, None)
    assert sorts["reason"] == "No response has a score." and pairs["systemEer"] < 0.2
    assert [row["subset"] for row in found["compareSystems"]] == ["all", "different", "same"]
    assert all(row["difference"] > 0 and row["p"] < 0.05 for row in found["compareSystems"])


def test_a_system_beside_listeners_has_its_own_eer(db):
    beside = db.discrimination("twins").drop_nulls("system")
    assert beside["system_eer"].to_list() == approx(db.system_performance(study="twins")["eer"].to_list())


def test_tasks_and_speaker_attributes_can_be_compared(db):
    assert db.compare_groups("tasks", by="task").summaries()["group"].to_list() == [
        "lineup",
        "same_different",
        "sort",
    ]
    assert db.compare_groups("tasks", by="speaker").test()["task"].to_list() == [
        "lineup",
        "same_different",
        "sort",
    ]


def test_a_model_names_its_empty_cells_and_responses_that_count_twice(db):
    (fit,) = db.obrien_model("twins", subset="item=p00").fit().to_dicts()
    assert "speaker=p00b, response_type=sensitivity" in fit["empty_cells"]
    assert fit["warning"].startswith("200 decisions count for both")


@pytest.mark.lengthy
def test_obriens_rules_score_the_chosen_voice_and_the_groups_made(earwitness):
    random = np.random.default_rng(0)
    voices = ["p", "a", "b", "c", "d"]
    score = {(x, y): random.normal() for i, x in enumerate(voices) for y in voices[i + 1 :]}
    picks, groups = ["1", "2", "3", "absent", "1", "2"], ["1122", "1112", "1212", "1221", "1123", "1111"]
    times = random.integers(500, 5000, 6)
    lineups = pl.DataFrame({"listener": range(6), "response": picks, "rt_ms": times})
    ingest(earwitness, "responses", lineups.with_columns(probe=pl.lit("p"), lineup=pl.lit("a|b|c")), "o")
    placed = [
        (n, "s", voice, sort[i], times[n]) for n, sort in enumerate(groups) for i, voice in enumerate("abcd")
    ]
    ingest(
        earwitness,
        "responses",
        pl.DataFrame(placed, ["listener", "trial", "stimulus", "group", "rt_ms"], orient="row"),
        "o",
    )
    scores = pl.DataFrame(
        [(*pair, value) for pair, value in score.items()], ["stimulus_a", "stimulus_b", "score"], orient="row"
    )
    ingest(earwitness, "scores", scores, "o", "--system", "y")

    heard = [score["p", voice] for voice in "abc"]
    chosen = [np.mean(heard) if pick == "absent" else heard[int(pick) - 1] for pick in picks]

    def within(sort):
        label = dict(zip("abcd", sort, strict=True))
        made = [
            [value for (x, y), value in score.items() if label.get(x) == label[y] == group]
            for group in set(sort)
        ]
        return np.mean([np.mean(group) for group in made if group])

    found = connect(earwitness.folder).obrien_correlation("o", measure="rt_ms", per_response=True)
    expected = [np.corrcoef(machine, times)[0, 1] for machine in (chosen, list(map(within, groups)))]
    assert found["r"].to_list() == approx(expected)
    assert found["responses"].to_list() == [6, 6]


def test_an_answer_is_computed_once_and_cannot_be_spoilt(db, monkeypatch):
    model = db.linear_model("twins", outcome="confidence")
    first = model.tests()
    model.tests().drop_in_place("p")
    monkeypatch.delattr("earwitness.analysis.mixed.regress")
    again = db.linear_model("twins", outcome="confidence")
    assert_frame_equal(again.tests(), first)
    assert again.contrasts("condition")["p"].count() == 3


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda db: db.noise_ceiling("twin"), "Did you mean 'twins'"),
        (lambda db: db.noise_ceiling("twins", measure="acuracy"), "Did you mean 'accuracy'"),
        (lambda db: db.type_two_auc("twins", group_by="listener.halve"), "Did you mean 'half'"),
        (lambda db: db.human_threshold("masked"), "has no scores"),
        (lambda db: db.human_threshold("twins", system="llr"), "no system with scores"),
        (lambda db: db.compare_systems("twins", "", "far"), "no system with scores"),
        (lambda db: db.compare_groups("twins", method="anova"), "no method"),
        (lambda db: db.compare_groups("twins", by="x'; --"), "cannot be filtered or grouped"),
        (lambda db: db.logistic_model("twins", outcome="rt_ms"), "no outcome"),
        (lambda db: db.linear_model("twins", random=["voice"]), "no random intercept"),
        (lambda db: db.linear_model("twins").means("task"), "no factor"),
        (lambda db: db.linear_model("twins").contrasts("condition", within="condition"), "once"),
    ],
)
def test_a_wrong_name_is_an_error_that_helps(db, ask, message):
    with pytest.raises(UserError, match=message):
        ask(db)
