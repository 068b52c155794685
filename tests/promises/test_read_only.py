"""Reading a store needs no right to write to it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import lab
import pytest
from commands import Commands

from earwitness.store import database, schema
from earwitness.store.folder import Store

pytestmark = pytest.mark.usefixtures("sqlite_only")

# Root ignores permissions, unless it gives up that power.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-fowner"] if os.geteuid() == 0 else []
READER = """
import json, sys
from earwitness.cli.main import run
for words in json.loads(sys.argv[1]):
    print("status", run(words), flush=True)
"""


@contextmanager
def read_only(*folders):
    modes = {path: path.stat().st_mode for folder in folders for path in (folder, *folder.iterdir())}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.slow
def test_a_store_an_archived_backup_and_a_store_in_use_are_read_without_a_trace(
    filled, tmp_path, monkeypatch
):
    filled("backup", tmp_path / "archive")
    filled("backup", tmp_path / "busy")
    busy = Commands(tmp_path / "busy")
    busy("verify", "--no-audio")
    busy("exclude", lab.LISTENERS[0], *lab.STUDY, "--reason", "asleep")
    folders = [filled.folder, tmp_path / "archive", busy.folder]
    count = "sql", "SELECT 'speakers: ' || count(*) FROM speakers"
    commands = [
        (filled.folder, *count),
        (filled.folder, "status"),
        (filled.folder, "verify"),
        (filled.folder, "export", "table", "corpus", *lab.CORPUS, "--out", tmp_path / "corpus.csv"),
        (filled.folder, "backup", tmp_path / "second"),
        (tmp_path / "archive", *count),
        (busy.folder, "sql", "SELECT DISTINCT reason FROM exclusions ORDER BY 1"),
        (filled.folder, "exclude", lab.LISTENERS[0], *lab.STUDY, "--reason", "asleep"),
    ]
    # The busy store is open, with a change that is in neither the main file nor the snapshot.
    with Store.open(busy.folder).database.connect() as owner:
        owner.exec_driver_sql("SELECT count(*) FROM speaker").all()
        monkeypatch.setattr(Store, "publish", lambda *_, **__: None)
        busy("exclude", lab.LISTENERS[1], *lab.STUDY, "--reason", "bored")
        before = [sorted(folder.iterdir()) for folder in folders]
        with read_only(*folders):
            words = json.dumps([["--store", *map(str, command)] for command in commands])
            done = subprocess.run(
                [*UNPRIVILEGED, sys.executable, "-c", READER, words], capture_output=True, text=True
            )
        assert [sorted(folder.iterdir()) for folder in folders] == before
    statuses = [line for line in done.stdout.splitlines() if line.startswith("status ")]
    assert statuses == ["status 0"] * 7 + ["status 1"], done.stderr
    assert done.stdout.count("speakers: 12") == 2
    assert "asleep\nbored" in done.stdout
    assert "out of date" not in done.stderr
    assert "must write to it" in done.stderr
    assert lab.contents(Commands(tmp_path / "second")) == lab.contents(filled)


def test_a_read_without_a_lock_is_refused_if_the_owner_writes_meanwhile(filled, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="while it was being read"):
        patch.setattr(database, "is_writable", lambda *_: False)
        with Store.open(filled.folder).reading() as reader:
            reader.read(schema.speaker)
            patch.undo()
            lab.execute(filled, "UPDATE speaker SET variety = 'new'")
