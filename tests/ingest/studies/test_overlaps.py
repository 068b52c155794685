"""Two files never become one response, listener, trial or recording on a guess."""

import pytest
from table_fixtures import PAIRS, says

BLOCK = (PAIRS, "x,a1,a2,same", "x,a1,b1,different")
COUNT = ("responses", "count(*)")
CONDITIONS = ("responses", "listener, condition")
NOISE = f"{PAIRS},condition"


@pytest.mark.lengthy
@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(("choice", "stored"), [(["--merge"], 3), (["--sitting", "(file)"], 5)])
def test_equal_answers_may_be_a_block_or_a_download_until_the_user_says(study, together, choice, stored):
    files = [study.file(*BLOCK), study.file(*BLOCK, "x,b1,b2,same")]
    if not together:
        study.ingest("responses", files.pop(0))
    assert says(study.ingest("responses", *files, fails=True), "2 in this file", "--merge", "--sitting")
    study.ingest("responses", *files, *choice)
    assert study.rows(*COUNT) == [(stored,)]


def test_a_file_may_grow_or_be_copied(study):
    table = study.file(*BLOCK)
    study.ingest("responses", table)
    assert says(study.responses(*BLOCK), "stored 0, already had 2")
    table.write_text(table.read_text() + "x,b1,b2,same\n")
    assert says(study.ingest("responses", table), "responses: stored 1, already had 2")


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("earlier", "added"),
    [
        (BLOCK, "y,a1,a2,same"),
        ((f"{PAIRS},rt_ms", "x,a1,a2,same,812"), "x,a1,b1,same,640"),
        ((PAIRS, *(f"x,a{n},b,same" for n in range(200))), "x,c,b,same"),
    ],
    ids=["another listener", "the same times", "many answers"],
)
def test_a_longer_download_under_another_name_is_recognised(study, earlier, added):
    study.responses(*earlier)
    assert says(study.responses(*earlier, added), f"responses: stored 1, already had {len(earlier) - 1}")


@pytest.mark.lengthy
def test_blocks_with_a_running_order_need_nothing_said(study):
    header = f"{PAIRS},trial_number"
    blocks = [study.file(header, f"x,a,b,same,{number}") for number in (1, 21, 41)]
    study.ingest("responses", *blocks[:2])
    study.ingest("responses", blocks[2])
    study.ingest("responses", blocks[1], "--instead-of", blocks[1])
    assert says(study.ingest("responses", *blocks), "responses: stored 0, already had 3")
    assert study.rows("responses", "occurrence, trial_number") == [(1, 1), (2, 21), (3, 41)]


def test_a_running_order_that_starts_again_may_be_another_person(study):
    header = f"{PAIRS},trial_number"
    first, second = (
        study.file(header, "x,a,b,same,1", "x,a,c,same,2"),
        study.file(header, "x,a,c,same,1", "x,a,b,same,2"),
    )
    assert says(study.ingest("responses", first, second, fails=True), "trial_number", "--sitting", "--site")
    study.ingest("responses", first)
    assert says(study.ingest("responses", second, fails=True), "trial_number", "--sitting", "--site")
    study.ingest("responses", second, "--merge")
    assert says(study.ingest("responses", first, second), "responses: stored 0, already had 4")


def test_two_sites_with_a_file_for_each_listener_are_questioned(study):
    york, leeds = (
        [study.file(f"{PAIRS},answered_at", f"p0{n},a,b,same,2024-05-{day}T09:0{n}:00") for n in (1, 2)]
        for day in (12, 19)
    )
    study.ingest("responses", *york)
    assert says(study.ingest("responses", *leeds, fails=True), "'p01', 'p02'", "--site")


def test_a_download_with_the_newest_first_is_matched_by_its_times(study):
    study.responses(f"{PAIRS},rt_ms", "x,a,b,same,900")
    study.responses(f"{PAIRS},rt_ms", "x,a,b,different,500", "x,a,b,same,900")
    assert study.rows("responses", "occurrence, rt_ms") == [(1, 900), (2, 500)]


def test_a_download_in_another_time_zone_is_not_stored_twice(study):
    header = f"{PAIRS},rt_ms,answered_at"
    study.responses(header, "x,a,b,same,900,2024-05-12T09:30:00")
    assert says(study.responses(header, "x,a,b,same,900,2024-05-12T11:30:00", fails=True), "11:30", "09:30")


