"""The two simulated studies of r_reference/, loaded through the commands. Tests only read these stores."""

from itertools import count

import numpy as np
import polars as pl
import pytest
from commands import Commands
from r_answers import table

_numbers = count()  # a file under a loaded one's name could be its corrected version


def ingest(earwitness, kind, frame, study, *options):
    path = earwitness.folder.with_name(f"{study}-{kind}-{next(_numbers)}.csv")
    frame.write_csv(path)
    return earwitness("ingest", kind, path, "--study", study, *options)


def word(same):
    return pl.when(same).then(pl.lit("same")).otherwise(pl.lit("different"))


def twins_responses(rows):
    """Gerlach's design. Each twin pair has speakers a and b, and x is unrelated to both."""
    other = pl.col("type").replace_strict({"SS": "a", "VT": "b", "DS": "x"})
    return rows.select(
        "listener",
        "trial",
        "confidence",
        item="pair",
        condition="type",
        stimulus_a=pl.col("trial") + "a",
        stimulus_b=pl.col("trial") + "b",
        speaker_a=pl.col("pair") + "a",
        speaker_b=pl.col("pair") + other,
        response=word(pl.col("said_same") == 1),
    )


def twins_scores(noise):
    """Simulated scores: each trial's rate of "same", through noise."""
    trials = table("twins_responses").group_by("trial").agg(pl.mean("said_same")).sort("trial")
    score = trials["said_same"] + np.random.default_rng(int(100 * noise)).normal(0, noise, trials.height)
    return trials.select(stimulus_a=pl.col("trial") + "a", stimulus_b=pl.col("trial") + "b", score=score)


def _load_twins(earwitness):
    rows = table("twins_responses")
    for study, kept in [("twins", rows), ("masked", rows.filter(masked=0))]:
        ingest(earwitness, "responses", twins_responses(kept), study, "--confidence-scale", "1:5")
    listeners = rows.select(pl.col("listener").unique().sort()).with_columns(half=pl.int_range(50) // 25)
    ingest(earwitness, "listeners", listeners, "twins")
    ingest(earwitness, "scores", twins_scores(0.1), "twins", "--system", "close")
    far = twins_scores(0.5).with_columns(-pl.col("score"))
    ingest(earwitness, "scores", far, "twins", "--system", "far", "--scale", "distance")


def _load_tasks(earwitness):
    rows = table("tasks_responses").with_columns(target="speaker", present=pl.col("response") == "sens")
    right, shared = pl.col("score") == 1, ["listener", "trial", "target"]
    stimuli = {"stimulus_a": pl.col("trial") + "a", "stimulus_b": pl.col("trial") + "b"}
    pairs = rows.filter(task="samediff").select(
        *shared, **stimuli, truth=word("present"), response=word(pl.col("present") == right)
    )
    lineups = rows.filter(task="lineup").select(
        *shared,
        lineup_size=5,
        target_position=pl.col("present") * 2,
        response=pl.when(~right)
        .then(pl.lit("4"))
        .when("present")
        .then(pl.lit("2"))
        .otherwise(pl.lit("absent")),
    )
    target = "S0" + pl.col("trial").str.slice(1)
    sorts = (
        table("tasks_sorts")
        .with_columns(pl.col("speakers", "groups").str.extract_all("."), place=list(range(12)))
        .explode("speakers", "groups", "place")
        .select(
            "listener",
            "trial",
            target=target,
            stimulus=pl.format("{}-{}", "trial", "place"),
            speaker=pl.when(speakers="T").then(target).otherwise("speakers"),
            group="groups",
        )
    )
    for frame in (sorts, pairs, lineups):
        ingest(earwitness, "responses", frame, "tasks")
    ingest(
        earwitness,
        "scores",
        table("tasks_samediff_trials").select(**stimuli, score="llr"),
        "tasks",
        "--system",
        "llr",
    )


@pytest.fixture(scope="session")
def papers(tmp_path_factory):
    """Studies `twins` (systems `close` and `far`), `masked` and `tasks` (system `llr`)."""
    earwitness = Commands(tmp_path_factory.mktemp("papers") / "store")
    _load_twins(earwitness)
    _load_tasks(earwitness)
    return earwitness
