import pytest
from table_fixtures import PAIRS, SPEAKER, says

ONE_TO_FIVE = ("--confidence-scale", "1:5")


@pytest.mark.parametrize("second", ["same", "different"])
def test_a_pair_answered_twice_is_two_responses_however_often_the_file_is_loaded(study, second):
    table = study.file(PAIRS, "x,a,b,same", f"x,a,b,{second}")
    study.ingest("responses", table, table)
    assert says(study.ingest("responses", table), "responses: stored 0, already had 2, left out 0")
    assert study.rows("responses", "occurrence, response") == [(1, "same"), (2, second)]


def test_overlapping_downloads_in_one_command_double_nothing(study):
    early = study.file(PAIRS, "x,a,b,same")
    late = study.file(PAIRS, "x,a.wav,b.wav,same", "x,a,b,different", "y,a,b,same")
    assert says(study.ingest("responses", early, late), "responses: stored 3,", "left out 1: also in another")


def test_a_contradiction_shows_both_answers_and_stores_nothing(study):
    study.responses(PAIRS, "x,a,b,same")
    rows = (PAIRS, "y,c,d,same", "x,a,b,different")
    outcome = study.responses(*rows, fails=True)
    assert says(outcome, "line 3", "'x'", "'different' here", "stored with answer 'same'", "--sitting")
    assert study.rows("listeners", "listener") == [("x",)]
    study.responses(*rows, options=["--sitting", "retest"])
    study.responses(PAIRS, "x,a,b,", options=["--replace"])
    assert study.rows("responses WHERE listener = 'x'", "sitting, response, reason") == [
        ("retest", "different", None),
        (None, None, "no answer"),
    ]


def test_an_answer_contradicts_a_non_answer_whether_stored_or_in_the_same_command(study):
    empty, answered = study.file(PAIRS, "x,a,b,"), study.file(PAIRS, "x,a,b,same")
    assert says(study.ingest("responses", empty, answered, fails=True), "--sitting")
    study.ingest("responses", empty)
    assert says(study.ingest("responses", answered, fails=True), "--sitting")


def test_the_sitting_option_also_tells_apart_files_that_have_a_sitting_column(study):
    study.responses(f"{PAIRS},sitting", "x,a,b,same,1")
    study.responses(f"{PAIRS},sitting", "x,a,b,different,1", options=["--sitting", "june"])
    assert study.rows("responses", "sitting") == [("1",), ("june/1",)]


def test_only_non_answers_keep_a_reason(study):
    study.responses(f"{PAIRS},reason", "x,a,b,,timeout", "y,a,b,,", "z,a,b,same,the accent")
    assert study.rows("responses", "listener, reason") == [("x", "timeout"), ("y", "no answer"), ("z", None)]


def test_a_later_file_may_add_the_confidence(study):
    study.responses(PAIRS, "x,a,b,same")
    assert says(study.responses(f"{PAIRS},confidence", "x,a,b,same,4", options=ONE_TO_FIVE), "updated 1")
    assert study.rows("responses", "confidence, similarity") == [(4, 3)]


def test_a_scale_is_remembered_and_held_to(study):
    header = f"{PAIRS},confidence"
    study.responses(header, "x,a,b,same,5", options=ONE_TO_FIVE)
    assert says(study.responses(header, "y,a,b,same,6", fails=True), "line 2", "'6' is outside", "1 to 5")
    other = ["--confidence-scale", "0:4"]
    assert says(study.responses(header, "y,a,b,same,3", options=other, fails=True), "--replace")
    assert says(
        study.responses(header, "y,a,b,same,3", options=[*other, "--replace"], fails=True), "such as 5"
    )


def test_confidence_without_a_scale_has_no_similarity_until_it_gets_one(study):
    table = study.file(f"{PAIRS},confidence", "x,a,b,different,3")
    assert says(study.ingest("responses", table), "--confidence-scale")
    assert study.rows("responses", "confidence, similarity") == [(3, None)]
    study.ingest("responses", table, *ONE_TO_FIVE)
    assert study.rows("responses", "confidence, similarity") == [(3, -2)]


def test_ratings_need_a_scale_whose_midpoint_is_no_decision(study):
    table = study.file("listener,stimulus_a,stimulus_b,rating", "x,a1,a2,2", "y,a1,a2,0", "z,a1,a2,-1")
    assert says(study.ingest("responses", table, fails=True), "--rating-scale", "from -1 to 2")
    assert says(study.ingest("responses", table, "--rating-scale", "3:-3", fails=True), "lowest and then")
    study.ingest("responses", table, "--rating-scale", "-3:3", "--pattern", SPEAKER)
    assert study.rows("responses", "listener, outcome, reason") == [
        ("x", "hit", None),
        ("y", None, None),
        ("z", "miss", None),
    ]


def test_lineups_of_unknown_voices_are_scored_by_position(study):
    header = "listener,trial,lineup_size,target_position,response"
    study.responses(header, "v,t1,9,7,7", "w,t1,9,7,2", "x,t1,9,7,absent", "y,t0,9,0,0", "z,t0,9,0,9")
    outcomes = ["hit", "foil_pick", "miss", "correct_rejection", "false_pick"]
    assert study.rows("responses", "listener, outcome") == list(zip("vwxyz", outcomes, strict=True))
    assert says(study.responses(header, "u,t1,9,7,10", fails=True), "'10' is past the end")


@pytest.mark.parametrize(
    ("column", "row", "message"),
    [
        ("trial_number", "x,a,b,same,-5", "not a count"),
        ("listens_b", "x,a,b,same,0.5", "not a count"),
        ("listens", "x,a,b,same,1.5", "not a count"),
        ("rt_ms", ",a,b,same,300", "names no listener"),
        ("rt_ms", "x,,,same,300", "names no trial"),
    ],
)
def test_an_impossible_cell_is_refused_at_its_line(study, column, row, message):
    assert says(study.responses(f"{PAIRS},{column}", "w,a,b,same,1", row, fails=True), "line 3", message)


def test_a_group_column_beside_pairs_does_not_make_a_sort(study):
    assert says(study.responses(f"{PAIRS},group", "x,a,b,same,control"), "Ignored 'group'")
    assert study.rows("responses", "task") == [("same_different",)]


def test_listeners_keep_their_keys_as_text_and_their_attributes(study):
    study.responses(f"{PAIRS},listener.age", "007,a,b,same,30", "7,a,b,same,", "=1+1,a,b,same,41")
    assert study.rows("listeners", "listener, attributes['age']") == [
        ("007", "30"),
        ("7", None),
        ("=1+1", "41"),
    ]


def test_a_dry_run_shows_rows_and_stores_nothing(study, store_folder, sqlite_only):
    outcome = study.responses(PAIRS, "x,a.wav,b.wav,Same", options=["--dry-run"])
    assert outcome.out.splitlines()[1].split() == ["x", "same_different", "a", "|", "b", "same"]
    assert says(outcome, "responses: would store 1,")
    assert not store_folder.exists()
