import sys

import lab
import pytest

from earwitness.cli.failures import explain
from earwitness.store.layout import ADDRESS, SQLITE


def test_a_file_that_is_no_database_is_explained(earwitness, sqlite_only):
    earwitness.folder.mkdir()
    (earwitness.folder / SQLITE).write_bytes(b"listener,response\n" * 100)
    error = earwitness("status", fails=True).err
    assert "not a database" in error
    assert "SELECT" not in error


def test_a_missing_driver_names_its_extra(earwitness, sqlite_only, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    error = earwitness("init", "--database", "postgresql://ada@127.0.0.1/voices", fails=True).err
    assert "earwitness[postgres]" in error


def test_a_spoilt_address_file_is_named_but_not_quoted(earwitness, sqlite_only):
    earwitness.folder.mkdir()
    (earwitness.folder / ADDRESS).write_text("password=hunter2")
    error = earwitness("status", fails=True).err
    assert ADDRESS in error
    assert "hunter2" not in error


def test_a_failed_statement_shows_neither_its_sql_nor_its_values(filled):
    lab.execute(filled, "ALTER TABLE exclusion RENAME COLUMN excluded TO spoilt")
    error = filled("exclude", lab.LISTENERS[0], *lab.STUDY, "--reason", "private", fails=True).err
    assert error.startswith("Error: The database failed: ")
    assert "INSERT" not in error
    assert "private" not in error


@pytest.mark.parametrize("bug", [KeyError("key"), ModuleNotFoundError(name="misspelt")])
def test_a_bug_keeps_its_traceback(bug):
    assert explain(bug) is None
