import shutil

import polars as pl
import pytest

from earwitness.api import UserError, connect

STUDY = """listener,stimulus_a,speaker_a,stimulus_b,speaker_b,response,condition,listener.age
o'neil,a1,A,a2,A,same,quiet,20
o'neil,a1,A,b1,B,same,quiet,20
o'neil,a1,A,c1,C,different,noise,20
old,a1,A,a2,A,different,quiet,70
old,a1,A,b1,B,different,quiet,70
"""


@pytest.fixture
def answers(earwitness, tmp_path):
    (tmp_path / "responses.csv").write_text(STUDY)
    (tmp_path / "speakers.csv").write_text("speaker,sex\nA,f\nB,f\nC,m\n")
    earwitness("ingest", "responses", tmp_path / "responses.csv", "--study", "s")
    earwitness("ingest", "speakers", tmp_path / "speakers.csv", "--corpus", "s")
    return connect(earwitness.folder)


def counts(frame, *keys):
    return frame.select(*keys, "hits", "target_responses", "correct_rejections", "nontarget_responses").rows()


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("subset", "expected"),
    [
        ("listener.age<30", (1, 1, 1, 2)),
        ("listener=o'neil", (1, 1, 1, 2)),
        (["listener!=old", "condition=quiet"], (1, 1, 0, 1)),
        ("speaker=B|C", (0, 0, 2, 3)),
        ("speaker.sex=f", (1, 2, 2, 3)),  # a pair of two women still counts once
    ],
)
def test_a_subset_recomputes_the_statistic(answers, subset, expected):
    assert counts(answers.task_performance(study="s", subset=subset)) == [expected]


def test_a_pair_counts_once_in_each_group_that_it_has_a_speaker_in(answers):
    assert counts(answers.task_performance(group_by="speaker.sex"), "speaker.sex") == [
        ("f", 1, 2, 2, 3),
        ("m", 0, 0, 1, 1),
    ]


def test_a_stored_view_equals_its_recomputation(answers):
    assert answers.speaker_sensitivity().equals(answers.speaker_sensitivity(subset="study=s"))


def test_text_stays_text(answers):
    with pytest.raises(UserError, match="no listener"):
        answers.responses(listener="x' OR '1' = '1")
    with pytest.raises(UserError, match="no column"):
        answers.responses(order_by='listener"; --')


def test_a_connection_follows_new_snapshots_and_a_held_one_does_not(answers, earwitness):
    held = answers.current_snapshot()
    earwitness("exclude", "old", "--study", "s", "--reason", "test")
    assert answers.responses().height == 3
    assert held.frame("SELECT count(*) FROM responses").item() == 5


def test_a_copy_of_the_snapshot_is_enough(answers, tmp_path):
    (tmp_path / "copy").mkdir()
    shutil.copy(answers.folder / "analytics.duckdb", tmp_path / "copy")
    assert connect(tmp_path / "copy").sql("SELECT sum(hits) FROM task_performance").item() == 1


def test_sql_prints_csv_and_cannot_write(answers, earwitness):
    printed = earwitness("sql", "SELECT speaker, sex FROM speakers ORDER BY 1", "--csv").out
    assert pl.read_csv(printed.encode()).rows() == [("A", "f"), ("B", "f"), ("C", "m")]
    assert "read-only" in earwitness("sql", "DELETE FROM raw.response", fails=True).err


def test_asking_creates_no_store(tmp_path):
    with pytest.raises(UserError, match="no store"):
        connect(tmp_path / "missing")
    assert not (tmp_path / "missing").exists()


def test_csv_holds_attributes_and_keeps_formulas_as_text(answers, earwitness):
    printed = earwitness(
        "sql", "SELECT '=1+1' AS text, attributes FROM listeners WHERE listener = 'old'", "--csv"
    ).out
    assert pl.read_csv(printed.encode()).rows() == [("'=1+1", '{"age": "70"}')]


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("subset", "hint"),
    [("condition!=Quiet", "'quiet'"), ("speaker.sex=woman", "'f', 'm'"), ("listener=old|olf", "'old'")],
)
def test_a_value_that_nothing_has_is_refused(answers, subset, hint):
    with pytest.raises(UserError, match=hint):
        answers.task_performance(subset=subset)
    with pytest.raises(UserError, match="Did you mean 'age'"):
        answers.listeners(where="attributes.agee!=20")


def test_attributes_compare_as_they_were_typed(answers, earwitness, tmp_path):
    (tmp_path / "hours.csv").write_text("listener;hours\nold;30,5\no'neil;NaN\n")
    earwitness("ingest", "listeners", tmp_path / "hours.csv", "--study", "s")
    assert answers.listener_performance(subset="listener.hours>30.4")["listener"].to_list() == ["old"]


def test_one_key_in_two_corpora_is_two_groups(earwitness, tmp_path):
    for corpus in "xy":
        (tmp_path / "corpus.csv").write_text(f"utterance,speaker\n{corpus}1,A\n{corpus}2,A\n")
        earwitness("ingest", "corpus", tmp_path / "corpus.csv", "--corpus", corpus)
    (tmp_path / "r.csv").write_text(
        "listener,stimulus_a,stimulus_b,response\nl,x1,x2,same\nl,y1,y2,different\n"
    )
    earwitness("ingest", "responses", tmp_path / "r.csv", "--study", "s", "--corpus", "x", "--corpus", "y")
    grouped = connect(earwitness.folder).task_performance(group_by="speaker")
    assert grouped.select("speaker", "hits").rows() == [("x/A", 1), ("y/A", 0)]


def test_a_query_that_cannot_spill_outgrows_the_memory_limit(answers, monkeypatch):
    monkeypatch.setattr("earwitness.store.snapshot.attach.MEMORY_LIMIT", "20MB")
    assert connect(answers.folder).sql("SELECT len(list(range)) FROM range(5_000_000)").item() == 5_000_000
