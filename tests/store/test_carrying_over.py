"""After an update or a delete, the snapshot keeps what stays without reading it from the database again."""

import re
from pathlib import Path

import lab
import polars as pl
import pytest

from earwitness.store import folder
from earwitness.store.layout import SNAPSHOT
from earwitness.store.snapshot import filling

FORGET = ("forget", "--yes")


def corrections(inputs):
    speaker, other = lab.SPEAKERS[:2]
    moved = lab.table(inputs / "moved.csv", [{"utterance": f"{speaker}/1", "speaker": other}])
    rule = ("exclude", "--where", f"invited_by={lab.LISTENERS[0]}", *lab.STUDY, "--reason", "why")
    return {
        "scores": [("undo", 7, "--yes")],
        "a whole study": [("undo", 4, 5, 6, 7, "--yes")],
        "what a rule reads": [rule, ("undo", 6, "--yes")],
        "a speaker's label": [("ingest", "corpus", moved, *lab.CORPUS, "--replace"), ("undo", 8, "--yes")],
        "a listener": [rule, (*FORGET, "--listener", lab.LISTENERS[1], *lab.STUDY)],
        "a speaker": [(*FORGET, "--speaker", speaker, *lab.CORPUS)],
    }


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "what", ["scores", "a whole study", "what a rule reads", "a speaker's label", "a listener", "a speaker"]
)
def test_what_is_carried_over_equals_a_rebuild(filled, tmp_path, monkeypatch, what):
    pages, whole_tables = filling.pages, []

    def watched(reader, select, key, rows, after):
        whole_tables.extend([] if after or not key.table.info.get("entity") else [key.table.name])
        return pages(reader, select, key, rows, after)

    for command in corrections(tmp_path)[what]:
        with monkeypatch.context() as patched:
            patched.setattr(filling, "pages", watched)
            filled(*command)
        assert whole_tables == []
        filled("verify")


@pytest.mark.lengthy
def test_answers_about_two_speakers_recompute_those_alone_and_equal_a_rebuild(
    filled, lab_inputs, tmp_path, monkeypatch
):
    derive, recomputed = filling.derive, []
    monkeypatch.setattr(filling, "derive", lambda *given: (recomputed.append(given[1]), derive(*given)))
    answer = (
        pl.read_csv(lab_inputs / f"{lab.LISTENERS[0]}_day1.csv").tail(1).with_columns(listener=pl.lit("new"))
    )
    answer.write_csv(tmp_path / "new.csv")
    for command in (("ingest", "responses", tmp_path / "new.csv"), ("exclude", "new", "--reason", "why")):
        filled(*command, *lab.STUDY)
        assert sorted(recomputed[-1].speakers) == lab.SPEAKERS[-2:]
        filled("verify")


def test_every_view_and_function_is_carried_over_with_its_comments(filled):
    def described():
        own = "WHERE database_name = 's' AND NOT internal ORDER BY ALL"
        return [
            filled.sql(f"SELECT view_name, comment FROM duckdb_views() {own}"),
            filled.sql(f"SELECT table_name, column_name, data_type, comment FROM duckdb_columns() {own}"),
            filled.sql(f"SELECT function_name, macro_definition FROM duckdb_functions() {own}"),
        ]

    before = described()
    filled("undo", 7, "--yes")
    assert described() == before and all(before)


def test_an_undone_value_is_not_left_in_the_bytes_of_the_snapshot(filled, tmp_path):
    note = lab.table(tmp_path / "notes.csv", [{"listener": lab.LISTENERS[0], "note": "Qx7-private"}])
    filled("ingest", "listeners", note, *lab.STUDY)
    assert b"Qx7-private" in (filled.folder / SNAPSHOT).read_bytes()
    filled("undo", lab.last_batch(filled), "--yes")
    assert b"Qx7-private" not in (filled.folder / SNAPSHOT).read_bytes()


def test_only_a_transaction_updates_or_deletes_so_that_publishing_hears_of_every_row():
    root = Path(folder.__file__).parents[1]
    sources = (path for layer in ("store", "ingest", "runner") for path in (root / layer).rglob("*.py"))
    writers = [p.name for p in sources if re.search(r"sa\.(update|delete)\(", p.read_text(encoding="utf-8"))]
    assert writers == ["transaction.py"]
