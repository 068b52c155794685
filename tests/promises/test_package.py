"""A study that is exported as a data package and loaded elsewhere gives the same views."""

import json
import shutil

import frictionless
import lab
import polars as pl
import pytest
from commands import Commands
from hypothesis import given
from hypothesis import strategies as st
from lab import CORPUS, LISTENERS, SPEAKERS, STUDY

from earwitness.api import connect
from earwitness.store.package import descriptor
from earwitness.store.package.tables import TABLES, types
from earwitness.store.references import parents
from earwitness.store.snapshot import catalog
from earwitness.store.spreadsheet_text import as_typed, spreadsheet_safe

AWKWARD = (
    "listener,sitting,stimulus_a,stimulus_b,response,trial_number,answered_at,listens_a,trial.noise,"
    "response.remark,listener.age\n"
    f"=1+1,late,{SPEAKERS[1]}/2,{SPEAKERS[2]}/3,same,2,2024-05-12T10:00:00Z,3,-5 dB,"
    '"said ""no"",\ntwice",17\n'
    f"007,,{SPEAKERS[1]}/2,{SPEAKERS[2]}/3,different,1,,,-5 dB,NA,16\n"
)


def every_view(earwitness):
    """Without the ids and batches, which are the store's own."""
    store = connect(earwitness.folder)
    names = catalog.views().keys() - {"batches", "snapshot"}
    return {name: store.sql(f"FROM {name}").drop("^(.*_id|batch|point)$", strict=False) for name in names}


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def source(tmp_path_factory, lab_template):
    """The lab's store with something in nearly every table, and its `package`. Do not write to either."""
    folder = tmp_path_factory.mktemp("source")
    earwitness = Commands(shutil.copytree(lab_template.folder, folder / "store"))
    for name, text in {
        "awkward.csv": AWKWARD,
        "enrolments.csv": f"enrolment,utterance\nboth,{SPEAKERS[1]}/1\nboth,{SPEAKERS[1]}/2\n",
    }.items():
        (folder / name).write_text(text)
    earwitness("ingest", "responses", folder / "awkward.csv", *STUDY)
    earwitness("ingest", "enrolments", folder / "enrolments.csv", *CORPUS)
    earwitness("calibrate", *STUDY, "--from", "made", "--system", "calibrated", "--folds", 3)
    # The rule overrides the first entry, and the last overrides the rule.
    earwitness("exclude", "=1+1", *STUDY, "--reason", "asleep")
    earwitness("exclude", "--where", "age<18", *STUDY, "--reason", "a minor")
    earwitness("exclude", "007", *STUDY, "--lift")
    earwitness.package = folder / "package"
    earwitness("export", "package", *STUDY, "--out", earwitness.package)
    return earwitness


@pytest.mark.lengthy
def test_a_package_loads_as_one_batch_with_the_same_rows_and_only_once(
    source, earwitness, each_database, tmp_path
):
    earwitness("ingest", "package", source.package)
    assert earwitness.sql("SELECT DISTINCT listener, reason FROM exclusions") == [
        {"listener": "=1+1", "reason": "a minor"}
    ]
    lab.assert_same_rows(lab.answers(earwitness), lab.answers(source))
    earwitness("export", "package", *STUDY, "--out", tmp_path / "again")
    assert files(tmp_path / "again") == files(source.package)

    before = lab.contents(earwitness)
    earwitness("ingest", "package", source.package / "datapackage.json")
    assert (lab.contents(earwitness), lab.last_batch(earwitness)) == (before, 1)
    earwitness("undo", 1, "--yes")
    assert not any(lab.contents(earwitness).values())


@pytest.mark.slow
def test_every_view_of_the_demo_with_twins_clips_and_exclusions_is_the_same(
    demo_store, postgres, sqlite_only, tmp_path
):
    demo, study = Commands(shutil.copytree(demo_store.folder, tmp_path / "demo")), ("--study", "demo")
    demo("design", "twins", "--corpus", "demo", *study, "--model", "phonetic", "--clip-seconds", 1)
    demo("score", *study, "--model", "phonetic")
    demo("exclude", "sim07", "sim08", *study, "--reason", "asleep")
    demo("exclude", "sim09", *study, "--task", "sort", "--reason", "gave up")
    demo("export", "package", *study, "--out", tmp_path / "package")
    assert {"twin.csv", "twin_member.csv", "measurement.csv"} <= files(tmp_path / "package").keys()
    assert "clip" in pl.read_csv(tmp_path / "package/utterance.csv", infer_schema=False)["kind"]

    on_sqlite, on_postgres, expected = Commands(tmp_path / "a"), Commands(tmp_path / "b"), every_view(demo)
    on_postgres("init", "--database", postgres.create())
    for earwitness in (on_sqlite, on_postgres):
        earwitness("ingest", "package", tmp_path / "package")
        lab.assert_same_rows(every_view(earwitness), expected)


def test_frictionless_finds_it_valid_and_it_has_no_path_of_this_machine(source, tmp_path_factory):
    report = frictionless.validate(source.package / "datapackage.json")
    assert report.valid, report.flatten(["type", "message"])[:5]
    assert len(report.tasks) == len(list(source.package.glob("*.csv")))
    assert lab.files_with(source.package, tmp_path_factory.getbasetemp().name) == []
    assert ",'=1+1\n" in (source.package / "listener.csv").read_text()


def test_every_table_and_column_is_documented():
    for table in TABLES:
        needed = {"about", *types(table)} - {"id", *parents(table)}
        assert needed <= descriptor.meanings()[table.name].keys() <= {"about", *types(table)}, table.name


