"""A change to a trial says how many earlier answers it rescores, and asks."""

import io

import pytest
from table_fixtures import PAIRS, SPEAKER, says


@pytest.fixture(autouse=True)
def nobody_answers(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())


def test_a_later_listeners_file_cannot_rescore_earlier_answers_unasked(study):
    header = "listener,trial,truth,condition,response"
    study.responses(header, "x,1,same,quiet,same", "y,1,same,quiet,same")
    other = study.file(header, "z,1,different,noise,same")
    assert says(
        study.ingest("responses", other, "--replace", fails=True),
        "condition",
        "truth",
        "2 earlier answers",
        "--yes",
    )
    assert says(study.ingest("responses", other, "--replace", "--dry-run"), "2 earlier answers")
    assert study.rows("responses", "condition, outcome") == [("quiet", "hit")] * 2
    study.ingest("responses", other, "--replace", "--yes")
    assert study.rows("responses", "condition, outcome") == [("noise", "false_alarm")] * 3


def test_a_later_listeners_file_asks_before_it_gives_earlier_answers_a_condition(study):
    study.responses("listener,trial,response", "x,1,same")
    later = study.file("listener,trial,condition,response", "y,1,noise,same")
    assert says(study.ingest("responses", later, fails=True), "changes the condition of 1 trial", "--yes")
    assert says(study.trials("trial,condition", "1,noise"), "fills in the condition of 1 trial")


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("table", "word"),
    [
        (("trial,stimulus_a,stimulus_b", "t,a1,c1"), "stimuli"),
        (("trial,stimulus_a,stimulus_b,speaker_b", "t,a1,a2,b"), "speakers"),
        (("trial,trial.delay", "t,5"), "attributes"),
    ],
)
def test_a_corrected_trials_table_asks_once_there_are_answers(study, table, word):
    study.trials(
        "trial,stimulus_a,stimulus_b,trial.delay", "t,a1,a2,1", "u,d1,d2,1", options=["--pattern", SPEAKER]
    )
    study.responses("listener,trial,response", "x,t,same")
    study.trials("trial,stimulus_a,stimulus_b", "u,d1,e1", options=["--replace"])
    assert says(
        study.trials(*table, options=["--replace"], fails=True), f"the {word} of 1 trial with 1 earlier"
    )


def test_a_question_is_given_to_a_stored_study_or_to_single_trials(study):
    study.responses(PAIRS, "x,a,b,same")
    assert says(
        study.responses(PAIRS, "y,c,d,same", options=["--question", "likeness"], fails=True), "1 earlier"
    )
    assert says(study.ingest("responses", "--question", "likeness"), "studies: stored 0, updated 1")
    study.responses(f"{PAIRS},question", "y,a,b,same,identity")
    assert study.rows("responses", "listener, question") == [("x", "likeness"), ("y", "identity")]
    assert says(study.ingest("responses", "--question", "identity", fails=True), "--replace")
