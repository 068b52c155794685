import pytest
from table_fixtures import PAIRS, SPEAKER, says

KEYED = "trial,stimulus_a,stimulus_b"
BY_NAME = ("--pattern", SPEAKER)


def test_a_table_may_mix_the_tasks_and_loads_again_without_change(study):
    table = study.file(
        "trial,stimulus_a,stimulus_b,probe,lineup,stimulus,target",
        "p,a1,a2,,,,",
        "l,,,a1,b1|a2|c1,,a",
        "s,,,,,b1,",
        "s,,,,,a1,",
    )
    assert says(study.ingest("trials", table, *BY_NAME), "trials: stored 3,")
    assert study.rows("trials", "trial, task, truth, target, target_position, recordings") == [
        ("l", "lineup", "same", "a", 2, None),
        ("p", "same_different", "same", None, None, None),
        ("s", "sort", None, None, None, "b1|a1"),
    ]
    assert says(study.ingest("trials", table, *BY_NAME), "trials: stored 0, already had 3,")
    assert study.rows("batches", "count(*)") == [(1,)]


def test_the_two_orders_of_a_pair_are_two_trials_and_a_repeat_is_counted(study):
    outcome = study.trials("stimulus_a,stimulus_b", "a,b", "b,a", "a,b")
    assert says(outcome, "trials: stored 2,", "left out 1: a repeat")


def test_a_key_with_other_stimuli_is_an_error_that_shows_both(study):
    study.trials(KEYED, "t1,a,b")
    outcome = study.responses(f"trial,{PAIRS}", "t1,x,a,c,same", fails=True)
    assert says(outcome, "line 2", "'t1'", "'a', 'c' here", "stored with 'a', 'b'")
    assert study.rows("utterances", "utterance") == [("a",), ("b",)]
    assert says(
        study.trials(KEYED, "t2,a,b", "t2,b,a", fails=True), "line 3", "'b', 'a'", "line 2", "'a', 'b'"
    )


def test_replace_gives_a_key_other_stimuli_and_drops_the_old_truth(study):
    study.trials("trial,probe,lineup,target_position", "t,p,a|b,2")
    study.trials("trial,probe,lineup", "t,p,c|d|e", options=["--replace"])
    assert study.rows("trials", "lineup, lineup_size, target_position") == [("c|d|e", 3, None)]


def test_a_trial_known_only_by_its_key_gains_its_stimuli(study):
    study.responses("listener,trial,response", "x,t,same")
    assert says(study.trials(KEYED, "t,a1,b1", options=BY_NAME), "trials: stored 0, updated 1,")
    assert study.rows("responses", "stimulus_a, correct") == [("a1", False)]


def test_a_response_may_just_name_a_trial_of_any_task(study):
    study.trials("trial,stimulus_a,stimulus_b,probe,lineup", "p,a1,a2,,", "l,,,a1,b1|a2", options=BY_NAME)
    study.responses("listener,trial,response", "x,p,same", "x,l,1", "y,l,")
    assert study.rows("responses", "task, outcome") == [
        ("lineup", "foil_pick"),
        ("lineup", None),
        ("same_different", "hit"),
    ]
    assert says(study.responses("listener,trial,response", "z,l,same", fails=True), "not a position")


def test_a_mistyped_key_is_refused_where_the_trials_are_listed(study):
    study.trials(KEYED, "trial_01,a,b")
    assert says(study.responses("listener,trial,response", "x,trial_1,same", fails=True), "mean 'trial_01'")


def test_a_row_that_fits_several_trials_is_an_error_that_names_them(study):
    study.trials(f"{KEYED},condition", "t1,a,b,quiet", "t2,a,b,noise")
    assert says(study.responses(PAIRS, "x,a,b,same", fails=True), "trial 't1', trial 't2'")
    study.responses(f"{PAIRS},condition", "x,a,b,same,noise")
    assert study.rows("responses", "trial") == [("t2",)]


def test_two_keys_cannot_share_the_responses_of_one_keyless_trial(study):
    study.responses(PAIRS, "x,a,b,same")
    assert says(study.trials(KEYED, "t1,a,b", "t2,a,b", fails=True), "'t1', 't2'")


