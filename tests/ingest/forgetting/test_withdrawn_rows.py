"""Loading a study's files again after someone has withdrawn."""

import pytest
from table_fixtures import PAIRS, SORTS, SPEAKER, says

BY_NAME = ("--pattern", SPEAKER)


@pytest.mark.lengthy
def test_a_listener_who_withdrew_is_left_out(study, earwitness):
    answers, people = (
        study.file(PAIRS, "kim,a,b,same", "lee,a,b,same"),
        study.file("listener,age", "kim,30", "lee,40"),
    )
    study.ingest("responses", answers)
    earwitness("forget", "--listener", "kim", "--yes")
    assert says(study.ingest("responses", answers), "already had 1, left out 1", "withdrew")
    assert says(study.ingest("listeners", people), "already had 1, left out 1", "withdrew")
    assert study.rows("listeners", "listener") == [("lee",)]


@pytest.mark.lengthy
def test_a_speaker_who_withdrew_is_left_out_of_every_table(study, earwitness):
    trials = study.file(
        "trial,stimulus_a,stimulus_b,probe,lineup", "t1,a1,b1,,", "t2,a1,q1,,", "t3,,,a1,b1|q1"
    )
    named = study.file("listener,trial,response", "x,t1,same", "x,t2,same", "x,t3,1")
    sorts = study.file(SORTS, "x,t4,a1,1", "x,t4,b1,1", "x,t4,q1,2")
    scores = study.file("stimulus_a,stimulus_b,score", "a1,b1,0.1", "q1.wav,a1.wav,0.2")
    loads = [
        ("trials", trials, *BY_NAME),
        ("responses", named),
        ("responses", sorts),
        ("scores", scores, "--system", "y"),
    ]
    for load in loads:
        study.ingest(*load)
    earwitness("forget", "--speaker", "q", "--yes")
    for load, count in zip(loads, (2, 2, 1, 1), strict=True):
        assert says(
            study.ingest(*load), "stored 0, already had 1,", f"left out {count}: of a person who withdrew"
        )
    assert says(study.responses(PAIRS, "x,a1,q2,same", options=BY_NAME), "stored 0,", "left out 1")
    assert study.rows("utterances", "utterance") == [("a1",), ("b1",)]


def test_a_withdrawn_key_is_known_as_a_spreadsheet_respells_it_unless_it_is_anothers(study, earwitness):
    study.responses(PAIRS, "007,a,b,same", "08,a,b,same", "8,a,b,same")
    for key in ("007", "08"):
        earwitness("forget", "--listener", key, "--yes")
    again = study.responses(PAIRS, "7,a,b,same", "8,a,b,same", options=["--merge"])
    assert says(again, "already had 1, left out 1", "withdrew")
    assert study.rows("listeners", "listener") == [("8",)]


def test_a_pair_that_is_known_only_by_its_speakers_goes_with_one_of_them(study, earwitness):
    answers = study.file(
        "listener,trial,speaker_a,speaker_b,response", "x,t1,ann,bea,same", "x,t2,ann,quin,same"
    )
    study.ingest("responses", answers)
    earwitness("forget", "--speaker", "quin", "--corpus", "s", "--absent", "--yes")
    assert says(study.ingest("responses", answers), "left out 1", "withdrew")
    assert study.rows("trials", "trial") == [("t1",)]


def test_a_withdrawn_speaker_is_questioned_under_a_new_study_name(study, earwitness):
    answers = study.file(PAIRS, "x,a1,q1,same")
    study.ingest("responses", answers, *BY_NAME)
    earwitness("forget", "--speaker", "q", "--yes")
    again = earwitness("ingest", "responses", answers, *BY_NAME, "--study", "renamed", fails=True)
    assert says(again, "speaker with the key 'q' withdrew consent from corpus 's'")


def test_a_mistyped_trial_is_still_an_error_after_a_speaker_withdrew(study, earwitness):
    study.trials("trial,stimulus_a,stimulus_b", "t1,a1,b1", "t2,a1,q1", options=BY_NAME)
    earwitness("forget", "--speaker", "q", "--yes")
    assert says(study.responses("listener,trial,response", "x,t2,same", "x,t11,same", fails=True), "'t11'")
