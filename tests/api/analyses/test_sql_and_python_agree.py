"""Views compute their intervals in SQL, and analyses in Python. Both must give one answer."""

import numpy as np
import polars as pl
import pytest
from commands import Commands
from paper_fixtures import ingest, word
from pytest import approx
from scipy import stats

from earwitness.analysis.cluster_robust import Clusters
from earwitness.analysis.correlation import correlate
from earwitness.analysis.group_means import GroupDPrimes
from earwitness.api import connect
from earwitness.api.analyses.groups import FOR_D_PRIME
from earwitness.api.analyses.scope import Scope

SITTINGS = 10


def pairs(random):
    """Half are in stated items, and the last ten have an unknown speaker."""
    a, b = random.integers(8, size=(2, 60))
    b[::3] = a[::3]
    number = pl.col("number")
    return pl.DataFrame({"number": range(60), "speaker_a": a, "speaker_b": b}).with_columns(
        pl.when(number < 50).then("speaker_b"),
        stimulus_a=pl.format("a{}", number),
        stimulus_b=pl.format("b{}", number),
        item=pl.when(number < 30).then(number // 5),
        truth=word(pl.col("speaker_a") == pl.col("speaker_b")),
    )


def lineups(random, pool=range(12)):
    """Probes of speakers 0 to 4, among voices from the pool."""
    voices = ["|".join(f"{n}_{trial}" for n in random.choice(pool, 4, replace=False)) for trial in range(60)]
    return pl.DataFrame({"probe": [f"{trial % 5}_p{trial}" for trial in range(60)], "lineup": voices})


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Each sitting is a small, unbalanced, simulated study, from one listener or item upwards."""
    random, earwitness = np.random.default_rng(0), Commands(tmp_path_factory.mktemp("agree") / "store")
    sitting = np.repeat(np.arange(SITTINGS), 150)
    listener, trial = random.integers(1 + sitting % 7), random.integers(np.where(sitting == 3, 5, 60))
    ease = random.normal(size=8)[trial % 5] + random.normal(size=7)[listener] + random.normal(size=len(trial))
    heard = {"sitting": sitting, "listener": listener, "rt_ms": 2000 + 100 * ease}
    listed = pairs(random)
    rows = listed[trial].drop("number").with_columns(**heard, response=word(pl.Series(ease > 0)))
    ingest(earwitness, "responses", rows, "s")
    scores = listed.select("stimulus_a", "stimulus_b", score=random.normal(size=60))
    ingest(earwitness, "scores", scores, "s", "--system", "y")
    rows = lineups(random)[trial].with_columns(**heard, response=(ease > 0) * (1 + trial % 4))
    ingest(earwitness, "responses", rows, "l", "--pattern", r"(?P<speaker>\d+)_")
    # Nearly every lineup has the same foils.
    rows = lineups(random, [0, 5, 6, 7, 8])[trial].with_columns(
        **heard, response=(ease > 0) * (1 + trial % 4)
    )
    ingest(earwitness, "responses", rows, "few", "--pattern", r"(?P<speaker>\d+)_")
    return connect(earwitness.folder)


def parts(db, study, groups, columns, join=""):
    scope = Scope(db.current_snapshot(), study, None, None, groups)
    return [part.rows for part in scope.split(scope.clustered(columns, join))]


@pytest.mark.lengthy
@pytest.mark.parametrize("study", ["s", "l", "few"])
@pytest.mark.parametrize("groups", ["sitting", "speaker"])
def test_a_rate_has_one_interval(db, study, groups):
    found = db.task_performance_intervals(study=study, group_by=groups)
    responses = parts(db, study, groups, "CASE WHEN NOT d.is_target THEN d.correct END AS right")
    assert found.height >= 5
    for ends, rows in zip(found.select("^specificity_.*$").rows(), responses, strict=True):
        expected = Clusters(rows).rate(rows["right"])
        assert ends == approx((expected.low, expected.high), abs=1e-5)


def test_a_correlation_has_one_interval(db):
    found = db.human_machine_correlation_intervals(measure="rt_ms", subset="all", group_by="sitting")
    join = "JOIN derived.point_score AS m ON m.point_id = d.point_id"
    responses = parts(db, "s", "sitting", "d.point_id AS trial, d.rt_ms AS value, m.likeness AS score", join)
    assert found.height == SITTINGS
    for row, rows in zip(found.select("^pearson_(r|low|high)$").rows(), responses, strict=True):
        expected = correlate(rows)
        assert row == approx((expected["r"], expected["r_low"], expected["r_high"]), abs=1e-5)


@pytest.mark.lengthy
@pytest.mark.parametrize("study", ["s", "l", "few"])
def test_a_comparison_of_d_prime_has_the_views_values_and_errors(db, study):
    found = db.task_performance_intervals(study=study, subset="sitting=5|6", group_by="sitting")
    compared = db.compare_groups(study, by="sitting", measure="d_prime", subset="sitting=5|6")
    assert compared.summaries()["mean"].to_list() == approx(found["d_prime"].to_list())
    assert compared.pairs()["estimate"].item() == approx(found["d_prime"][0] - found["d_prime"][1])

    (rows,) = parts(db, study, None, FOR_D_PRIME + ", d.sitting AS group")
    groups = GroupDPrimes(rows.filter(pl.col("group").is_in(["5", "6"])))
    se, _ = groups.uncertainty.of(groups.sums)
    # The views take both kinds of trial to rest on the same clusters, which can cost a degree of freedom.
    multiples = (found["d_prime_high"] - found["d_prime"]).to_numpy() / se
    assert np.abs(multiples[:, None] - stats.t.ppf(0.975, np.arange(1, 6))).min(1) == approx([0, 0], abs=1e-5)
