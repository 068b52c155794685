"""What must not mislead: scores on another scale, likeness taken as accuracy, and sorts of unequal size."""

import numpy as np
import polars as pl
import pytest
from commands import Commands
from paper_fixtures import ingest, word
from polars.testing import assert_frame_equal
from pytest import approx
from scipy import stats

from earwitness.api import connect

# Each system's shift and factor. A negative factor makes the scores distances.
RESCALED = {"moved": (1, 1), "stretched": (-730.5, 41.3), "turned": (2, -0.007)}
SCALE_FREE = {
    "correlation_tests": lambda db, system: db.correlation_tests("s", system=system, measure="same_rate"),
    "obrien_correlation": lambda db, system: db.obrien_correlation("s", system=system),
    "compare_systems": lambda db, system: db.compare_systems("s", system, "other"),
    "discrimination": lambda db, system: db.discrimination("s", system=system, measure="same_rate"),
    "system_roc": lambda db, system: db.system_roc("s", system=system).drop("threshold"),
}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """All three tasks on eight simulated speakers, whom listeners judge by a noisy view of the scores."""
    random, earwitness = np.random.default_rng(1), Commands(tmp_path_factory.mktemp("scales") / "store")
    names = np.array([f"{n // 4}_{n % 4}" for n in range(32)])
    places = random.normal(size=(8, 3)).repeat(4, 0) + random.normal(0, 0.6, (32, 3))
    a, b = np.triu_indices(32, 1)
    likeness = -np.linalg.norm(places[:, None] - places, axis=2)
    rows = []
    for listener in range(6):
        heard = likeness + random.normal(0, 0.7, likeness.shape)
        for x, y in zip(a[::7], b[::7], strict=True):
            response = "same" if heard[x, y] > -1.8 else "different"
            rows.append(
                {"listener": listener, "stimulus_a": names[x], "stimulus_b": names[y], "response": response}
            )
        for probe in range(0, 32, 2):
            voices = (probe + 1 + 4 * (np.arange(3) + probe // 2 % 2)) % 32
            pick = str(np.argmax([-1.6, *heard[probe, voices]]))
            rows.append(
                {
                    "listener": listener,
                    "probe": names[probe],
                    "lineup": "|".join(names[voices]),
                    "response": pick,
                }
            )
        for trial, stimulus in np.ndindex(4, 8):
            group = str(int(places[8 * trial + stimulus, 0] + random.normal() > 0))
            rows.append(
                {
                    "listener": listener,
                    "trial": trial,
                    "stimulus": names[8 * trial + stimulus],
                    "group": group,
                }
            )
    ingest(
        earwitness,
        "responses",
        pl.DataFrame(rows, infer_schema_length=None),
        "s",
        "--pattern",
        r"(?P<speaker>\d)_",
    )
    scores = pl.DataFrame({"stimulus_a": names[a], "stimulus_b": names[b], "score": likeness[a, b]})
    for system, (shift, factor) in {"plain": (0, 1), **RESCALED}.items():
        scale = ["--scale", "distance"] * (factor < 0)
        ingest(
            earwitness,
            "scores",
            scores.with_columns(pl.col("score") * factor + shift),
            "s",
            "--system",
            system,
            *scale,
        )
    ingest(
        earwitness,
        "scores",
        scores.with_columns(pl.col("score") + random.normal(size=len(a))),
        "s",
        "--system",
        "other",
    )
    return connect(earwitness.folder)


@pytest.mark.lengthy
@pytest.mark.parametrize("name", SCALE_FREE)
def test_no_analysis_changes_when_scores_are_shifted_or_scaled(db, name):
    plain = SCALE_FREE[name](db, "plain").drop("system", strict=False)
    assert plain["reason"].null_count() >= 2
    for system in RESCALED:
        assert_frame_equal(SCALE_FREE[name](db, system).drop("system", strict=False), plain, abs_tol=1e-6)


def test_the_human_threshold_moves_with_the_scores(db):
    plain = db.human_threshold("s", system="plain", task="same_different").select("^threshold.*$").row(0)
    for system, (shift, factor) in RESCALED.items():
        found = db.human_threshold("s", system=system, task="same_different").select("^threshold.*$").row(0)
        assert sorted(found) == approx(sorted(np.array(plain) * factor + shift))


def test_lineups_with_and_without_the_target_are_never_pooled(db):
    assert db.compare_systems("s", "plain", "other", task="lineup")["subset"].to_list() == [
        "different",
        "same",
    ]


def test_d_prime_is_compared_by_each_listeners_own_in_the_papers_tests(db):
    rates = db.listener_performance(study="s", task=["same_different", "lineup"]).partition_by("task")
    expected = stats.ttest_ind(*(each["d_prime"] for each in rates), equal_var=False)
    found = db.compare_groups(
        "s", by="task", measure="d_prime", method="welch", subset="task=same_different|lineup"
    )
    assert found.test()["p"].item() == approx(expected.pvalue)


@pytest.mark.parametrize("method", ["cluster_robust", "welch"])
def test_d_prime_cannot_be_compared_between_the_truths(db, method):
    found = db.compare_groups("s", by="truth", measure="d_prime", method=method, task="lineup").test()
    assert "in each group" in found["reason"].item()


def test_one_kind_of_truth_gives_no_ranking_of_listeners(db):
    (found,) = db.listener_ranking("s", task="same_different", subset="truth=different").to_dicts()
    assert found["rank"] is None and "both same-speaker and different-speaker" in found["reason"]


def test_likeness_gives_no_ranking(earwitness):
    listener, trial = np.indices((6, 8)).reshape(2, -1)
    rows = pl.DataFrame({"listener": listener, "trial": trial, "target": trial // 2, "question": "likeness"})
    rows = rows.with_columns(
        truth=word(pl.col("trial") % 2 == 0), response=word(pl.col("trial") > pl.col("listener"))
    )
    ingest(earwitness, "responses", rows, "s")
    db = connect(earwitness.folder)
    for found in (db.listener_ranking("s"), db.speaker_ranking("s")):
        assert found["rank"].to_list() == [None]
        assert "right or wrong" in found["reason"].item()


@pytest.mark.parametrize("sizes", [(3, 12), (12,)])
def test_a_sorts_time_counts_once_however_many_pairs_it_has(earwitness, sizes):
    times = 1000 * np.random.default_rng(0).integers(10, 100, (6, len(sizes)))
    rows = [
        (
            listener,
            listener % 2,
            trial,
            f"{trial}-{n}",
            n % 2,
            n % 3 if n > listener % 3 - 1 else None,
            times[listener, trial],
        )
        for listener, trial in np.ndindex(times.shape)
        for n in range(sizes[trial] + 1)
    ]
    columns = ["listener", "listener.half", "trial", "stimulus", "speaker", "group", "rt_ms"]
    ingest(earwitness, "responses", pl.DataFrame(rows, columns, orient="row").with_columns(condition=1), "s")
    db = connect(earwitness.folder)
    (found,) = db.confidence_by_condition_intervals().to_dicts()
    assert found["rt_ms_mean"] == approx(times.mean())
    if len(sizes) == 1:
        assert found["rt_ms_mean_high"] == approx(
            stats.t.interval(0.95, 5, times.mean(), stats.sem(times))[1].item()
        )
    halves = db.compare_groups("s", by="listener.half", measure="rt_ms").summaries()
    assert halves.select("n", "mean").rows() == [approx((times.size / 2, times[n::2].mean())) for n in (0, 1)]
