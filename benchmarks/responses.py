"""`ingest responses` on 2 million simulated rows, against pandas loading them into the same tables.

2,000 listeners each answer 1,000 of 100,000 same/different trials, with confidence and time. Every side
starts from a copy of one store that holds the corpus (40,000 utterances of 7,000 speakers), and is timed
as a whole process: reading the CSV, storing trials, listeners and responses in SQLite under the same
constraints and with a durable commit, and leaving them queryable in a DuckDB file. pandas has SQLite
check each row's foreign keys, and earwitness checks them all at once. Each time is the best of three.

Plain pandas is `read_csv`, merges on the keys and `to_sql` through SQLAlchemy, with a DuckDB table made
from each frame. Tuned pandas parses with PyArrow into categories, sorts by the unique key, and gives
`to_sql` the driver's own connection, with a large page cache. Neither looks for contradictions, keeps
provenance or builds views, which earwitness does.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from harness import Comparison, demo_store, earwitness, timed

LISTENERS, ANSWERS_EACH, TRIALS, UTTERANCES, SPEAKERS = 2_000, 1_000, 100_000, 40_000, 7_000
DATABASE = "store.sqlite"

CHECK = """
SELECT l.key, count(*), sum(r.occurrence), sum(r.answer = 'same'),
    sum(r.confidence * t.a_id), sum(r.rt_ms * t.b_id)
FROM response r JOIN listener l ON l.id = r.listener_id JOIN trial t ON t.id = r.trial_id
GROUP BY l.key ORDER BY l.key
"""


def compare(scratch: Path) -> Iterator[Comparison]:
    table, more = simulate(scratch)
    start = scratch / "start"
    earwitness(start, "ingest", "corpus", scratch / "corpus.csv", "--corpus", "simulated")
    options = ("--study", "large", "--corpus", "simulated", "--confidence-scale", "1:5")
    store = scratch / "ours"
    ours = best(start, store, partial(earwitness, store, "ingest", "responses", table, *options))
    expected = totals(store)
    work = f"`ingest responses`, {LISTENERS * ANSWERS_EACH:,} rows, published"
    for style, target in (("plain", 2), ("tuned", 1.5)):
        folder = scratch / style
        command = [sys.executable, __file__, style, table, folder]
        theirs = best(start, folder, partial(subprocess.run, command, check=True))
        if totals(folder) != expected:
            raise AssertionError(f"{style} pandas stored other responses")
        yield Comparison(work, f"{style} pandas", ours, theirs, target, "equal totals for each listener")

    yield from additions(scratch, store, more)
    earwitness(store, "ingest", "responses", more, "--study", "large")
    published = earwitness(store, "sql", "SELECT count(*) AS n FROM all_responses", "--csv").split()[-1]
    if int(published) != (LISTENERS + 1) * ANSWERS_EACH:
        raise AssertionError(f"the snapshot has {published} responses")


def best(start: Path, store: Path, job: Callable[[], object]) -> float:
    """The shortest of three runs, each of which finds `store` as a fresh copy of `start`."""
    times = []
    for _ in range(3):
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(start, store)
        os.sync()  # or the job's own sync would pay for the copy
        times.append(timed(job)[0])
    return min(times)


def additions(scratch: Path, store: Path, more: Path) -> Iterator[Comparison]:
    """Small changes to the large study, against the same changes to the demo's."""
    import polars as pl

    demo, for_demo = demo_store(scratch), scratch / "more-lineups.csv"
    lineups = pl.read_csv(scratch / "earwitness-demo" / "lineups.csv", n_rows=ANSWERS_EACH)
    lineups.with_columns(pl.col("listener") + "-new").write_csv(for_demo)
    for work, command, large, small in (
        (f"{ANSWERS_EACH:,} more responses", ("ingest", "responses"), more, for_demo),
        ("An exclusion", ("exclude", "--reason", "simulated"), "p0", "sim07"),
    ):
        ours, theirs = (
            best(start, copy, partial(earwitness, copy, *command, given, "--study", study))
            for start, copy, given, study in (
                (store, scratch / "changed", large, "large"),
                (demo, scratch / "changed-demo", small, "demo"),
            )
        )
        yield Comparison(f"{work}, in that study", "the same in the demo", ours, theirs, 1 / 1.3, "")