@given(st.lists(st.text(" '=-@+a\t", max_size=4)))
def test_text_comes_back_from_its_spreadsheet_form(texts):
    frame = pl.DataFrame({"text": texts}, schema={"text": pl.String})
    safe = spreadsheet_safe(frame)
    assert not any(text.lstrip().startswith(tuple("=-@+")) for text in safe["text"])
    assert as_typed(safe).equals(frame)


@pytest.mark.lengthy
def test_the_audio_is_found_again_by_relocate(source, earwitness, lab_inputs):
    assert "earwitness relocate" in earwitness("ingest", "package", source.package).out
    earwitness("relocate", source.package / "audio", lab_inputs / "voices")
    earwitness("verify")
    assert "recording: stored 0, already had 36" in earwitness("ingest", "package", source.package).out


@pytest.mark.lengthy
def test_its_own_store_takes_it_as_known_or_as_another_study_but_never_merges(source, filled, tmp_path):
    assert "never merged" in filled("ingest", "package", source.package, fails=True).err
    printed = filled("ingest", "package", source.package, "--study", "copy").out
    assert "utterance: stored 1, already had 36" in printed
    totals = "SELECT task, hits, correct_rejections FROM task_performance WHERE study = '{}' ORDER BY task"
    assert filled.sql(totals.format("copy")) == source.sql(totals.format("pilot"))
    filled("export", "package", *STUDY, "--out", tmp_path / "own")
    assert "stored 0" in filled("ingest", "package", tmp_path / "own").out.splitlines()[-1]


def test_a_renamed_study_that_has_no_corpus_of_audio_still_knows_its_stimuli(earwitness, tmp_path):
    earwitness("ingest", "responses", lab.export(tmp_path / "first.csv", ["kim"]), *STUDY)
    earwitness("export", "package", *STUDY, "--out", tmp_path / "package")
    earwitness("ingest", "package", tmp_path / "package", "--study", "copy")
    earwitness("ingest", "responses", lab.export(tmp_path / "later.csv", ["lee"]), "--study", "copy")
    assert earwitness.sql("SELECT count(*) AS n FROM trials WHERE study = 'copy'") == [{"n": 20}]


@pytest.mark.lengthy
def test_people_who_withdrew_are_neither_written_nor_brought_back(source, filled, tmp_path):
    filled("export", "package", *STUDY, "--out", tmp_path / "before")
    forget = "forget", "--listener", LISTENERS[0], "--yes"
    filled(*forget)
    export = "export", "package", *STUDY, "--out", tmp_path / "after"
    assert "listener_attribute.value" in filled(*export, fails=True).err
    assert not (tmp_path / "after").exists()

    load = "ingest", "package", tmp_path / "before"
    assert "left out 101: of a person who withdrew" in filled(*load).out
    assert "--other-people" in filled(*load, "--study", "renamed", fails=True).err
    filled(*forget, "--blank", "listener.invited_by")
    filled(*export)
    assert lab.files_with(tmp_path / "after", LISTENERS[0]) == []
    filled("forget", "--speaker", SPEAKERS[0], "--yes")
    assert "who withdrew consent" in filled(*load, fails=True).err


def drop_resource(package, name):
    described = json.loads((package / "datapackage.json").read_text())
    described["resources"] = [each for each in described["resources"] if each["name"] != name]
    (package / "datapackage.json").write_text(json.dumps(described))


def edit(package, name, old, new, *, with_checksum=False):
    before = descriptor.checksum(package / name)
    (package / name).write_bytes((package / name).read_bytes().replace(old.encode(), new.encode(), 1))
    if with_checksum:
        edit(package, "datapackage.json", before, descriptor.checksum(package / name))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: edit(p, "response.csv", "same", "different"), "response.csv is not as it was exported"),
        (lambda p: (p / "score.csv").unlink(), "score.csv is missing"),
        (lambda p: (p / "datapackage.json").unlink(), "Name the folder"),
        (lambda p: drop_resource(p, "exclusion"), "has lost a part"),
        (lambda p: edit(p, "datapackage.json", "{", "["), "was not written by"),
        (lambda p: edit(p, "datapackage.json", '"format": "0', '"format": "9'), "is of format 9"),
        (lambda p: edit(p, "listener.csv", "\n1,1,", "\n1,2,", with_checksum=True), "refers to no study"),
        (lambda p: edit(p, "listener.csv", "\n1,1,", "\nx,1,", with_checksum=True), "listener.csv: "),
        (lambda p: edit(p, "listener.csv", "key", "name", with_checksum=True), "listener.csv: "),
        (lambda p: edit(p, "recording.csv", "\n1,1,", "\n1,1,../", with_checksum=True), "within the corpus"),
        (lambda p: edit(p, "exclusion_rule.csv", "<18", "<x", with_checksum=True), "not a list of filters"),
    ],
)
def test_a_changed_or_partial_package_is_refused(source, earwitness, sqlite_only, tmp_path, spoil, message):
    spoil(shutil.copytree(source.package, tmp_path / "spoilt"))
    assert message in earwitness("ingest", "package", tmp_path / "spoilt", fails=True).err
    assert not earwitness.folder.exists()


def test_a_package_overwrites_nothing(source):
    before = files(source.package)
    assert (
        "not an empty folder" in source("export", "package", *STUDY, "--out", source.package, fails=True).err
    )
    assert files(source.package) == before