def test_two_keys_may_repeat_a_pair_that_only_has_a_score(study):
    study.scores("stimulus_a,stimulus_b,score", "a,b,0.5")
    study.trials(KEYED, "t1,a,b", "t2,a,b")
    assert study.rows("trials", "trial") == [("t1",), ("t2",)]


def test_an_empty_condition_beside_a_stated_one_is_a_trial_of_its_own(study):
    table = study.file(f"{PAIRS},condition", "x,a,b,same,", "x,a,b,different,noise")
    study.ingest("responses", table)
    assert says(study.ingest("responses", table), "responses: stored 0, already had 2,")
    assert study.rows("responses", "response, condition, occurrence") == [
        ("different", "noise", 1),
        ("same", None, 1),
    ]


def test_new_conditions_leave_earlier_responses_as_they_were(study):
    study.responses(PAIRS, "x,a,b,same")
    study.responses(f"{PAIRS},condition", "y,a,b,same,quiet", "z,a,b,same,noise")
    assert study.rows("responses", "listener, condition") == [("x", None), ("y", "quiet"), ("z", "noise")]


def test_a_truth_that_the_speakers_deny_is_an_error(study):
    outcome = study.trials("stimulus_a,stimulus_b,truth", "a1,b1,same", options=BY_NAME, fails=True)
    assert says(outcome, "line 2", "'same'", "'a' and 'b'")


def test_speakers_that_deny_a_stored_truth_are_an_error(study):
    study.trials("stimulus_a,stimulus_b,truth", "a1,b1,same")
    assert says(study.trials("stimulus_a,stimulus_b", "a1,b1", options=BY_NAME, fails=True), "contradict")


def test_one_trial_cannot_have_two_truths(study):
    outcome = study.trials("stimulus_a,stimulus_b,truth", "a,b,same", "a,b,different", fails=True)
    assert says(outcome, "line 2", "line 3")


def test_without_stimuli_the_speakers_give_only_the_truth(study):
    outcome = study.trials("trial,speaker_a,speaker_b", "t1,A,A", "t2,A,B")
    assert says(outcome, "give only the truth")
    assert study.rows("trials", "trial, truth") == [("t1", "same"), ("t2", "different")]


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("stimulus_a,stimulus_b", "a1,", "needs both stimulus_a and stimulus_b"),
        ("probe,lineup", "a1,", "needs both its probe and its voices"),
        ("probe,lineup", "a1,a2|b1|a3", "more than once"),
        ("probe,lineup", "a1,b1||c1", "empty position"),
        ("probe,lineup", "a1,b1|b1", "listed twice"),
        ("probe,lineup,target_position", "a1,b1|a2,1", "not where the speakers put"),
        ("probe,lineup,target_position", "a1,b1|a2,0", "not where the speakers put"),
        ("probe,lineup,truth", "a1,b1|c1,same", "truth contradicts"),
        ("probe,lineup,lineup_size", "a1,b1|c1,3", "not the number of voices"),
        ("trial,lineup_size,target_position", "t,5,6", "from 1 to the lineup's size"),
        ("trial,target_position", "t,1", "or lineup_size"),
        ("probe,lineup", "a1," + "|".join(f"b{n}" for n in range(1000)), "at most 999"),
    ],
    ids=range(12),
)
def test_a_malformed_trial_is_refused_at_its_line(study, header, row, message):
    assert says(study.trials(header, row, options=BY_NAME, fails=True), "line 2", message)


def test_long_lineups_that_differ_in_their_last_voice_are_two_trials(study):
    voices = "|".join(f"v{n}" for n in range(200))
    assert says(study.trials("probe,lineup", f"p,{voices}|x", f"p,{voices}|y"), "trials: stored 2,")


def test_one_listeners_file_cannot_replace_the_stimuli_that_others_heard(study):
    study.responses(f"trial,{PAIRS}", "1,x,a,b,same")
    outcome = study.responses(f"trial,{PAIRS}", "1,y,c,d,same", options=["--replace"], fails=True)
    assert says(outcome, "running order")
