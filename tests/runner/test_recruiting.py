"""Who gets in, on which list, and with which code."""

import io
import sqlite3
from collections import Counter
from contextlib import closing

import lab
import polars as pl
import pytest
import running
from lab import STUDY
from running import Listener, eventually, in_process
from simulated_voices import speaker_by_ear

from earwitness.store.inbox import INBOX

CODES = """
[recruiting]
id_parameter = "PROLIFIC_PID"
finished_code = "DONE&1"
screened_out_code = "OUTZQ"
no_consent_code = "NO"
return_address = "https://recruiter.example/back?cc={code}"
"""


def progress(earwitness):
    return pl.read_csv(io.StringIO(earwitness("progress", *STUDY, "--only", "csv").out))


def let_pass(earwitness, hours):
    with closing(sqlite3.connect(earwitness.folder / INBOX, 60, isolation_level=None)) as inbox:
        inbox.execute("UPDATE visitor SET seen_at = seen_at - ?", (3600 * hours,))


def test_nothing_is_stored_before_consent(runnable):
    with in_process(runnable, CODES) as client:
        visitor = Listener(client, "personzq", consents=False)
        assert visitor.joined["address"] == "https://recruiter.example/back?cc=NO"
        assert visitor.send({"step": 0}).status_code == visitor.sound(0, 0).status_code == 401
    assert progress(runnable).is_empty()
    assert lab.rows(runnable, "listener").is_empty()
    assert lab.files_with(runnable.folder, "personzq") == []


def test_a_recruiters_id_is_one_listener_on_any_device_and_stays_in_the_inbox(runnable):
    with in_process(runnable, CODES) as client:
        for missing in ("", "{{%PROLIFIC_PID%}}"):
            assert Listener(client, missing).joined == {"refused": "bad_link"}
        laptop = Listener(client, "personzq")
        assert "DONE" not in str(laptop.joined) + str(laptop.go(5))
        phone = Listener(client, "personzq", consents=False)
        assert (phone.joined["listener"], phone.joined["next"]) == (laptop.joined["listener"], 5)
        assert laptop.go() == {"refused": "other_tab"}
        assert phone.go()["address"] == "https://recruiter.example/back?cc=DONE%261"
        phone.recruit = "another"
        assert phone.join(consents=True) == {"refused": "failed"}
        assert Listener(client, "personzq").joined["code"] == "DONE&1"
    assert progress(runnable).select("recruit", "pay").rows() == [("personzq", "in full")]
    assert lab.files_with(runnable.folder, "personzq") == [INBOX]


def test_personal_links_admit_one_listener_each_and_cannot_be_made_up(runnable):
    with in_process(runnable, "[recruiting]\npersonal_links = 2") as client:
        first, second = runnable("progress", *STUDY, "--only", "links").out.replace("?id=", "").split()
        keys = [Listener(client, link).joined["listener"] for link in (first, second, first)]
        assert keys[0] == keys[2] != keys[1]
        for made_up in ("", "1", "2" + first[1:], "3" + first[1:], "²-é"):
            assert Listener(client, made_up).joined == {"refused": "bad_link"}


@pytest.mark.lengthy
def test_those_who_fail_the_headphone_check_are_stopped_or_flagged(runnable):
    def take_check(client, recruit, passes):
        listener = Listener(client, recruit)
        listener.go(2)
        return listener.send(*listener.check_headphones(range(2, 8), passes)).json()

    stop = CODES + "[headphones]\ntest = 'woods'\non_failure = 'stop'"
    with in_process(runnable, stop) as client:
        assert take_check(client, "a", passes=True) == {"status": "active", "next": 8}
        assert take_check(client, "b", passes=False)["code"] == "OUTZQ"
        assert Listener(client, "b").go()["status"] == "screened_out"
    with in_process(runnable, stop.replace("stop", "flag"), replace=True) as client:
        assert take_check(client, "c", passes=False) == {"status": "active", "next": 8}
    assert progress(runnable).select("headphones", "pay").rows() == [
        ("passed", None),
        ("failed", "for screening"),
        ("failed", None),
    ]
    assert lab.rows(runnable, "response").is_empty()


def test_milnes_check_has_a_second_attempt_and_one_button_cannot_pass_it(runnable):
    with in_process(runnable, "[headphones]\ntest = 'milne'\non_failure = 'stop'") as client:
        listener = Listener(client)
        assert listener.go(8) == {"status": "active", "next": 8}
        assert listener.go(15)["status"] == "screened_out"
    assert lab.rows(runnable, "listener_attribute", name="headphone_score")["value"].to_list() == ["2"]


