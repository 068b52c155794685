"""Each answer reaches the store once, whatever else is done to the store meanwhile."""

import shutil
import threading

import lab
import pytest
from commands import Commands
from lab import STUDY
from running import A, C, Listener, eventually, in_process, stopped_early

from earwitness.store.errors import UserError
from earwitness.store.folder import Store
from earwitness.store.inbox import INBOX, count_waiting
from earwitness.store.tasks import TASKS
from earwitness.store.upkeep import backup

pytestmark = pytest.mark.lengthy

RECRUITED = "preset = 'obrien'\n[recruiting]\nid_parameter = 'PID'"
TRIALS = 7


def stored(earwitness):
    return earwitness.sql("SELECT count(*) AS n FROM responses")[0]["n"]


def test_answers_that_are_sent_again_are_stored_once_with_their_order_and_plays(runnable):
    with in_process(runnable) as client:
        listener = Listener(client)
        assert listener.go(6) == listener.go(6) == {"status": "active", "next": 6}
        assert listener.go()["status"] == listener.go()["status"] == "finished"
        eventually(lambda: stored(runnable) == TRIALS)
    found = runnable.sql("SELECT task, trial_number, response, confidence FROM responses ORDER BY 2")
    assert [tuple(row.values()) for row in found] == [
        *(("same_different", number, "same", 3) for number in (1, 2, 3, 4)),
        *(("lineup", number, "2", 3) for number in (5, 6)),
        ("sort", 7, None, None),
    ]
    assert lab.rows(runnable, "placement")["listens"].to_list() == [1] * 4
    assert lab.rows(runnable, "listen")["count"].to_list() == [1] * (4 * 2 + 4 + 3)


def test_only_the_last_tab_to_open_can_answer(runnable):
    with in_process(runnable, RECRUITED) as client:
        listener = Listener(client, "a")
        first, listener.tab = listener.tab, "0" * 32
        listener.join()
        listener.tab = first
        assert listener.go() == {"refused": "other_tab"}
    assert stored(runnable) == 0


def test_a_study_has_one_server(runnable):
    with in_process(runnable), pytest.raises(UserError, match="running already"), in_process(runnable):
        pass


def test_another_commands_turn_at_writing_holds_no_listener_up(runnable):
    with in_process(runnable) as client:
        with Store.open(runnable.folder).database.writing():
            assert Listener(client).go()["status"] == "finished"
            assert count_waiting(runnable.folder)[0].answers > TRIALS
        eventually(lambda: stored(runnable) == TRIALS)


def test_a_kill_between_storing_answers_and_clearing_them_doubles_none(runnable, tmp_path):
    with stopped_early(runnable) as client:
        Listener(client).go()
    shutil.copy(runnable.folder / INBOX, tmp_path)
    runnable("run", *STUDY, "--collect")
    once = lab.contents(runnable)
    shutil.copy(tmp_path / INBOX, runnable.folder)
    runnable("run", *STUDY, "--collect")
    assert (lab.contents(runnable), stored(runnable), count_waiting(runnable.folder)) == (once, TRIALS, [])


def test_a_backup_has_the_answers_that_wait_even_if_they_are_stored_meanwhile(
    runnable, tmp_path, monkeypatch
):
    with stopped_early(runnable) as client:
        Listener(client).go()
    collecting = threading.Thread(target=runnable, args=("run", *STUDY, "--collect"))
    copy = backup._copy

    def copy_and_then_collect(source, target):
        copy(source, target)
        collecting.start()
        eventually(lambda: lab.rows(runnable, "response").height)
        collecting.join(0.3)

    monkeypatch.setattr(backup, "_copy", copy_and_then_collect)
    restored = Commands(backup.back_up(Store.open(runnable.folder), tmp_path / "backup"))
    collecting.join()
    restored("run", *STUDY, "--collect")
    assert stored(restored) == stored(runnable) == TRIALS


def test_verify_tells_of_answers_that_wait_or_were_refused_and_of_damage(runnable):
    with stopped_early(runnable) as client:
        Listener(client).go()
    assert "inbox: ok\n  Answers to 'pilot' in the inbox: 9." in runnable("verify", "--no-audio").out
    lab.execute(runnable, "UPDATE study SET confidence_max = 2")
    assert "stored 3" in runnable("run", *STUDY, "--collect").out
    assert "The store refused them" in runnable("verify", "--no-audio", fails=True).out
    lab.execute(runnable, "UPDATE study SET confidence_max = 5")
    assert "stored 6" in runnable("run", *STUDY, "--collect").out
    (runnable.folder / INBOX).write_bytes(b"scrambled" * 999)
    assert "inbox: 1 fault" in runnable("verify", "--no-audio", fails=True).out


