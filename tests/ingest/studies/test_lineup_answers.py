import pytest
from table_fixtures import SPEAKER, says

LINEUPS = "listener,probe,lineup,response"
NUMBERED = "listener,probe,lineup,target_position,response"
OUTCOMES = ("responses", "listener, outcome")


def test_an_answer_may_name_the_voice(study):
    rows = ["x,a1,b1|a2|c1,a2", "y,a1,x/a3.wav|c1|b1,a3", "z,a1,b1|a2|c1,c1.wav", "w,a1,b1|a2|c1,2"]
    study.responses(LINEUPS, *rows, options=["--pattern", r"(?P<speaker>[a-z])\d"])
    assert study.rows(*OUTCOMES) == [("w", "hit"), ("x", "hit"), ("y", "hit"), ("z", "foil_pick")]
    assert says(
        study.responses(LINEUPS, "v,a1,b1|a2|c1,a3", fails=True), "'a3' is not a position", "[answers]"
    )


def test_a_row_with_only_a_key_names_a_stored_voice(study):
    study.trials("trial,probe,lineup", "t,a1,b1|a2", options=["--pattern", SPEAKER])
    study.responses("listener,trial,response", "x,t,a2", "y,t,absent")
    assert study.rows(*OUTCOMES) == [("x", "hit"), ("y", "miss")]


@pytest.mark.parametrize(("meaning", "outcome"), [("position", "foil_pick"), ("name", "hit")])
def test_a_number_among_numbered_voices_is_questioned(study, meaning, outcome):
    table = study.file(NUMBERED, "x,9,3|1|2,2,1")
    assert says(study.ingest("responses", table, fails=True), "line 2", "--lineup-answers")
    study.ingest("responses", table, "--lineup-answers", meaning)
    assert study.rows(*OUTCOMES) == [("x", outcome)]


@pytest.mark.parametrize(("other", "outcome"), [("y,9,07|8|1,1,07", "hit"), ("y,9,7|8|1,2,2", "foil_pick")])
def test_another_answer_shows_what_the_numbers_are(study, other, outcome):
    study.responses(NUMBERED, "x,9,3|1|2,2,1", other)
    assert study.rows(*OUTCOMES) == [("x", outcome), ("y", "hit")]
