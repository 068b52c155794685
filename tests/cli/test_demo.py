import shutil

import pytest
from commands import Commands


def test_the_demo_says_that_it_is_simulated_and_answers_for_all_three_tasks(demo_store):
    for words in ("listeners are simulated", "d_prime", "confidence_mean", "pearson_r", "Try next"):
        assert words in demo_store.printed.out
    tasks = demo_store.sql("SELECT task, accuracy, chance FROM task_performance ORDER BY task")
    assert [row["task"] for row in tasks] == ["lineup", "same_different", "sort"]
    assert all(row["chance"] < row["accuracy"] < 1 for row in tasks)


def test_each_simulated_listener_has_a_running_order_in_each_task(demo_store):
    orders = demo_store.sql(
        "SELECT DISTINCT task, list(trial_number ORDER BY trial_number) AS places FROM responses "
        "GROUP BY task, listener ORDER BY task"
    )
    assert [row["places"] for row in orders] == [list(range(1, trials + 1)) for trials in (48, 160, 16)]


@pytest.mark.lengthy
def test_running_it_again_changes_nothing(tmp_path):
    earwitness = Commands(tmp_path / "store")
    first = earwitness("demo").out, earwitness.sql("FROM snapshot")
    assert (earwitness("demo").out, earwitness.sql("FROM snapshot")) == first


def test_it_keeps_out_of_a_real_store_and_of_other_peoples_files(earwitness, tmp_path):
    (tmp_path / "earwitness-demo").mkdir()
    (tmp_path / "earwitness-demo" / "speakers.csv").write_text("speaker\nreal\n")
    assert "holds other files" in earwitness("demo", fails=True).err
    earwitness("ingest", "speakers", tmp_path / "earwitness-demo" / "speakers.csv", "--corpus", "demo")
    shutil.rmtree(tmp_path / "earwitness-demo")
    assert "holds other data" in earwitness("demo", fails=True).err
    assert earwitness.sql("SELECT speaker FROM speakers") == [{"speaker": "real"}]


def test_status_counts_what_the_demo_stored(demo_store):
    lines = [line.split() for line in demo_store("status").out.splitlines()]
    assert ["demo", "20", "120", "120"] in [line[:4] for line in lines]
    assert ["phonetic", "120"] in [line[:1] + line[2:] for line in lines]