def test_a_listener_who_is_only_in_the_inbox_is_forgotten_with_their_recruiters_id(runnable, tmp_path):
    with stopped_early(runnable, RECRUITED) as client:
        leaving, staying = Listener(client, "leaverzq"), Listener(client, "stayerzq")
        leaving.go(4)
        staying.go()
        key = leaving.joined["listener"]
        runnable("forget", "--listener", key, "--dry-run")
        assert stored(runnable) == 0
        runnable("backup", tmp_path / "earlier")
        assert f"the backup {tmp_path / 'earlier'}" in runnable("forget", "--listener", key, "--yes").out
        assert "refused" in leaving.go()
    assert lab.files_with(runnable.folder, "leaverzq") == lab.files_with(runnable.folder, key) == []
    assert (stored(runnable), lab.files_with(runnable.folder, "stayerzq")) == (TRIALS, [INBOX])


def test_a_colleagues_forgetting_reaches_the_inbox(runnable, tmp_path):
    with in_process(runnable, RECRUITED) as client:
        key = Listener(client, "leaverzq").joined["listener"]
    shutil.move(runnable.folder / INBOX, tmp_path)
    runnable("forget", "--listener", key, "--yes")
    shutil.move(tmp_path / INBOX, runnable.folder)
    with in_process(runnable):
        assert lab.files_with(runnable.folder, "leaverzq") == []


def test_a_speaker_who_withdraws_during_a_run_is_heard_no_more(runnable):
    def finish(listener):
        """Skip what is gone, as the page does, and count it."""
        gone = [listener.sound(index, 0).status_code == 410 for index in range(len(listener.joined["steps"]))]
        answers = (
            {"step": n, "skipped": True} if skips else listener.answer(n) for n, skips in enumerate(gone)
        )
        assert listener.send(*answers).json()["status"] == "finished"
        return sum(gone)

    with stopped_early(runnable, RECRUITED) as client:
        done, under_way, later = (Listener(client, name) for name in "abc")
        done.go()
        runnable("forget", "--speaker", A, "--yes")
        eventually(lambda: under_way.sound(len(under_way.joined["steps"]) - 1, 0).status_code == 410)
        assert finish(under_way) == 5  # two pairs, both lineups and the sort
    with in_process(runnable) as later.client:
        assert finish(later) == 5
    assert lab.files_with(runnable.folder, A) == count_waiting(runnable.folder) == []
    assert stored(runnable) == 3 + 2 + 2
    assert C in str(runnable.sql("SELECT speaker_a FROM trials"))


def test_a_sort_that_arrives_while_its_speaker_is_being_forgotten_loses_their_recordings(
    runnable, monkeypatch
):
    with stopped_early(runnable, RECRUITED) as client:
        monkeypatch.setattr("earwitness.cli.commands.correct.confirm", lambda *_: Listener(client, "a").go())
        runnable("forget", "--speaker", A)
    assert lab.files_with(runnable.folder, A) == []
    runnable("run", *STUDY, "--collect")
    assert (stored(runnable), lab.rows(runnable, "placement").height) == (3, 2)
    assert count_waiting(runnable.folder) == []


@pytest.mark.parametrize("task", TASKS)
def test_a_trial_whose_time_ran_out_is_stored_even_if_it_comes_alone(runnable, tmp_path, task):
    triplet = lab.table(tmp_path / "triplet.csv", [{"voices": f"{A}/1|{A}/2|{A}/3"}])
    runnable("ingest", "trials", triplet, *STUDY)
    with in_process(runnable, f"tasks = ['{task}']\n[{task}]\ntime_limit = 1\npractice = 0") as client:
        listener = Listener(client)
        listener.go(2)
        late = {"timed_out": True, "response": None, "groups": [0] * 4}
        assert listener.send(listener.answer(2) | late).json()["next"] == 3
    assert runnable.sql("SELECT task, reason FROM responses") == [{"task": task, "reason": "timeout"}]
