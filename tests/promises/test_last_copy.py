"""A database that is missing, empty or older is an error, and the snapshot is kept."""

import shutil

import lab
import pytest
from commands import Commands

from earwitness.api import UserError, connect
from earwitness.store.address import read_address
from earwitness.store.database import Database
from earwitness.store.folder import Store
from earwitness.store.layout import ADDRESS, SNAPSHOT, SQLITE
from earwitness.store.upkeep.copying import copy_tables

LATEST = "exclude", lab.LISTENERS[0], *lab.STUDY, "--reason", "asleep"


def lose(earwitness, request, how, backup):
    """Put no database, an empty one, or that of a backup in the place of the store's."""
    folder = earwitness.folder
    if (folder / SQLITE).exists():
        (folder / SQLITE).unlink()
        if how == "empty":
            (folder / SQLITE).touch()
        elif how != "missing":
            shutil.copy(backup / SQLITE, folder)
        return
    server, name = request.getfixturevalue("postgres"), read_address(folder).database
    server.execute(f"DROP DATABASE {name} WITH (FORCE)")
    if how != "missing":
        server.execute(f"CREATE DATABASE {name}")
    if how not in ("missing", "empty"):
        with Store.at(backup).database.reading() as old, Database(read_address(folder)).writing() as new:
            copy_tables(old, new)


@pytest.mark.lengthy
@pytest.mark.parametrize("how", ["missing", "empty", "older", "older, and written to since"])
def test_every_way_in_refuses_and_changes_no_file(filled, each_database, request, tmp_path, how):
    filled("backup", tmp_path / "safe")
    filled(*LATEST)
    if how.endswith("since"):  # so that it has more revisions than the snapshot
        for name in "abc":
            with Store.open(tmp_path / "safe").database.writing() as connection:
                connection.exec_driver_sql(
                    f"INSERT INTO revision SELECT max(id) + 1, 1, 0, '{name}' FROM revision"
                )
    running = connect(filled.folder)
    lose(filled, request, how, tmp_path / "safe")
    kept = [path for name in (SNAPSHOT, SQLITE, ADDRESS) if (path := filled.folder / name).exists()]
    before = [path.read_bytes() for path in kept]

    for words in (
        ("sql", "SELECT 1"),
        ("query", "{ studies { totalCount } }"),
        ("status",),
        ("verify",),
        ("init",),
        ("upgrade",),
        ("backup", tmp_path / "again"),
        ("serve", "--port", 0),
        ("export", "view", "listeners", "--out", tmp_path / "listeners.csv"),
        ("ingest", "responses", lab.export(tmp_path / "r.csv", ["p"]), *lab.STUDY),
        ("forget", "--listener", lab.LISTENERS[1], "--yes"),
    ):
        assert "may hold the last copy" in filled(*words, fails=True).err, words
    for enter in (running.catch_up, lambda: connect(filled.folder)):
        with pytest.raises(UserError, match="last copy"):
            enter()
    assert [path.read_bytes() for path in kept] == before
    assert (filled.folder / SQLITE).exists() == (filled.folder / SQLITE in kept)


@pytest.mark.lengthy
def test_moving_the_snapshot_out_keeps_it_readable_and_accepts_the_older_database(
    filled, each_database, request, tmp_path
):
    filled("backup", tmp_path / "safe")
    filled(*LATEST)
    lose(filled, request, "older", tmp_path / "safe")
    last_copy = Commands(tmp_path / "last copy")
    last_copy.folder.mkdir()
    (filled.folder / SNAPSHOT).rename(last_copy.folder / SNAPSHOT)
    assert "asleep" in last_copy("sql", "FROM exclusions").out
    assert "asleep" not in filled("sql", "FROM exclusions").out
    assert "only a snapshot" in last_copy("init", fails=True).err
    assert [path.name for path in last_copy.folder.iterdir()] == [SNAPSHOT]


def test_a_database_that_is_swapped_under_a_running_command_is_not_published(filled, sqlite_only, tmp_path):
    filled("backup", tmp_path / "safe")
    filled(*LATEST)
    store = Store.open(filled.folder)
    shutil.copy(tmp_path / "safe" / SQLITE, filled.folder)
    with pytest.raises(UserError, match="last copy"):
        store.publish(rebuild=True)
    assert filled.sql("SELECT DISTINCT reason FROM exclusions") == [{"reason": "asleep"}]


def test_a_question_does_not_lay_out_an_empty_database(earwitness, sqlite_only):
    earwitness.folder.mkdir()
    (earwitness.folder / SQLITE).touch()
    assert "no store" in earwitness("sql", "SELECT 1", fails=True).err
    assert [(path.name, path.stat().st_size) for path in earwitness.folder.iterdir()] == [(SQLITE, 0)]