@pytest.mark.lengthy
def test_lists_stay_level_despite_drop_outs_and_exclusions(earwitness, lab_inputs, tmp_path):
    running.design(earwitness, lab_inputs, tmp_path, lists="xxyz")
    with in_process(earwitness, "[recruiting]\nlisteners = 6") as client:
        first = [Listener(client) for _ in range(6)]
        assert Listener(client).joined == {"refused": "full"}
        lists = dict(progress(earwitness).select("listener", "list").rows())
        on = {name: [each for each in first if lists[each.joined["listener"]] == name] for name in "xyz"}
        for listener in on["x"] + on["y"]:
            listener.go()
        let_pass(earwitness, hours=1)
        eventually(lambda: lab.rows(earwitness, "listener").height == 6)
        earwitness("exclude", *STUDY, on["x"][0].joined["listener"], "--reason", "guessed")
        for _ in range(3):
            eventually(lambda: "steps" in (new := Listener(client)).joined and new.go())
        assert Listener(client).joined == {"refused": "closed"}
    found = progress(earwitness)
    assert Counter(found.filter(status="finished", excluded=False)["list"]) == {"x": 2, "y": 2, "z": 2}
    assert found.filter(status="dropped out")["list"].to_list() == ["z", "z"]
    assert found.filter("excluded")["pay"].to_list() == ["in full"]
    assert dict(found.select("list", "trials").rows()) == {"x": 5, "y": 4, "z": 4}


@pytest.mark.lengthy
def test_gerlachs_preset_plays_each_list_of_a_design_in_both_orders_and_stores_one_trial(voices):
    voices("twins", "--corpus", "voices", "--model", "sim", "--epsilon", 0.3)
    voices("design", "twins", "--corpus", "voices", *STUDY, "--model", "sim", "--lists", 2)
    protocol = "preset = 'gerlach'\nquestionnaire = []\nclosing_questions = []\nheadphones.test = 'none'"
    heard = {}
    with in_process(voices, protocol) as client:
        for listener in [Listener(client) for _ in range(4)]:
            for index, step in enumerate(listener.joined["steps"]):
                if step["number"]:
                    sounds = (io.BytesIO(listener.sound(index, place).content) for place in range(2))
                    heard[listener.joined["listener"], step["number"]] = list(map(speaker_by_ear, sounds))
                listener.send(listener.answer(index) | {"listens": [1, 2][: step["sounds"]]})
    assert sorted(progress(voices)["list"]) == ["1, order 1", "1, order 2", "2, order 1", "2, order 2"]
    rows = voices.sql(
        "SELECT listener, trial_number, listens_a, listens_b, t.speaker_a, t.speaker_b, "
        "l.attributes['order'] AS way FROM responses JOIN trials AS t USING (trial_id) "
        "JOIN listeners AS l USING (listener)"
    )
    assert len(rows) == 24 and len(voices.sql("FROM trials")) == 12
    for row in rows:
        way = {"1": 1, "2": -1}[row["way"]]
        stored = [int(row["speaker_a"][1:]), int(row["speaker_b"][1:])]
        assert heard[row["listener"], row["trial_number"]] == stored[::way]
        assert [row["listens_a"], row["listens_b"]] == [1, 2][::way]


def test_tasks_with_different_lists_are_refused(earwitness, lab_inputs, tmp_path):
    running.design(earwitness, lab_inputs, tmp_path, lists="xxyy")
    lineup = {"trial": "more", "probe": f"{running.B}/1", "lineup": running.LINEUPS[1][1], "trial.list": "x"}
    earwitness("ingest", "trials", lab.table(tmp_path / "more.csv", [lineup]), *STUDY, *lab.CORPUS)
    for command in (("run", "--preview"), ("export", "experiment", "--out", tmp_path / "out")):
        refusal = earwitness(*command, *STUDY, fails=True).err
        assert "lineup has 'x'; same_different has 'x', 'y'" in refusal


@pytest.mark.lengthy
def test_a_study_closes_once_its_intervals_are_narrow_enough(runnable):
    settings = "tasks = ['same_different']\n[recruiting]\ninterval_width = {}"
    with in_process(runnable, settings.format(0.001)) as client:
        for _ in range(10):
            Listener(client).go()
    (found,) = runnable.sql("SELECT accuracy_high - accuracy_low AS width FROM task_performance_intervals")
    with in_process(runnable, settings.format(found["width"] - 0.0001)) as client:
        assert Listener(client, consents=False).joined["status"] == "new"
    with in_process(runnable, settings.format(found["width"] + 0.0001)) as client:
        assert Listener(client).joined == {"refused": "closed"}


def test_a_listener_cannot_go_on_after_the_age_limit_but_what_they_gave_in_time_is_taken(runnable):
    with in_process(runnable, "preset = 'obrien'") as client:
        listener = Listener(client)
        listener.go(2)
        let_pass(runnable, hours=30)
        assert listener.join()["status"] == "expired"
        kept = listener.answer(2) | {"age_ms": 29 * 3600 * 1000}
        assert listener.send(kept, listener.answer(3)).json() == {"status": "expired", "next": 3}
    assert lab.rows(runnable, "response").height == 1


@pytest.mark.lengthy
def test_undoing_a_run_frees_its_places(runnable):
    settings = "[recruiting]\nlisteners = 1"
    with in_process(runnable, settings) as client:
        Listener(client).go()
    runnable("undo", lab.last_batch(runnable), "--yes")
    with in_process(runnable, settings) as client:
        assert Listener(client).go()["status"] == "finished"
    assert progress(runnable)["excluded"].to_list() == [True, False]
