"""Whether small jobs are instant: commands on the demo's store, against a script that only asks DuckDB.

The script imports duckdb, opens the snapshot and prints `speaker_sensitivity`. Every side is a whole process,
and takes the best of seven runs. The last row loads a table of 200 listeners, with ten times the columns.
"""

import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from harness import Comparison, demo_store, earwitness, timed

BARE = """
import sys, duckdb
print(duckdb.connect(sys.argv[1], read_only=True).sql("FROM speaker_sensitivity").fetchall())
"""
# Each with the most times that it may take as long as the script.
COMMANDS = {
    ("status",): 2.5,
    ("sql", "FROM speaker_sensitivity"): 2.5,
    ("sql", "--csv", "FROM speaker_sensitivity"): 2.5,
    ("query", "{ speakerSensitivity { nodes { task sensitivity dPrime } } }"): 5,
}
RUNS = 7


def compare(scratch: Path) -> Iterator[Comparison]:
    store = demo_store(scratch)
    script = [sys.executable, "-c", BARE, store / "analytics.duckdb"]
    bare, _ = timed(lambda: subprocess.run(script, check=True, capture_output=True), RUNS)
    for words, most in COMMANDS.items():
        seconds, _ = timed(lambda words=words: earwitness(store, *words), RUNS)
        yield Comparison(f"`{' '.join(words[:-1] or words)}`", "the bare script", seconds, bare, 1 / most, "")

    random, studies = np.random.default_rng(0), count()

    def load(columns: int) -> float:
        answers = {f"question_{number}": random.integers(1, 6, 200) for number in range(columns)}
        pl.DataFrame({"listener": np.arange(200), **answers}).write_csv(table := scratch / "listeners.csv")
        return timed(lambda: earwitness(store, "ingest", "listeners", table, "--study", next(studies)), 2)[0]

    start = load(1)
    narrow, wide = load(500) - start, load(5_000) - start
    yield Comparison("`ingest listeners`, 5,000 columns, less start-up", "500 columns", wide, narrow, 0.1, "")
