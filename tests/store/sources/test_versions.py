"""Telling a corrected version of a file from another file that has its name."""

import pytest
import sqlalchemy as sa

from earwitness.store import schema
from earwitness.store.folder import Store

HEADER = "listener,stimulus_a,stimulus_b,response"


@pytest.fixture
def load(earwitness, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Store, "publish", lambda *_, **__: None)

    def run(name, rows, *options, more="", **how):
        (tmp_path / name).write_text("\n".join([HEADER + more, *rows]))
        return earwitness("ingest", "responses", name, "--study", "s", *options, **how)

    return run


def stored(earwitness, *columns):
    select = sa.select(schema.listener.c.key, *(schema.response.c[name] for name in columns))
    with Store.open(earwitness.folder).reading() as reader:
        return sorted(reader.query(select.join_from(schema.response, schema.listener)).rows())


def test_a_file_whose_every_row_has_changed_is_not_stored_twice(earwitness, load):
    load("t.csv", ["p1,a,b,same,n"], more=",condition")
    assert "--instead-of" in load("t.csv", ["p1,a,b,same,m"], more=",condition", fails=True).err
    load("t.csv", ["p1,a,b,same,m"], "--instead-of", "t.csv", more=",condition")
    assert stored(earwitness) == [("p1",)]


@pytest.mark.parametrize(("option", "expected"), [("--sitting", [("p1", "x")]), ("--site", [("x/p1", "")])])
def test_a_loaded_file_is_moved_to_a_sitting_or_site_and_not_copied(earwitness, load, option, expected):
    load("a.csv", ["p1,a,b,same"])
    assert "--instead-of" in load("a.csv", ["p1,a,b,same"], option, "x", fails=True).err
    load("a.csv", ["p1,a,b,same"], option, "x", "--instead-of", "a.csv")
    assert stored(earwitness, "sitting") == expected


def test_one_sites_file_is_corrected_without_the_others_of_that_name(earwitness, load):
    load("data.csv", ["1,a,b,same"], "--site", "york")
    assert "lacks" not in load("data.csv", ["1,a,b,different"], "--site", "leeds").err
    load("data.csv", ["2,a,b,different"], "--site", "leeds", "--instead-of", "data.csv")
    assert stored(earwitness) == [("leeds/2",), ("york/1",)]


def test_correcting_this_weeks_download_spares_last_weeks_of_the_same_name(earwitness, load):
    load("data.csv", ["p1,a,b,same"])
    load("data.csv", ["p22,a,b,same"])
    assert "data.csv@2" in load("data.csv", ["p2,a,b,same"], "--instead-of", "data.csv", fails=True).err
    load("data.csv", ["p2,a,b,same"], "--instead-of", "data.csv@2")
    assert stored(earwitness) == [("p1",), ("p2",)]


def test_ever_longer_downloads_of_one_name_are_replaced_together(earwitness, load):
    load("data.csv", ["tester,a,b,same"])
    load("data.csv", ["tester,a,b,same", "p1,a,b,same"])
    load("data.csv", ["p1,a,b,same"], "--instead-of", "data.csv")
    assert stored(earwitness) == [("p1",)]


def test_two_mappings_read_two_parts_of_one_export(earwitness, load, tmp_path):
    columns = "".join(f'{name} = "{name}"\n' for name in HEADER.split(","))
    for part in "xy":
        (tmp_path / f"{part}.toml").write_text(f'[columns]\n{columns}[keep]\npart = "{part}"\n')
        done = load("all.csv", ["p1,a,b,same,x", "p1,a,c,same,y"], "--mapping", f"{part}.toml", more=",part")
    assert "lacks" not in done.err and len(stored(earwitness)) == 2


