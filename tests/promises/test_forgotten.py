"""After `forget`, with the text that it lists blanked, the key occurs in no file of the store."""

import re
import shutil
import threading

import lab
import pytest
from lab import CORPUS, LISTENERS, MODEL, SPEAKERS, STUDY

from earwitness.store import schema
from earwitness.store.folder import Store
from earwitness.store.layout import SNAPSHOT
from earwitness.store.snapshot.attach import attach

OTHERS_TEXT = {
    "listener": {"listener.invited_by", "exclusion.reason", "batch.arguments"},
    "speaker": {"trial.key", "trial.item", "speaker.note", "failure.subject", "trained.settings"}
    | {"source.name", "batch.arguments", "batch.inputs", "change.old"},
}


def spread_the_speaker(earwitness, key, inputs, scratch):
    """Puts the key into failures, clips, enrolments, a cohort, a design, attributes and old values."""
    broken = scratch / "more" / key / "broken.wav"
    broken.parent.mkdir(parents=True)
    broken.write_bytes(b"RIFF")
    earwitness("ingest", "corpus", scratch / "more", *CORPUS, fails=True)
    shutil.copy(inputs / "voices" / key / "1.wav", broken)
    (broken.parent / "empty.wav").touch()
    earwitness("ingest", "corpus", scratch / "more", *CORPUS, fails=True)
    notes = lab.table(scratch / f"{key}.csv", [{"speaker": SPEAKERS[1], "note": f"twin of {key}"}])
    earwitness("ingest", "speakers", notes, *CORPUS)
    lab.table(notes, [{"speaker": SPEAKERS[1], "note": f"sister of {key}"}])
    earwitness("ingest", "speakers", notes, *CORPUS, "--replace")
    earwitness("train", "cohort", *CORPUS, *MODEL, "--name", "crowd", "--where", f"utterance!={key}/broken")
    design = "--study", "clips", "--target", key, "--clip-seconds", 1, "--where", f"utterance!={key}/broken"
    earwitness("design", "lineup", *CORPUS, *MODEL, *design)


def spread_the_listener(earwitness, key, *_):
    earwitness("exclude", key, *STUDY, "--reason", "asleep")
    earwitness("exclude", LISTENERS[1], *STUDY, "--reason", f"sat beside {key.upper()}")


def texts_in_snapshot(folder):
    """DuckDB compresses text, so the bytes of its file alone would prove little."""
    with attach(folder / SNAPSHOT) as snapshot:
        tables = snapshot.sql("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
        return str([snapshot.sql(f"FROM {name}").fetchall() for (name,) in tables])


def server_files_with(store, key):
    with store.database.connect() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        return connection.exec_driver_sql(
            "SELECT file FROM (SELECT 'base/' || oid AS folder FROM pg_database "
            "WHERE datname = current_database()) AS here, pg_ls_dir(folder) AS file "
            f"WHERE position('{key}'::bytea IN "
            "pg_read_binary_file(folder || '/' || file, 0, 100000000, true)) > 0"
        ).all()


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "role, key, spread",
    [("speaker", SPEAKERS[0], spread_the_speaker), ("listener", LISTENERS[0], spread_the_listener)],
    ids=["speaker", "listener"],
)
def test_the_key_occurs_in_no_file(filled, each_database, lab_inputs, tmp_path, role, key, spread):
    spread(filled, key, lab_inputs, tmp_path)
    store = Store.open(filled.folder)
    with store.database.writing() as connection:
        connection.exec_driver_sql("ANALYZE" if each_database == "postgresql" else "SELECT 1")
    (filled.folder / "publishing").mkdir()
    (filled.folder / "publishing" / SNAPSHOT).write_text(f"left by a killed publisher: {key}")
    assert key in texts_in_snapshot(filled.folder)
    assert lab.files_with(filled.folder, key) if each_database == "sqlite" else server_files_with(store, key)

    listed = filled("forget", f"--{role}", key, "--dry-run").out
    places = re.findall(r"^  (\S+) \(\d+\): ", listed, re.MULTILINE)
    assert set(places) == OTHERS_TEXT[role]

    # One reader still sees the person when the deletion is published, and an idle one keeps the WAL.
    def read_on():
        with store.reading() as reader:
            before = (filled.folder / SNAPSHOT).stat().st_ino
            reader.read(schema.speaker)
            reading.set()
            while (filled.folder / SNAPSHOT).stat().st_ino == before and not finished.wait(0.1):
                pass
            finished.wait(1)

    reading, finished, reader = threading.Event(), threading.Event(), threading.Thread(target=read_on)
    with store.database.connect() as idle:
        idle.exec_driver_sql("SELECT count(*) FROM speaker").all()
        reader.start()
        reading.wait(60)
        try:
            said = filled("forget", f"--{role}", key, *(f"--blank={place}" for place in places), "--yes").out
        finally:
            finished.set()
            reader.join()
        assert lab.files_with(filled.folder, key) == []
    assert "still occurs" not in said
    assert key.lower() not in texts_in_snapshot(filled.folder).lower()
    if each_database == "postgresql":
        assert server_files_with(store, key) == []
    filled("verify", "--no-audio")