def test_a_loaded_file_whose_numbers_changed_is_corrected_and_not_doubled(study):
    table = study.file(f"{PAIRS},trial_number", "x,a,b,same,0")
    study.ingest("responses", table)
    table.write_text(f"{PAIRS},trial_number\nx,a,b,same,1\n")
    assert says(study.ingest("responses", table, fails=True), "--replace")
    study.ingest("responses", table, "--replace")
    assert study.rows("responses", "trial_number") == [(1,)]


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("choice", "listeners"),
    [(["--merge"], ["1", "2"]), (["--site", "leeds"], ["1", "2", "leeds/1", "leeds/2"])],
)
def test_two_sites_that_number_from_one_are_questioned(study, choice, listeners):
    york, leeds = (
        study.file(PAIRS, "1,a1,a2,same", "2,a1,a2,same"),
        study.file(PAIRS, "1,b1,b2,same", "2,b1,b2,same"),
    )
    assert says(study.ingest("responses", york, leeds, fails=True), "--merge", "--site")
    study.ingest("responses", york)
    assert says(study.ingest("responses", leeds, fails=True), "--merge", "--site")
    study.ingest("responses", leeds, *choice)
    study.responses("listener,probe,lineup,response", "1,a1,a2|b1,1", "2,a1,a2|b1,2")
    assert study.rows("listeners", "listener") == [(key,) for key in listeners]


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "order", [[[0], [1]], [[1], [0]], [[0, 1]]], ids=["stated first", "stated last", "together"]
)
def test_a_file_without_a_condition_inherits_none(study, order):
    files = [study.file(NOISE, "x,a,b,same,noise"), study.file(PAIRS, "y,a,b,same")]
    for command in order * 2:
        study.ingest("responses", *(files[each] for each in command))
    assert study.rows(*CONDITIONS) == [("x", "noise"), ("y", None)]


def test_the_same_listener_with_and_without_a_condition_is_questioned(study):
    plain, noisy = study.file(PAIRS, "x,a,b,same"), study.file(NOISE, "x,a,b,same,noise")
    assert says(study.ingest("responses", plain, noisy, fails=True), "no condition", "'noise'", "--merge")
    study.ingest("responses", plain)
    assert says(study.ingest("responses", noisy, fails=True), "no condition", "'noise'", "--merge")
    plain.write_text(f"{NOISE}\nx,a,b,same,quiet\n")
    assert says(study.ingest("responses", plain), "fills in the condition of 1 trial with 1 earlier answer")
    study.ingest("responses", noisy)
    assert study.rows(*CONDITIONS) == [("x", "noise"), ("x", "quiet")]


def test_one_listeners_file_gives_no_condition_to_anothers_answers(study):
    study.responses(PAIRS, "x,a,b,same", "y,a,b,same")
    assert says(study.responses(NOISE, "x,a,b,same,noise", options=["--merge"], fails=True), "--instead-of")


def test_only_the_trials_table_lends_its_condition(study):
    study.trials("stimulus_a,stimulus_b,condition", "a,b,", "a,c,quiet")
    study.responses(NOISE, "x,a,b,same,noise", "x,a,c,same,quiet")
    study.responses(PAIRS, "y,a,c,same")
    assert says(study.responses(PAIRS, "z,a,b,same", fails=True), "trials table")
    assert study.rows(*CONDITIONS) == [("x", "noise"), ("x", "quiet"), ("y", "quiet")]


def test_the_same_stimuli_with_other_attributes_are_other_trials(study):
    header = f"{PAIRS},trial.noise,trial.delay"
    table = study.file(header, "x,a,b,same,on,1", "x,a,b,same,on,5", "x,a,b,different,off,1")
    study.ingest("responses", table)
    study.responses(header, "x,a,b,different,off,5", "y,a,b,same,ON,5")
    assert says(study.ingest("responses", table), "responses: stored 0, already had 3")
    cells = "attributes['trial.noise'], attributes['trial.delay'], count(*), count(DISTINCT trial_id)"
    assert study.rows("responses GROUP BY ALL", cells) == [
        ("off", "1", 1, 1),
        ("off", "5", 1, 1),
        ("on", "1", 1, 1),
        ("on", "5", 2, 1),
    ]
    assert says(
        study.responses(f"{PAIRS},trial.noise", "z,a,b,same,on", fails=True), "column named trial.delay"
    )


def test_a_key_cannot_have_other_speakers(study):
    header = "listener,trial,speaker_a,speaker_b,response"
    study.responses(header, "x,1,ann,bea,same")
    assert says(study.responses(header, "y,1,carl,dan,same", fails=True), "'carl' here", "'ann'")


def test_two_folders_in_two_files_are_not_one_recording(study):
    study.corpus("c", "a1,a", "a2,a")
    study.responses(PAIRS, "x,clean/a1.wav,clean/a2.wav,same", options=["--corpus", "c"])
    study.responses(PAIRS, "y,/lab/clean/a1.wav,a2,same")
    noisy = study.file(PAIRS, "z,noisy/a1.wav,noisy/a2.wav,same")
    assert says(study.ingest("responses", noisy, fails=True), "'noisy/a1.wav'", "'clean'", "--merge")
    study.ingest("responses", noisy, "--merge")
    assert study.rows("responses", "count(*), count(DISTINCT trial_id)") == [(3, 1)]
