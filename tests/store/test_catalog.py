"""The conventions of the `.sql` files, and what makes a snapshot out of date."""

import re
import shutil
from dataclasses import replace

import pytest

from earwitness.store import tasks
from earwitness.store.snapshot import catalog


@pytest.fixture
def reread():
    """Makes the catalog read its files again, now and after the test."""

    def clear():
        for cached in vars(catalog).values():
            getattr(cached, "cache_clear", lambda: None)()

    yield clear
    clear()


def test_a_fragment_reads_only_relations_its_own_tables_and_its_stated_inputs():
    for path in [*catalog.FOLDER.glob("fragments/*.sql"), *catalog.FOLDER.glob("tasks/*/*.sql")]:
        sql = re.sub(r"/\*.*?\*/|--[^\n]*|DISTINCT FROM", "", path.read_text("utf-8"), flags=re.DOTALL)
        own = re.findall(r"(\w+) AS (?:NOT )?(?:MATERIALIZED )?\(", sql)
        read = re.findall(r"\b(?:FROM|JOIN)\s+(?!raw\.)([\w.]+)\b(?![.(])", sql)
        assert set(read) <= {*own, *catalog.relations(), "key_groups"}, path.name


def test_no_condition_says_what_a_task_is_not():
    for path in catalog.FOLDER.rglob("*.sql"):
        assert not re.search(r"task\s*(<>|!=|NOT IN \(')", path.read_text("utf-8")), path.name


def test_a_task_without_its_pieces_is_refused(monkeypatch, reread):
    monkeypatch.setitem(tasks.TASKS, "ranking", replace(tasks.SORT, name="ranking"))
    reread()
    with pytest.raises(FileNotFoundError, match="tasks/ranking"):
        catalog.relations()


def test_a_snapshot_is_rebuilt_when_the_code_that_shaped_it_changes(
    earwitness, tmp_path, monkeypatch, reread
):
    (tmp_path / "listeners.csv").write_text("listener\np1\n")
    earwitness("ingest", "listeners", tmp_path / "listeners.csv", "--study", "s")
    copies = {path.name: tmp_path / path.name for path in catalog.CODE}
    for path in catalog.CODE:
        shutil.copy(path, tmp_path)
    monkeypatch.setattr(catalog, "CODE", tuple(copies.values()))

    def generation():
        reread()
        return int(earwitness("sql", "SELECT generation FROM snapshot", "--csv").out.split()[-1])

    before = generation()
    assert generation() == before
    detection = copies["detection.py"]
    detection.write_text(detection.read_text("utf-8").replace("P_TARGET = 0.05", "P_TARGET = 0.01"), "utf-8")
    assert generation() == before + 1
