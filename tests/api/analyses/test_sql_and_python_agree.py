"""Views compute their intervals in SQL, and analyses in Python. Both must give one answer."""

import numpy as np
import polars as pl
import pytest
from commands import Commands
from paper_fixtures import ingest, word
from pytest import approx

from earwitness.analysis.cluster_robust import Clusters
from earwitness.analysis.correlation import correlate
from earwitness.api import connect
from earwitness.api.analyses.scope import Scope

SITTINGS = 12


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Each sitting is a small, unbalanced, simulated study, from one listener or item upwards."""
    random, rows = np.random.default_rng(0), []
    a, b = random.integers(8, size=(2, 60))
    b[::3] = a[::3]
    trials = pl.DataFrame({"speaker_a": a, "speaker_b": b, "score": random.normal(size=60)}).with_row_index()
    trials = trials.with_columns(
        stimulus_a=pl.format("a{}", "index"),
        stimulus_b=pl.format("b{}", "index"),
        item=pl.when(pl.col("index") < 30).then(pl.col("index") // 5),
    )
    for sitting in range(SITTINGS):
        listener = random.integers(1 + sitting % 7, size=150)
        trial = random.integers(5 if sitting == 3 else 60, size=150)
        ease = random.normal(size=8)[a[trial]] + random.normal(size=7)[listener] + random.normal(size=150)
        rows.append(
            trials[trial].with_columns(
                sitting=sitting,
                listener=listener,
                rt_ms=2000 + 100 * ease,
                response=word(pl.Series(ease > 0)),
            )
        )
    earwitness = Commands(tmp_path_factory.mktemp("agree") / "store")
    ingest(earwitness, "responses", pl.concat(rows).drop("index", "score"), "s")
    ingest(earwitness, "scores", trials.select("stimulus_a", "stimulus_b", "score"), "s", "--system", "y")
    return connect(earwitness.folder)


def parts(db, columns, join=""):
    scope = Scope(db.snapshot(), "s", None, None, "sitting")
    return [part.rows for part in scope.split(scope.clustered(columns, join))]


def test_a_rate_has_one_interval(db):
    found = (
        db.task_performance_intervals(group_by="sitting").select("sensitivity_low", "sensitivity_high").rows()
    )
    assert len(found) == SITTINGS
    for ends, rows in zip(found, parts(db, "CASE WHEN d.is_target THEN d.correct END AS hit"), strict=True):
        expected = Clusters(rows).rate(rows["hit"])
        assert ends == approx((expected.low, expected.high), abs=1e-5)


def test_a_correlation_has_one_interval(db):
    found = db.human_machine_correlation_intervals(measure="rt_ms", subset="all", group_by="sitting")
    join = "JOIN derived.point_score AS m ON m.point_id = d.point_id"
    responses = parts(db, "d.point_id AS trial, d.rt_ms AS value, m.likeness AS score", join)
    assert found.height == SITTINGS
    for row, rows in zip(
        found.select("pearson_r", "pearson_low", "pearson_high").rows(), responses, strict=True
    ):
        expected = correlate(rows)
        assert row == approx((expected["r"], expected["r_low"], expected["r_high"]), abs=1e-5)
