"""What `calibrate` fits to, whatever the scale of the scores and whatever else the study holds."""

import lab
import numpy as np
import polars as pl
import pytest
import simulated_hearing as hearing
from sklearn.linear_model import LogisticRegression

from earwitness.api import connect

pytestmark = pytest.mark.lengthy

SAME = np.arange(200) % 2
NATURAL_LOGS = np.random.default_rng(0).normal(4 * SAME - 2, 2)


@pytest.fixture
def calibrated(earwitness, tmp_path):
    def calibrate(name, values, scale, further=""):
        rows = [f"a{n},b{n},{value},{['different', 'same'][SAME[n]]}\n" for n, value in enumerate(values)]
        (file := tmp_path / f"{name}.csv").write_text(
            "stimulus_a,stimulus_b,score,truth\n" + "".join(rows) + further
        )
        earwitness("ingest", "scores", file, "--study", name, "--system", name, "--scale", scale)
        earwitness("calibrate", "--study", name, "--from", name)
        found = earwitness.sql(f"FROM scores WHERE system = '{name}-calibrated' ORDER BY stimulus_a")
        return [row["score"] for row in found]

    return calibrate


def test_likelihood_ratios_calibrate_alike_on_every_scale(calibrated):
    expected = calibrated("natural", NATURAL_LOGS, "llr")
    assert calibrated("tens", NATURAL_LOGS / np.log(10), "log10_lr") == pytest.approx(expected, abs=1e-4)
    assert calibrated("plain", np.exp(NATURAL_LOGS), "lr") == pytest.approx(expected, abs=1e-4)


def test_spoofs_and_self_pairs_get_a_calibrated_score_and_have_no_say_in_it(calibrated):
    def with_others_at(score):
        return "".join(f"x{n},y{n},{score},spoof\nz{n},z{n},{score},same\n" for n in range(30))

    high, low = (calibrated(f"s{n}", NATURAL_LOGS, "llr", with_others_at(9 - 18 * n)) for n in (0, 1))
    assert len(high) == 260 and high[:200] == pytest.approx(low[:200], abs=1e-6)


@pytest.mark.parametrize("listeners", [False, True])
def test_a_fusion_is_scikit_learns_fit_without_the_pairs_two_speakers(
    rated, sqlite_only, tmp_path, listeners
):
    """With 20 speakers in 20 folds, the test need not know the split."""
    ratings = hearing.ratings().filter(pl.col("listener").is_in(hearing.LISTENERS[::2]))
    ratings = ratings.filter(pl.max_horizontal("stimulus_a", "stimulus_b") < hearing.SPEAKERS[20])
    hearing.load_ratings(rated, tmp_path / "twenty.csv", ratings, "twenty")
    for model in hearing.VECTORS:
        rated("score", "--study", "twenty", "--model", model)
    sources = ("--from", "unheard", "--from", "heard", *["--listeners"] * listeners)
    said = rated("calibrate", "--study", "twenty", *sources, "--folds", 20).out
    name = "heard+unheard" + "+listeners" * listeners
    stored = {
        (r["stimulus_a"], r["stimulus_b"]): r["score"]
        for r in rated.sql(f"FROM scores WHERE system = '{name}'")
    }

    means = ratings.group_by("stimulus_a", "stimulus_b").agg(pl.mean("rating")).rows()
    values = np.array(
        [[hearing.cosine(m, a, b) for m in hearing.VECTORS] + [mean] * listeners for a, b, mean in means]
    )
    speakers = np.array([[hearing.speaker(a), hearing.speaker(b)] for a, b, _ in means])
    same = speakers[:, 0] == speakers[:, 1]
    for row in range(0, len(means), 25):
        kept = ~np.isin(speakers, speakers[row]).any(1)
        alike = np.where(same, (same & kept).sum(), (~same & kept).sum())[kept]
        belief = np.where(same[kept], 1 - 1 / (alike + 2), 1 / (alike + 2))
        expected = LogisticRegression(C=np.inf, tol=1e-10, solver="newton-cholesky").fit(
            np.tile(values[kept], (2, 1)),
            np.repeat([1, 0], kept.sum()),
            sample_weight=np.append(belief / alike, (1 - belief) / alike),
        )
        assert stored[means[row][:2]] == pytest.approx(
            expected.decision_function(values[[row]]).item(), abs=1e-4
        )
    (fused,) = rated.sql(f"FROM system_performance WHERE system = '{name}'")
    assert said.split()[-3:] == [f"{fused[metric]:.4f}" for metric in ("eer", "min_cllr", "cllr")]


def test_a_fusion_takes_a_pair_in_either_order_and_counts_those_that_a_source_lacks(
    rated, sqlite_only, tmp_path
):
    rows = [
        {"stimulus_a": b, "stimulus_b": a, "score": hearing.semitones(a, b)} for a, b in hearing.PAIRS[5:]
    ]
    file = lab.table(tmp_path / "pitch.csv", rows)
    rated("ingest", "scores", file, *hearing.STUDY, "--system", "pitch", "--scale", "distance")
    said = rated("calibrate", *hearing.STUDY, "--from", "pitch", "--from", "heard").out
    assert f"stored {2 * len(rows)}" in said and "left out 5:" in said
    assert "already had 686" in rated("calibrate", *hearing.STUDY, "--from", "heard", "--from", "pitch").out


def test_a_system_that_holds_the_answers_is_never_correlated_with_them(rated, sqlite_only):
    rated("calibrate", *hearing.STUDY, "--from", "heard", "--listeners", "--system", "both")
    rated("calibrate", *hearing.STUDY, "--from", "both", "--system", "again")
    store, fair = connect(rated.folder), {"ears", "heard", "unheard"}
    assert set(store.view("system_performance")["system"]) == fair | {"both", "again"}
    for view in (
        "human_machine_correlation",
        "human_machine_points",
        "system_leaderboard",
        "trial_disagreement",
    ):
        assert set(store.view(view)["system"]) == fair
    for analysis in (store.correlation_tests, store.obrien_correlation, store.human_threshold):
        assert set(analysis("rated")["system"]) == fair
    with pytest.raises(Exception, match="listeners' own answers"):
        store.compare_systems("rated", "heard", "both")