def test_a_new_version_overwrites_another_files_answer_only_when_told_to(earwitness, load):
    load("a.csv", ["p1,a,b,same"])
    load("b.csv", ["p2,a,b,same"])
    mistaken = ("a.csv", ["p2,a,b,different"], "--instead-of", "a.csv")
    assert "b.csv (batch 2) gives another answer" in load(*mistaken, fails=True).err
    assert stored(earwitness, "answer") == [("p1", "same"), ("p2", "same")]
    load(*mistaken, "--replace")
    assert stored(earwitness, "answer") == [("p2", "different")]


@pytest.mark.parametrize("column", ["rt_ms", "response.block", "listener.age"])
def test_replace_does_not_keep_a_value_that_the_new_version_has_emptied(load, column):
    load("a.csv", ["p1,a,b,same,5", "p2,a,b,same,4"], more=f",{column}")
    refusal = load("a.csv", ["p1,a,b,same,", "p2,a,b,same,4"], "--replace", more=f",{column}", fails=True)
    assert "--instead-of" in refusal.err


def test_replace_names_the_rows_that_stay_of_a_file_from_before_sources_were_kept(earwitness, load):
    load("a.csv", ["p1,a,b,same", "p44,a,b,same"])
    with Store.open(earwitness.folder).database.writing() as connection:
        for table in (schema.supply, schema.source):
            connection.execute(sa.delete(table))
    warning = load("a.csv", ["p1,a,b,same", "p4,a,b,same"], "--replace").err
    assert "'p44'" in warning and "earwitness undo 1" in warning
    earwitness("undo", 1, "--yes")
    assert stored(earwitness) == [("p1",), ("p4",)]


def test_a_folder_of_answers_is_refused_with_the_way_to_name_its_files(earwitness, tmp_path):
    assert "*.csv" in earwitness("ingest", "responses", tmp_path, "--study", "s", fails=True).err


def test_a_correction_finds_the_second_of_two_answers_by_its_time(earwitness, load):
    load("a.csv", ["p1,a,b,same,100", "p1,a,b,different,200"], more=",rt_ms")
    load("fix.csv", ["p1,a,b,same,200"], "--replace", more=",rt_ms")
    assert stored(earwitness, "rt_ms", "answer") == [("p1", 100, "same"), ("p1", 200, "same")]


@pytest.mark.parametrize("answer", ["3,", "1,1|1|2"])
def test_a_lineup_cannot_lose_a_position_that_an_answer_used(earwitness, load, tmp_path, answer):
    trials = ("ingest", "trials", "t.csv", "--study", "s")
    (tmp_path / "t.csv").write_text("trial,probe,lineup\nt1,p,a|b|c\n")
    (tmp_path / "r.csv").write_text(f"listener,trial,response,listens_lineup\np1,t1,{answer}\n")
    earwitness(*trials)
    earwitness("ingest", "responses", "r.csv", "--study", "s")
    (tmp_path / "t.csv").write_text("trial,probe,lineup\nt1,p,a|b\n")
    assert "'t1' would have 2 voices" in earwitness(*trials, "--replace", "--yes", fails=True).err


def test_one_edited_value_in_a_file_of_every_task_needs_only_replace(earwitness, load):
    more = ",trial,truth,item,probe,lineup,target_position,listens_lineup,stimulus,group,trial.snr,rt_ms"
    rows = ["p1,,,2,l,,,a,b|c,1,1|2,,,5,20", "p1,,,,s,,,,,,,a,x,,30", "p1,,,,s,,,,,,,b,x,,30"]
    load("a.csv", ["p1,a,b,same,,same,i,,,,,,,5,10", *rows], more=more)
    load("a.csv", ["p1,a,b,same,,same,i,,,,,,,5,11", *rows], "--replace", more=more)
    assert stored(earwitness, "rt_ms") == [("p1", 11), ("p1", 20), ("p1", 30)]


def test_merge_alone_settles_a_further_part_under_the_same_name(earwitness, load):
    load("data.csv", ["p1,a,b,same"])
    load("data.csv", ["p1,a,c,same"], "--merge")
    assert stored(earwitness) == [("p1",), ("p1",)]
