"""The three main questions on 2 million simulated responses, against pandas with the data in memory.

The store is that of the `responses` benchmark, with a score for each trial. pandas starts from one
joined frame with categorical keys, and computes only the columns that are compared: counts and d′ for
each of 7,000 speakers, confidence for each condition, and r and rho between `same_rate` and the score.
The views are read through a DuckDB connection that is already open. Over HTTP, the server is warm, and
every request has a filter that it has not seen, so that none is answered from its cache. Each time is
the best of five, for the three questions together.
"""

import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import duckdb
import httpx
import numpy as np
import pandas as pd
from harness import Comparison, earwitness, timed
from responses import simulate
from scipy.stats import norm

Answers = tuple[dict[str, float | None], dict[str, float], tuple[float, float]]

QUERY = """query ($unseen: String!) {
  speakerSensitivity(study: "large", first: 10000, where: [$unseen]) {
    nodes { speaker { key } sensitivity specificity dPrime }
  }
  confidenceByCondition(study: "large", where: [$unseen]) {
    nodes { condition confidenceMean confidenceSd confidenceMedian }
  }
  humanMachineCorrelation(study: "large", measure: "same_rate", where: [$unseen]) {
    nodes { subset pearsonR spearmanRho }
  }
}"""


def compare(scratch: Path) -> Iterator[Comparison]:
    store, frame = prepare(scratch)
    theirs, expected = timed(lambda: with_pandas(frame), 5)
    with duckdb.connect(store / "analytics.duckdb", read_only=True) as connection:
        ours, answers = timed(lambda: from_views(connection), 5)
    check(answers, expected)
    yield Comparison(
        "The three questions, from the views", "pandas, in memory", ours, theirs, 5, "within 1e-9"
    )

    command = [sys.executable, "-m", "earwitness.cli", "--store", store, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            with httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=60) as client:
                requests = count()
                ours, answers = timed(lambda: over_http(client, next(requests)), 5)
        finally:
            server.terminate()
    check(answers, expected)
    yield Comparison("The three questions, over HTTP", "pandas, in memory", ours, theirs, 5, "within 1e-9")


def prepare(scratch: Path) -> tuple[Path, pd.DataFrame]:
    table, _ = simulate(scratch)
    frame = pd.read_csv(table)
    for side in "ab":
        frame[f"speaker_{side}"] = frame[f"stimulus_{side}"].str[:7]
    low, high = np.sort(frame[["stimulus_a", "stimulus_b"]].to_numpy(dtype=str), axis=1).T
    frame["pair"] = pd.factorize(np.char.add(low, high))[0]
    frame["target"] = frame.speaker_a == frame.speaker_b
    frame["score"] = np.random.default_rng(1).normal(size=frame.pair.max() + 1)[frame.pair] + 2 * frame.target
    frame["said_same"] = frame.response == "same"
    frame["condition"] = pd.Categorical(np.where(frame.target, "same", "different"))
    speakers = pd.CategoricalDtype(sorted({*frame.speaker_a, *frame.speaker_b}))
    frame = frame.astype({"speaker_a": speakers, "speaker_b": speakers})
    frame[["stimulus_a", "stimulus_b", "score"]].drop_duplicates().to_csv(scratch / "scores.csv", index=False)

    store, study = scratch / "store", ("--study", "large", "--corpus", "simulated")
    earwitness(store, "ingest", "corpus", scratch / "corpus.csv", "--corpus", "simulated")
    earwitness(store, "ingest", "responses", table, *study, "--confidence-scale", "1:5")
    earwitness(store, "ingest", "scores", scratch / "scores.csv", *study, "--system", "simulated")
    return store, frame


def with_pandas(frame: pd.DataFrame) -> Answers:
    first = frame.groupby(["target", "speaker_a"], observed=False).said_same.agg(["sum", "count"])
    second = frame.groupby(["target", "speaker_b"], observed=False).said_same.agg(["sum", "count"])
    same, different = first.loc[True], first.loc[False] + second.loc[False]
    hit, false_alarm = (norm.ppf((part["sum"] + 0.5) / (part["count"] + 1)) for part in (same, different))
    d_prime = np.where((same["count"] > 0) & (different["count"] > 0), hit - false_alarm, None)

    confidence = frame.groupby("condition", observed=True).confidence.agg(["mean", "std", "median"])
    points = frame.groupby("pair")[["said_same", "score", "target"]].mean()
    correlations = [
        (part.said_same.corr(part.score), part.said_same.corr(part.score, method="spearman"))
        for part in (points, points[points.target == 1], points[points.target == 0])
    ]
    return dict(zip(same.index, d_prime, strict=True)), confidence["mean"].to_dict(), correlations[0]


def from_views(connection: duckdb.DuckDBPyConnection) -> Answers:
    speakers, confidence, correlation = (
        connection.sql(f"FROM {view} WHERE study = 'large'").pl()
        for view in ("speaker_sensitivity", "confidence_by_condition", "human_machine_correlation")
    )
    return (
        dict(speakers.select("speaker", "d_prime").iter_rows()),
        dict(confidence.select("condition", "confidence_mean").iter_rows()),
        correlation.filter(measure="same_rate", subset="all").select("pearson_r", "spearman_rho").row(0),
    )


def over_http(client: httpx.Client, request: int) -> Answers:
    body = {"query": QUERY, "variables": {"unseen": f"excluded_responses<={request}"}}
    speakers, confidence, correlation = (
        field["nodes"] for field in client.post("/graphql", json=body).json()["data"].values()
    )
    (pooled,) = (node for node in correlation if node["subset"] == "all")
    return (
        {node["speaker"]["key"]: node["dPrime"] for node in speakers},
        {node["condition"]: node["confidenceMean"] for node in confidence},
        (pooled["pearsonR"], pooled["spearmanRho"]),
    )


def check(answers: Answers, expected: Answers) -> None:
    for ours, theirs in zip(answers, expected, strict=True):
        pd.testing.assert_series_equal(
            *(pd.Series(part, dtype=float).sort_index() for part in (ours, theirs)), atol=1e-9, rtol=0
        )
