"""Windows's rules for files, consoles that are not UTF-8, a connection pooler, and SQLite's checkpoints."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import lab
import pytest
import sqlalchemy as sa
from filelock import FileLock, Timeout
from lab import LISTENERS, STUDY

from earwitness.api import connect
from earwitness.store.layout import SNAPSHOT, WRITING_LOCK
from earwitness.store.snapshot import swap

EXCLUDE = "exclude", LISTENERS[0], *STUDY, "--reason", "asleep"


@pytest.fixture
def windows(monkeypatch):
    """Simulates Windows's refusals. Add an open file's inode, with whether its reader shares deletion."""
    held, rename, unlink = {}, os.replace, os.unlink

    def refuse(path):
        raise PermissionError(errno.EACCES, "Access is denied", str(path))

    def checked_rename(source, target):
        if held.get(Path(source).stat().st_ino) is False:
            refuse(source)
        if Path(target).exists() and (
            Path(target).stat().st_ino in held or not Path(target).stat().st_mode & 0o200
        ):
            refuse(target)
        rename(source, target)

    def checked_unlink(path, *, dir_fd=None):
        status = os.stat(path, dir_fd=dir_fd)
        if held.get(status.st_ino) is False or not status.st_mode & 0o200:
            refuse(path)
        unlink(path, dir_fd=dir_fd)

    for name, checked in (
        ("replace", checked_rename),
        ("rename", checked_rename),
        ("unlink", checked_unlink),
    ):
        monkeypatch.setattr(os, name, checked)
    monkeypatch.setattr(swap, "WAITS_S", (0,))
    return held


@pytest.mark.parametrize("is_open", [False, True])
def test_windows_publishes_over_a_read_only_snapshot_even_if_it_is_open(
    filled, sqlite_only, windows, is_open
):
    if is_open:
        windows[(filled.folder / SNAPSHOT).stat().st_ino] = True
    assert filled(*EXCLUDE).err == ""
    assert filled.sql("SELECT DISTINCT reason FROM exclusions") == [{"reason": "asleep"}]
    assert not (filled.folder / SNAPSHOT).stat().st_mode & 0o222
    assert not (filled.folder / "publishing").exists()


@pytest.mark.lengthy
def test_a_snapshot_that_cannot_even_be_renamed_holds_up_only_dashboards_and_forget(
    filled, sqlite_only, windows
):
    windows[(filled.folder / SNAPSHOT).stat().st_ino] = False
    assert "dashboards do not see them yet" in filled(*EXCLUDE).err
    assert filled.sql("FROM exclusions") == []
    assert set(connect(filled.folder).exclusions()["reason"]) == {"asleep"}
    forget = "forget", "--listener", LISTENERS[0], "--yes"
    assert "again to finish" in filled(*forget, fails=True).err
    windows.clear()
    filled(*forget)
    assert len(filled.sql("FROM listeners")) == len(LISTENERS) - 1


@pytest.mark.slow
def test_a_real_process_survives_its_console_keeps_data_in_utf_8_and_leaves_nothing(filled, tmp_path):
    (tmp_path / "temporary").mkdir()
    settings = os.environ | {"PYTHONIOENCODING": "cp437", "TMPDIR": str(tmp_path / "temporary")}

    def run(*words, given=""):
        command = [sys.executable, "-m", "earwitness.cli", "--store", filled.folder, *words]
        return subprocess.run(command, env=settings, input=given.encode(), capture_output=True)

    shown = run("sql", "SELECT 'é d′' AS name")
    assert (shown.returncode, shown.stderr) == (0, b"")
    assert shown.stdout.decode("cp437").splitlines()[-1] == "é d\\u2032"
    assert run("sql", "-", "--csv", given="SELECT '声' AS name").stdout.decode() == "name\n声\n"
    refused = run("query", '{ listeners(study: "声") { totalCount } }')
    assert refused.returncode == 1
    assert "声" in json.loads(refused.stdout)["errors"][0]["message"]
    assert not list((tmp_path / "temporary").iterdir())


@pytest.mark.slow
def test_duckdb_reports_no_leak_at_exit_though_objects_were_frozen(filled):
    """Loading torch freezes them, to spare the garbage collector."""
    program = (
        "import gc, duckdb, torch, earwitness.cli; torch.optim.Adam([torch.zeros(1, requires_grad=True)]); "
        "gc.freeze(); earwitness.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "--store", filled.folder, "status"], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.slow
def test_commands_work_through_pgbouncer_in_transaction_mode(earwitness, sqlite_only, postgres, tmp_path):
    script = Path(__file__).parents[2] / ".ci" / "postgres"
    with subprocess.Popen([script, "pool"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pool:
        earwitness("init", "--database", postgres.create().set(port=int(pool.stdout.readline())))
        for wave in "ab":
            answers = lab.export(tmp_path / f"{wave}.csv", [f"{wave}{number}x" for number in range(9)])
            earwitness("ingest", "responses", answers, *STUDY)
        earwitness("forget", "--listener", "a1x", "--yes")
        earwitness("verify")
        assert earwitness.sql("SELECT count(*) AS n FROM responses") == [{"n": 17 * 20}]


def test_no_writer_gets_in_between_anothers_commit_and_checkpoint(filled, sqlite_only):
    """That overlap is what SQLite's WAL-reset bug needs. A commit checkpoints before it returns."""
    seen = []

    def probe(_connection, _cursor, statement, *_):
        if statement.startswith(("COMMIT", "VACUUM", "PRAGMA wal_checkpoint")):
            with pytest.raises(Timeout):
                FileLock(filled.folder / WRITING_LOCK).acquire(timeout=0)
            seen.append(statement)

    sa.event.listen(sa.Engine, "after_cursor_execute", probe)
    try:
        filled("forget", "--listener", LISTENERS[0], "--yes")
    finally:
        sa.event.remove(sa.Engine, "after_cursor_execute", probe)
    assert seen == ["COMMIT", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"]
