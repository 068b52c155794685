import pytest
from table_fixtures import SORTS, SPEAKER, says

DECLARED = ("trial,stimulus", "t,a", "t,b", "t,c")
PLACED = 'listener, stimulus, "group"'


def test_a_sort_is_one_trial_in_whatever_order_its_recordings_are_listed(study):
    rows = ["x,t,a1,1", "x,t,a2,1", "x,t,b1,2", "y,t,b1,L", "y,t,a2,L", "y,t,a1,R"]
    table = study.file(SORTS, *rows)
    assert says(
        study.ingest("responses", table, "--pattern", SPEAKER), "trials: stored 1,", "responses: stored 2,"
    )
    assert says(study.ingest("responses", table), "responses: stored 0, already had 2,")
    counts = "listener, hits, target_responses, correct_rejections, nontarget_responses"
    assert study.rows("listener_performance", counts) == [("x", 1, 1, 2, 2), ("y", 0, 1, 1, 2)]


def test_listeners_may_get_other_recordings_under_one_key(study):
    study.responses(SORTS, "x,t,a,1", "x,t,b,1", "y,t,a,1", "y,t,c,2")
    assert study.rows("trials", "trial, recordings") == [("t", "a|b"), ("t", "a|c")]


@pytest.mark.lengthy
@pytest.mark.parametrize("trials_first", [True, False])
def test_what_a_listener_leaves_out_of_a_declared_sort_is_unplaced(study, trials_first):
    steps = [lambda: study.trials(*DECLARED), lambda: study.responses(SORTS, "x,t,a,1", "x,t,c,1")]
    for step in steps if trials_first else [*reversed(steps), steps[1]]:
        step()
    assert study.rows("trials", "recordings") == [("a|b|c",)]
    assert study.rows("placements", PLACED) == [("x", "a", "1"), ("x", "b", None), ("x", "c", "1")]


@pytest.mark.parametrize("trials_first", [True, False])
def test_a_recording_outside_a_declared_sort_is_an_error_that_shows_both(study, trials_first):
    steps = [("trials", study.file(*DECLARED)), ("responses", study.file(SORTS, "x,t,a,1", "x,t,d,1"))]
    first, second = steps if trials_first else reversed(steps)
    study.ingest(*first)
    assert says(study.ingest(*second, fails=True), "'a', 'd'", "'a', 'b', 'c'")


def test_a_sort_without_any_group_is_a_non_answer(study):
    study.trials(*DECLARED)
    study.responses(f"{SORTS},reason", "x,t,a,,", "y,t,,,timeout", "z,t,a,1,")
    assert study.rows("responses", "listener, reason") == [("x", "no answer"), ("y", "timeout"), ("z", None)]


def test_a_repeated_sort_needs_its_own_sitting(study):
    rows = ["x,t,a,1", "x,t,b,1", "x,t,a,1", "x,t,b,2"]
    assert says(study.responses(SORTS, *rows, fails=True), "line 4", "sitting")
    study.responses(SORTS, *rows[:2])
    assert says(study.responses(SORTS, *rows[2:], fails=True), "'2' here", "--sitting")
    study.responses(SORTS, *rows[2:], options=["--sitting", "2"])
    assert study.rows("responses", "count(*)") == [(2,)]


def test_a_sort_that_was_cut_short_is_never_kept_beside_the_whole_one(study):
    rows = [SORTS, "x,t,a,1", "x,t,b,1", "x,t,c,2"]
    short, whole = study.file(*rows[:3]), study.file(*rows)
    assert says(study.ingest("responses", short, whole, fails=True), "complete file alone")
    study.ingest("responses", short)
    assert says(study.ingest("responses", whole, fails=True), "'a', 'b', 'c'", "--replace")
    study.ingest("responses", whole, "--replace")
    assert study.rows("trials", "recordings") == [("a|b|c",)]
    assert study.rows("placements", PLACED) == [("x", "a", "1"), ("x", "b", "1"), ("x", "c", "2")]


def test_listens_are_kept_for_each_recording_and_other_values_if_they_are_of_the_whole_sort(study):
    header = f"{SORTS},rt_ms,listens,trial_number,answered_at,response.device,response.x"
    outcome = study.responses(
        header,
        "x,t,a,1,9000,2,4,2024-05-12T09:30:00,phone,10",
        "x,t,b,1,9000,3,4,2024-05-12T09:31:00,phone,20",
    )
    assert says(outcome, "Ignored 'response.x' in sorts")
    assert study.rows(
        "responses", "rt_ms, listens, trial_number, minute(answered_at::TIMESTAMP), map_keys(attributes)"
    ) == [(9000, 5, 4, 31, ["response.device"])]
    assert study.rows("placements", "stimulus, stimulus_listens") == [("a", 2), ("b", 3)]


def test_a_recordings_own_listens_are_kept_even_if_they_are_all_alike(study):
    study.responses(f"{SORTS},stimulus_listens", "x,t,a,1,1", "x,t,b,1,1")
    study.responses(f"{SORTS},listens", "y,t,a,1,1", "y,t,b,1,1")
    assert study.rows("responses", "listener, listens") == [("x", 2), ("y", 1)]
    assert study.rows("placements", "stimulus_listens") == [(1,), (1,), (None,), (None,)]


def test_declaring_a_sort_keeps_what_earlier_responses_said_of_it(study):
    study.responses(f"{SORTS},condition", "x,t,a,1,noise", "y,t,,,")
    study.trials(*DECLARED)
    assert study.rows("trials", "recordings, condition") == [("a|b|c", "noise")]
    assert study.rows("responses", "listener, reason") == [("x", None), ("y", "no answer")]
