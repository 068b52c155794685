from math import log2

import pytest
from table_fixtures import PAIRS, SPEAKER, says

SCORES = "stimulus_a,stimulus_b,score"


def test_scores_make_the_trials_of_a_study_that_has_none(study):
    table = (f"{SCORES},truth", "a,b,0.9,same", "a,c,0.1,different", "b,c,NA,different")
    assert says(
        study.scores(*table), "trials: stored 3,", "scores: stored 2,", "left out 1: no score", "'b c'"
    )
    assert says(study.scores(*table), "scores: stored 0, already had 2,")
    assert study.rows("system_performance", "targets, nontargets, eer") == [(1, 1, 0)]


def test_missing_and_unknown_pairs_are_counted_with_examples(study):
    study.trials("1 a b", "0 a c", "0 a d")
    outcome = study.scores("0.9 b a", "0.2 a c", "0.3 c d", "0.4 a stranger")
    assert says(
        outcome, "scores: stored 2,", "left out 2: not a pair of this study, such as 'c d', 'a stranger'"
    )
    assert says(outcome, "without a score from this system: 1, such as 'a d'")
    assert study.rows("utterances", "count(*)") == [(4,)]
    assert "without a score" not in study.scores("0.1 d a").err


def test_lineups_and_sorts_keep_the_pairs_that_they_need(study):
    study.trials("trial,probe,lineup,stimulus", "l,p,a|b,", "s,,,c", "s,,,d", "s,,,e")
    pairs = ["a,p", "p,b", "c,d", "e,c", "d,e", "a,b", "p,c"]
    outcome = study.scores(SCORES, *(f"{pair},0.5" for pair in pairs))
    assert says(outcome, "scores: stored 5,", "such as 'a b', 'p c'")
    assert "without a score" not in outcome.err


def test_a_list_that_fits_no_trial_is_an_error(study):
    study.trials("1 a b")
    assert says(study.scores(SCORES, "x,y,0.5", fails=True), "'x y'", "'a b'")


def test_a_pair_has_one_score_from_a_system(study):
    study.scores(SCORES, "a,b,0.5")
    assert says(study.scores(SCORES, "a,b,0.6", fails=True), "0.6 here", "0.5", "--system")
    study.scores(SCORES, "a,b,0.6", options=["--replace"])
    assert study.rows("scores", "score") == [(0.6,)]


def test_a_system_keeps_its_scale(study, earwitness):
    study.scores(SCORES, "a,b,0.5", options=["--scale", "distance"])
    study.scores(SCORES, "a,b,0.5")
    assert says(study.scores(SCORES, "a,b,0.5", options=["--scale", "llr"], fails=True), "'distance'")
    other = ("--study", "other", "--system", "y", "--scale", "llr", "--replace")
    assert says(
        earwitness("ingest", "scores", study.file(SCORES, "a,b,2"), *other, fails=True), "another study"
    )
    assert study.rows("systems", "scale") == [("distance",)]


@pytest.mark.lengthy
def test_truths_in_a_score_list_are_checked_and_fill_unknown_ones(study):
    study.responses(PAIRS, "x,u,v,same")
    study.trials("stimulus_a,stimulus_b", "a1,b1", options=["--pattern", SPEAKER])
    assert says(study.scores(f"{SCORES},truth", "a1,b1,0.5,same", fails=True), "'a' and 'b'")
    study.scores(f"{SCORES},truth", "v,u,0.5,same")
    assert study.rows("responses", "outcome") == [("hit",)]


DISTANCES = (
    f"{SCORES},truth",
    "a1,a2,0.1,same",
    "b1,b2,0.2,same",
    "c1,c2,0.25,same",
    "a1,b1,0.9,different",
    "a2,b2,0.8,different",
    "a2,c2,0.7,different",
)


@pytest.mark.parametrize(("scale", "eer"), [("distance", 0), ("similarity", 1)])
def test_scores_that_run_against_the_truth_are_questioned_until_a_scale_is_given(study, scale, eer):
    assert says(study.scores(*DISTANCES, fails=True), "--scale distance")
    study.scores(*DISTANCES, options=["--scale", scale])
    assert study.rows("system_performance", "eer") == [(eer,)]


@pytest.mark.parametrize("options", [[], ["--pattern", SPEAKER]], ids=["stated truths", "speakers"])
def test_the_direction_is_checked_against_the_stored_trials(study, options):
    study.trials(*(row.replace("score", "other") for row in DISTANCES), options=options)
    assert says(study.scores(*(row.rpartition(",")[0] for row in DISTANCES), fails=True), "--scale distance")


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("header", "values", "options"),
    [
        ("log10LR", (2, 1, -2, -1), []),
        ("score", (2, 1, -2, -1), ["--scale", "log10_lr"]),
        ("score", (100, 10, 0.01, 0.1), ["--scale", "lr"]),
    ],
)
def test_likelihood_ratios_have_their_own_scales(study, header, values, options):
    pairs = ("a1,a2,same", "b1,b2,same", "a1,b1,different", "a2,b2,different")
    rows = (f"{pair},{value}" for pair, value in zip(pairs, values, strict=True))
    study.scores(f"stimulus_a,stimulus_b,truth,{header}", *rows, options=options)
    assert study.rows("system_performance", "cllr") == [(pytest.approx((log2(1.01) + log2(1.1)) / 2),)]


def test_a_ratio_on_the_wrong_scale_is_refused(study):
    assert says(
        study.scores("stimulus_a,stimulus_b,log10LR", "a,b,2", options=["--scale", "llr"], fails=True),
        "--scale log10_lr",
    )
    assert says(study.scores(SCORES, "a,b,-2", options=["--scale", "lr"], fails=True), "line 2", "above 0")
