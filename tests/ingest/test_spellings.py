import pytest
from table_fixtures import PAIRS, SORTS, SPEAKER, says

LINEUPS = "listener,probe,lineup,response"


def test_a_condition_is_one_in_any_letter_case_and_a_reload_adds_nothing(study):
    header = f"{PAIRS},condition"
    study.responses(header, "x,a,b,same,Quiet", "y,a,b,same,quiet", "y,a,c,same,aB", "y,a,d,same,Ab")
    again = study.responses(header, "x,a,b,same,QUIET", options=["--merge"])
    assert says(again, "responses: stored 0, already had 1")
    assert study.rows("trials", "condition") == [("Ab",), ("Quiet",), ("aB",)]


def test_an_attribute_and_a_variety_are_one_in_any_letter_case(study):
    study.ingest("listeners", study.file("listener,group", "x,Expert", "y,expert"))
    study.ingest("listeners", study.file("listener,group", "z,EXPERT"))
    assert study.rows("raw.listener_attribute", "value") == [("Expert",)] * 3
    study.earwitness("ingest", "speakers", study.file("speaker,variety", "a,SSBE", "b,ssbe"), "--corpus", "c")
    assert study.rows("speakers", "variety") == [("SSBE",)] * 2


@pytest.mark.lengthy
@pytest.mark.parametrize(("stored", "given"), [("007", "7"), ("P01", "p01"), ("10", "10.0")])
def test_a_respelt_listener_is_refused_until_both_are_listed(study, stored, given):
    study.responses(PAIRS, f"{stored},a,b,same")
    assert says(study.responses(PAIRS, f"{given},a,b,same", fails=True), "line 2", repr(stored), repr(given))
    study.ingest("listeners", study.file("listener,age", f"{given},30"), fails=True)
    assert says(study.ingest("listeners", study.file("listener", stored, given)), "not the same as")
    study.responses(PAIRS, f"{given},a,b,same")
    assert study.rows("responses", "listener") == sorted([(stored,), (given,)])


def test_a_speaker_table_does_not_describe_a_respelt_speaker(study):
    study.corpus("c", "t1,theo")
    table = study.file("speaker,sex", "Theo,m")
    assert says(
        study.earwitness("ingest", "speakers", table, "--corpus", "c", fails=True), "'theo' is stored"
    )
    assert study.rows("speakers", "speaker") == [("theo",)]


def test_a_sorts_groups_are_read_as_they_were_meant(study):
    rows = [
        "x,t,a1,A",
        "x,t,a2,a",
        "x,t,b1,NA",
        "x,t,b2,NA",
        "y,t,a1,1",
        "y,t,a2,1.0",
        "y,t,b1,a",
        "y,t,b2,10",
    ]
    study.responses(SORTS, *rows, options=("--pattern", SPEAKER))
    groups = [row[2] for row in study.rows("placements", 'listener, stimulus, "group"')]
    assert groups == ["A", "A", None, None, "1", "1", "a", "10"]


def test_none_in_a_lineup_is_never_taken_for_no_answer_unasked(study, tmp_path):
    rows = ["x,a1,b1|c1,None", "y,a1,b1|c1,Not present", "z,a1,b1|c1,2"]
    assert says(study.responses(LINEUPS, *rows, fails=True), "line 2", "none of the voices")
    assert says(
        study.responses("listener,trial,response", "x,t,none", "y,t,2", fails=True), "none of the voices"
    )
    (mapping := tmp_path / "m.toml").write_text('[answers]\nabsent = "none"\n')
    study.responses(LINEUPS, *rows, options=("--mapping", mapping, "--pattern", SPEAKER))
    assert study.rows("responses", "listener, response") == [("x", "absent"), ("y", "absent"), ("z", "2")]


def test_a_time_with_its_unit_in_brackets_is_read(study):
    study.responses("Listener ID,Stimulus A,Stimulus B,Response,RT (ms)", "x,a,b,same,812")
    assert study.rows("responses", "listener, rt_ms") == [("x", 812)]


def test_two_unknown_speakers_are_not_the_same_speaker(study):
    header = f"{PAIRS},speaker_a,speaker_b,item"
    assert says(study.responses(header, "x,a,b,same,NA,NA,NA"), "unknown speaker")
    assert study.rows("trials", "truth, item") == [(None, None)]
    study.earwitness("ingest", "speakers", study.file("speaker", "NA"), "--corpus", "s")
    study.responses(header, "x,a,b,same,NA,NA,NA")
    assert study.rows("trials", "truth") == [("same",)]


def test_a_table_of_several_tasks_loads_as_r_writes_it(study):
    header = f"{PAIRS},trial,probe,lineup,stimulus,group"
    study.responses(header, "x,a,b,same,1,NA,NA,NA,NA", "x,NA,NA,2,2,a,b|c,NA,NA", "x,NA,NA,NA,3,NA,NA,a,1")
    assert study.rows("responses", "task, response") == [
        ("lineup", "2"),
        ("same_different", "same"),
        ("sort", None),
    ]
    assert study.rows("utterances", "utterance") == [("a",), ("b",), ("c",)]


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "lines",
    [
        (f"{PAIRS},condition,listener.age", "xyz,a,b,same,quiet,30"),
        (LINEUPS, "xyz,a,b|c,1"),
        (SORTS, "xyz,t,a,1", "xyz,t,b,1"),
        ("listener,trial,response", "xyz,t,same"),
    ],
)
def test_the_file_of_a_listener_who_withdrew_is_left_out_whole(study, lines):
    study.responses(*lines)
    study.earwitness("forget", "--listener", "xyz", "--study", "s", "--yes")
    assert says(study.responses(*lines), "responses: stored 0,", "withdrew")
    assert says(study.ingest("listeners", study.file("listener,age", "xyz,30")), "withdrew")
    assert study.rows("listeners", "listener") == []


def test_the_mapping_from_inspect_keeps_units_questions_and_attributes(study, tmp_path):
    header = "Subject,Sound 1,Sound 2,Answer,How sure?,RT (s),listener.age"
    table = study.file(header, "x,a,b,Same,1,1.5,30", "x,a,c,Different,5,2,30")
    (mapping := tmp_path / "m.toml").write_text(study.earwitness("inspect", table).out)
    study.ingest("responses", table, "--mapping", mapping)
    assert study.rows("responses", "confidence, rt_ms") == [(1, 1500), (5, 2000)]
    assert study.rows("raw.listener_attribute", "name, value") == [("age", "30")]


def test_an_exported_score_has_its_truth_in_either_order(study, tmp_path):
    study.trials("stimulus_a,stimulus_b,truth", "a,b,different")
    study.scores("0.5 b a")
    out = tmp_path / "scores.csv"
    study.earwitness("export", "table", "scores", "--study", "s", "--system", "y", "--out", out)
    assert out.read_text().splitlines()[1] == "b,a,0.5,different"


@pytest.mark.lengthy
@pytest.mark.parametrize("lines", [(PAIRS, "x,a1,b1,same"), (LINEUPS, "x,a1,b1|c1,1"), (SORTS, "x,t,a1,1")])
def test_a_file_with_only_a_withdrawn_speakers_trials_is_left_out_whole(study, lines):
    study.responses(*lines, options=("--pattern", SPEAKER))
    study.earwitness("forget", "--speaker", "a", "--corpus", "s", "--yes")
    assert says(study.responses(*lines), "responses: stored 0,", "withdrew")