def simulate(scratch: Path) -> tuple[Path, Path]:
    """Write the corpus, the responses, and one more listener's responses."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    speakers = pl.Series([f"id{index % SPEAKERS:05}" for index in range(UTTERANCES)])
    keys = speakers + pl.Series([f"/{index:05}" for index in range(UTTERANCES)])
    pl.DataFrame({"utterance": keys, "speaker": speakers}).write_csv(scratch / "corpus.csv")
    a, b = random.integers(UTTERANCES, size=(2, TRIALS))
    b[::2] = (a[::2] + SPEAKERS) % (5 * SPEAKERS)
    rows = (LISTENERS + 1) * ANSWERS_EACH
    trial = random.integers(TRIALS, size=rows)
    frame = pl.DataFrame(
        {
            "listener": "p" + pl.Series(np.arange(rows) // ANSWERS_EACH).cast(pl.String),
            "stimulus_a": keys.gather(a[trial]),
            "stimulus_b": keys.gather(b[trial]),
            "response": pl.Series(["same", "different"]).gather((trial + (random.random(rows) < 0.2)) % 2),
            "confidence": random.integers(1, 6, size=rows),
            "rt_ms": random.integers(400, 6_000, size=rows),
        }
    )
    frame[:-ANSWERS_EACH].write_csv(scratch / "responses.csv")
    frame[-ANSWERS_EACH:].write_csv(scratch / "more.csv")
    return scratch / "responses.csv", scratch / "more.csv"


def totals(store: Path) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(store / DATABASE)) as connection:
        return connection.execute(CHECK).fetchall()


def load_with_pandas(table: Path, store: Path, tuned: bool) -> None:
    import duckdb
    import pandas as pd

    driver = sqlite3.connect(store / DATABASE)
    driver.execute("PRAGMA foreign_keys = ON")
    driver.execute("PRAGMA synchronous = FULL")
    text = ["listener", "stimulus_a", "stimulus_b", "response"]
    if tuned:
        driver.execute("PRAGMA cache_size = -400000")
        driver.execute("PRAGMA temp_store = MEMORY")
        rows = pd.read_csv(table, engine="pyarrow", dtype=dict.fromkeys(text, "category"))
        target = driver
    else:
        import sqlalchemy as sa

        rows = pd.read_csv(table, dtype=dict.fromkeys(text, str))
        target = sa.create_engine("sqlite://", creator=lambda: driver)

    utterances = pd.read_sql("SELECT key, id FROM utterance", driver, index_col="key")["id"]
    rows["a_id"] = rows["stimulus_a"].map(utterances).astype("int64")
    rows["b_id"] = rows["stimulus_b"].map(utterances).astype("int64")
    trials = rows[["a_id", "b_id"]].drop_duplicates(ignore_index=True).assign(id=lambda f: f.index + 1)
    listeners = rows[["listener"]].drop_duplicates(ignore_index=True).assign(id=lambda f: f.index + 1)
    rows = rows.merge(trials.rename(columns={"id": "trial_id"}), on=["a_id", "b_id"])
    rows = rows.merge(listeners.rename(columns={"id": "listener_id"}), on="listener")
    rows["occurrence"] = rows.groupby(["listener_id", "trial_id"]).cumcount() + 1
    responses = rows[["listener_id", "trial_id", "occurrence", "response", "confidence", "rt_ms"]]
    if tuned:
        responses = responses.sort_values(["listener_id", "trial_id"], ignore_index=True)

    stimuli = trials["a_id"].astype(str) + " " + trials["b_id"].astype(str)
    frames = {
        "study": pd.DataFrame({"id": [1], "name": "large", "confidence_min": 1, "confidence_max": 5}),
        "trial": trials.assign(study_id=1, task="same_different", stimuli=stimuli, declared=False),
        "listener": listeners.rename(columns={"listener": "key"}).assign(study_id=1),
        "response": responses.rename(columns={"response": "answer"}).assign(
            id=lambda f: f.index + 1, sitting=""
        ),
    }
    with duckdb.connect(store / "pandas.duckdb") as snapshot:
        for name, frame in frames.items():
            frame.assign(revision_id=1).to_sql(
                name, target, if_exists="append", index=False, chunksize=50_000
            )
            snapshot.from_df(frame).create(name)
    driver.close()


if __name__ == "__main__":
    load_with_pandas(Path(sys.argv[2]), Path(sys.argv[3]), tuned=sys.argv[1] == "tuned")
