"""All that a study records is kept: order, times, listens, attributes, suspects and spoofs."""

import csv
from collections import Counter

import polars as pl
import pytest
from study_fixtures import MAPPINGS
from table_fixtures import PAIRS, SPEAKER, says

from earwitness.api import connect

SUSPECTS = "trial,lineup_size,target_position,suspect_position"


def test_the_running_order_is_stored_and_never_guessed(study):
    study.responses(f"{PAIRS},order", "x,a,b,different,9", "x,a,c,same,", "x,a,b,same,2")
    study.responses(PAIRS, "y,a,b,same")
    assert study.rows("responses", "listener, trial_number, occurrence, response") == [
        ("x", 2, 1, "same"),
        ("x", 9, 2, "different"),
        ("x", None, 1, "same"),
        ("y", None, 1, "same"),
    ]


def test_listens_and_attributes_are_kept_for_each_task(study):
    header = f"{PAIRS},probe,lineup,listens_a,listens_b,listens_probe,listens_lineup,response.hand"
    table = study.file(header, "y,,,2,p,a|b|c,,,3,1|2|0,left", "x,a,b,same,,,1,4,,,right")
    study.ingest("responses", table)
    assert says(study.ingest("responses", table), "responses: stored 0, already had 2")
    columns = "listens_a, listens_b, listens_probe, listens_lineup, attributes['response.hand']"
    assert study.rows("responses", columns) == [(1, 4, None, None, "right"), (None, None, 3, "1|2|0", "left")]
    assert says(study.responses(header, "z,,,2,p,a|b|c,,,3,1|2,", fails=True), "'1|2'", "a count for each")


def test_an_attribute_that_varies_within_a_trial_is_sent_to_the_response(study):
    outcome = study.responses(
        f"trial,{PAIRS},trial.hand", "t,x,a,b,same,left", "t,y,a,b,same,right", fails=True
    )
    assert says(outcome, "line 3", "response.NAME")


def test_an_answer_with_an_impossible_time_is_kept_without_it(study):
    assert says(
        study.responses(f"{PAIRS},rt_ms", "x,a,b,same,-170", "y,a,b,same,900"), "without one: 1", "line 2"
    )
    assert study.rows("responses", "response, rt_ms") == [("same", 900), ("same", None)]


def test_answers_to_catch_trials_are_counted(study):
    assert says(study.responses(PAIRS, "x,a,a,same", "x,a,b,same"), "paired with itself: 1.")


def test_only_a_lineup_without_its_target_keeps_a_suspect(study):
    study.trials(SUSPECTS, "absent,6,0,3", "present,6,2,2")
    assert study.rows("trials", "trial, suspect_position") == [("absent", 3), ("present", None)]
    assert says(study.trials(SUSPECTS, "t,6,0,7", fails=True), "from 1 to the lineup's size")
    assert says(study.trials(SUSPECTS, "t,6,2,3", fails=True), "no other suspect")
    assert says(study.trials("trial,suspect_position", "present,3", fails=True), "no other suspect")


def test_a_spoof_stands_whatever_the_speakers_and_changes_only_with_replace(study):
    header = "stimulus_a,stimulus_b,truth"
    study.trials(header, "a1,a2,spoof", "a1,b1,spoof", "a1,a3,same", options=["--pattern", SPEAKER])
    assert study.rows("trials", "stimulus_b, truth") == [("a2", "spoof"), ("a3", "same"), ("b1", "spoof")]
    assert says(study.trials(header, "a1,a2,same", fails=True), "'same' here", "'spoof'")
    assert says(
        study.trials(header, "a1,a4,same", "a1,a4,spoof", options=["--pattern", SPEAKER], fails=True),
        "line 2",
        "line 3",
    )
    assert says(study.trials("probe,lineup,truth", "a1,a2|b1,spoof", fails=True), "only a pair")


def saved(test_data, pattern):
    (path,) = (test_data / "listeners").glob(pattern)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return path, list(csv.DictReader(file))


def test_nzilbb_keeps_its_count_as_the_running_order(study, test_data):
    path, rows = saved(test_data, "nzilbb_pairwise/*.csv")
    study.ingest("responses", path, "--mapping", MAPPINGS / "nzilbb_pairwise.toml")
    expected = [(row["workerId"], int(row["count"]), row["Stimuli1_anon"]) for row in rows]
    assert Counter(study.rows("responses", "listener, trial_number, stimulus_a")) == Counter(expected)


@pytest.mark.slow
def test_the_common_voice_audit_can_be_grouped_by_language(study, earwitness, test_data):
    path, rows = saved(test_data, "commonvoice_audit/audit_r2.csv")
    study.ingest("responses", path, "--mapping", MAPPINGS / "commonvoice_audit.toml")
    decided = ("Same Speaker", "Different Speaker")
    expected = Counter(row["lang"] for row in rows for n in range(1, 6) if row[f"validation{n}"] in decided)
    groups = connect(earwitness.folder).listener_screening(study="s", group_by="trial.language")
    assert Counter(dict(groups.group_by("trial.language").agg(pl.sum("responses")).iter_rows())) == expected
