import os
import shutil

import lab
import pytest
from lab import CORPUS, SPEAKERS

from earwitness.store.folder import Store
from earwitness.store.layout import SNAPSHOT, SQLITE
from earwitness.store.snapshot.attach import attach


def test_a_sound_store_passes_and_is_left_alone(filled):
    before = (filled.folder / SNAPSHOT).stat().st_ino
    assert filled("verify").out == "database: ok\nsnapshot: ok\naudio (36 files): ok\n"
    assert (filled.folder / SNAPSHOT).stat().st_ino == before


@pytest.mark.parametrize(
    "statement, fault",
    [
        ("UPDATE model SET dimensions = 5", "36 rows of embedding differ in length"),
        ("UPDATE counter SET last_id = 10 WHERE name = 'speaker'", "2 rows of speaker were not stored by"),
        ("ALTER TABLE speaker DROP COLUMN variety", "the schema was altered: add_column speaker variety"),
    ],
)
def test_rows_changed_by_hand_are_found(filled, statement, fault):
    lab.execute(filled, statement)
    assert fault in filled("verify", fails=True).out


def test_a_dangling_reference_is_found(filled, sqlite_only):
    lab.execute(filled, "DELETE FROM speaker WHERE id = 1")
    assert "3 rows of utterance refer to a speaker that does not exist" in filled("verify", fails=True).out


def test_damaged_pages_are_found(filled, sqlite_only):
    path = filled.folder / SQLITE
    data = path.read_bytes()
    path.write_bytes(data[:-40_960] + b"\xff" * 40_960)
    outcome = filled("verify", fails=True)
    assert "SQLite reports" in outcome.out or "restore a backup" in outcome.err


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "statement",
    ["UPDATE raw.response SET rt_ms = 1 WHERE id = 9", "UPDATE derived.detection SET eer = 0.499"],
)
def test_a_wrong_snapshot_is_reported_and_rebuilt(filled, statement):
    (filled.folder / SNAPSHOT).chmod(0o644)
    with attach(filled.folder / SNAPSHOT, "READ_WRITE") as snapshot:
        snapshot.execute(statement)
    assert f"differed from the database in {statement.split()[1]}," in filled("verify", fails=True).out
    filled("verify")


def test_an_unreadable_snapshot_is_reported_and_rebuilt(filled):
    (filled.folder / SNAPSHOT).unlink()
    (filled.folder / SNAPSHOT).write_bytes(b"not a database")
    assert "could not be read" in filled("verify", fails=True).out
    assert filled.sql("SELECT count(*) AS n FROM speakers") == [{"n": 12}]


@pytest.mark.lengthy
@pytest.mark.parametrize("command", [("verify",), ("status",), ("sql", "SELECT 1")])
def test_a_snapshot_that_fell_behind_is_brought_up_to_date(filled, monkeypatch, command):
    with monkeypatch.context() as patch:
        patch.setattr(Store, "publish", lambda *_, **__: None)
        filled("exclude", lab.LISTENERS[0], *lab.STUDY, "--reason", "asleep")
    assert not filled.sql("FROM exclusions")
    filled(*command)
    assert filled.sql("SELECT DISTINCT reason FROM exclusions") == [{"reason": "asleep"}]


def test_audio_that_changed_without_a_trace_is_found_by_its_checksum(earwitness, lab_inputs, tmp_path):
    shutil.copytree(lab_inputs / "voices", tmp_path / "voices")
    earwitness("ingest", "corpus", tmp_path / "voices", *CORPUS)
    path = tmp_path / "voices" / SPEAKERS[0] / "1.wav"
    status = path.stat()
    path.write_bytes(path.read_bytes()[:-2] + b"xx")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    earwitness("verify", "--quick")
    assert f"{path}: the file is not the one" in earwitness("verify", fails=True).out
