"""A copy of the snapshot needs nothing else, and older DuckDB clients can read it."""

import json
import shutil
import subprocess
import sys

import lab
import pytest
from commands import Commands
from provided import provided

from earwitness.store.snapshot import catalog

# For each view: its error, or its row count with each column's count of values and sum of numbers.
CLIENT = """
import json, duckdb
connection = duckdb.connect("copy.duckdb", read_only=True, config={"autoinstall_known_extensions": False})
connection.execute("SET enable_progress_bar = false")
answers = {}
views = "SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
functions = "SELECT function_name || '($$demo$$)' FROM duckdb_functions() WHERE function_type = 'table_macro'"
for (view,) in connection.sql(f"{views} UNION ALL {functions} AND NOT internal").fetchall():
    try:
        rows = connection.sql(f"FROM {view}").fetchall()
    except duckdb.Error as error:
        answers[view] = str(error)[:200]
        continue
    columns = [[value for value in column if value is not None] for column in zip(*rows)]
    sums = [sum(value for value in column if isinstance(value, (int, float))) for column in columns]
    answers[view] = [len(rows), *map(len, columns), *sums]
print(json.dumps([duckdb.__version__, answers]))
"""


@pytest.mark.slow
def test_every_view_answers_alike_from_a_copy_in_duckdb_1_4_and_in_the_current_one(demo_store, tmp_path):
    old_python = provided("EARWITNESS_TEST_OLD_DUCKDB", "what `.ci/duckdb-1.4` prints")
    # After an undo, the views are those of the first snapshot, copied to a new file.
    earwitness = Commands(shutil.copytree(demo_store.folder, tmp_path / "store"))
    earwitness("exclude", "sim07", "--study", "demo", "--reason", "why")
    earwitness("undo", lab.last_batch(earwitness), "--yes")
    (earwitness.folder / "analytics.duckdb").rename(tmp_path / "copy.duckdb")
    shutil.rmtree(earwitness.folder)
    (old_version, old), (_, current) = (
        json.loads(subprocess.check_output([python, "-c", CLIENT], cwd=tmp_path, timeout=300))
        for python in (old_python, sys.executable)
    )
    assert old_version == "1.4.0"
    functions = {f"{name}($$demo$$)" for name, view in catalog.views().items() if view.by}
    for answers in (current, old):
        assert answers.keys() == {*catalog.views(), *functions}
        assert {view: error for view, error in answers.items() if isinstance(error, str)} == {}
    assert [view for view in current if old[view] != pytest.approx(current[view], rel=1e-6, abs=1e-6)] == []
    assert current["speaker_sensitivity"][0] > 0
    assert [path.name for path in tmp_path.iterdir()] == ["copy.duckdb"]
