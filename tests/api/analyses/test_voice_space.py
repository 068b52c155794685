"""Planted spaces come back from simulated listeners, and real likeness agrees with a plain computation."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from commands import Commands
from polars.testing import assert_frame_equal
from pytest import approx
from scipy import stats
from simulated_space import PATTERN, TASKS, answers, planted, recovered
from study_fixtures import MAPPINGS

from earwitness.analysis.pair_correlation import correlate_pairs
from earwitness.api import connect
from earwitness.store.errors import UserError

POINTS = planted(30, seed=1)
COUNTS = {"same_different": 2400, "lineup": 1200, "sort": 240, "odd_one_out": 1500}
PLACES = ["dimension_1", "dimension_2", "dimension_3"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """One study, in which the attribute `kind` tells listeners who hear the planted space from guessers."""
    folder = tmp_path_factory.mktemp("space")
    earwitness, tables = Commands(folder / "store"), []
    for kind, noise, share in (("hears", 0.4, 1), ("guesses", 1e3, 3)):
        for task in TASKS:
            table = answers(task, POINTS, COUNTS[task] // share, seed=2, noise=noise)
            if task == "same_different":  # A sixth of the pairs is never heard.
                a, b = (pl.col(f"stimulus_{end}").str.slice(1, 2).cast(int) for end in "ab")
                table = table.filter((a + b) % 6 > 0)
            own = {"listener": kind + pl.col("listener"), "listener.kind": pl.lit(kind), "task": pl.lit(task)}
            tables.append(table.with_columns(**own).cast(pl.String))
    pl.concat(tables, how="diagonal").write_csv(folder / "answers.csv")
    earwitness("ingest", "responses", folder / "answers.csv", "--study", "s", *PATTERN)
    other = np.random.default_rng(3).normal(size=30)
    values = {"speaker": [f"v{n:02}" for n in range(30)], "f0": 180 + 20 * POINTS[:, 0], "unheard": other}
    pl.DataFrame(values).write_csv(folder / "measured.csv")
    earwitness("ingest", "measurements", folder / "measured.csv", "--corpus", "s")
    earwitness.db = connect(earwitness.folder)
    return earwitness


@pytest.mark.lengthy
@pytest.mark.parametrize("task", TASKS)
def test_three_planted_dimensions_are_recovered(store, task):
    space = store.db.voice_space("s", task=task, subset="listener.kind=hears")
    assert space.fits().filter("chosen")["dimensions"].item() == 3
    assert recovered(POINTS, space.positions().select(PLACES).to_numpy()) > 0.9
    strongest = space.correlates().filter(dimension=1).row(0, named=True)
    assert (strongest["measurement"], strongest["p"] < 1e-6) == ("f0", True)
    assert space.correlates().filter(measurement="unheard")["p"].min() > 0.05


def test_guessers_have_no_space(store):
    space = store.db.voice_space("s", subset="listener.kind=guesses")
    assert space.fits().filter("chosen")["dimensions"].to_list() == [0] * 4
    assert space.positions()["reason"].str.contains("no structure").to_list() == [True] * 4


def test_a_group_has_the_space_of_its_subset(store):
    groups = store.db.voice_space("s", task="odd_one_out", group_by="listener.kind").positions()
    subset = store.db.voice_space("s", task="odd_one_out", subset="listener.kind=hears").positions()
    assert_frame_equal(groups.filter(pl.col("listener.kind") == "hears").drop("listener.kind"), subset)


def test_correlates_are_those_of_the_positions(store):
    space = store.db.voice_space("s", task="lineup", subset="listener.kind=hears", dimensions=2)
    places = space.positions()
    assert places["dimension_3"].count() == 0
    expected = stats.pearsonr(places["dimension_2"], POINTS[:, 0])
    found = (
        space.correlates()
        .filter(dimension=2, measurement="f0")
        .select("r", "r_low", "r_high", "p_unadjusted")
    )
    assert found.row(0) == approx((expected.statistic, *expected.confidence_interval(), expected.pvalue))
    with pytest.raises(UserError, match="from 1 to 6"):
        store.db.voice_space("s", dimensions=7)


def test_graphql_gives_what_python_does(store):
    asked = 'study: "s", task: "odd_one_out", subset: ["listener.kind=hears"]'
    data = store.graphql(
        f"{{ voiceSpace({asked}) {{ positions {{ dimension1 }} }} "
        f'likenessCorrelation({asked}, otherTask: "sort", otherSubset: ["listener.kind=hears"]) {{ r }} }}'
    )
    places = store.db.voice_space("s", task="odd_one_out", subset="listener.kind=hears").positions()
    assert [row["dimension1"] for row in data["voiceSpace"]["positions"]] == approx(
        list(places["dimension_1"])
    )
    assert data["likenessCorrelation"][0]["r"] > 0.6


def test_each_two_tasks_are_correlated_once_and_guessers_agree_with_nobody(store):
    found = store.db.likeness_correlation("s").filter(method="pearson")
    assert found.select("task", "other_task").rows() == list(combinations(sorted(TASKS), 2))
    sides = {"subset": "listener.kind=hears", "other_subset": "listener.kind=guesses"}
    unrelated = store.db.likeness_correlation("s", task="sort", other_task="sort", **sides).row(0, named=True)
    assert unrelated["r_low"] < 0 < unrelated["r_high"]


def test_voices_that_no_trial_links_get_maps_of_their_own(earwitness, tmp_path):
    sets = [answers("odd_one_out", planted(n, seed=n, lengths=(1.5,)), 400, seed=n) for n in (8, 12)]
    sets[0] = sets[0].with_columns(pl.col("voices").str.replace_all("v0", "v9"))
    stray = pl.DataFrame({"listener": "p0", "voices": "v01-1|v02-1|v77-1", "response": 3})
    pl.concat([*sets, stray], how="vertical_relaxed").write_csv(file := tmp_path / "answers.csv")
    earwitness("ingest", "responses", file, "--study", "s", *PATTERN)
    earwitness("exclude", "--study", "s", "p1", "--reason", "asleep")
    places = connect(earwitness.folder).voice_space("s").positions()
    maps = places.group_by("map").agg(
        pl.len(), pl.min("speaker"), pl.first("responses", "excluded_responses")
    )
    assert sorted(maps.rows()) == [(1, 12, "v00", 386, 28), (2, 8, "v90", 386, 28)]


def test_likeness_in_each_task_and_too_little_for_a_space(study):
    header = "listener,stimulus_a,stimulus_b,probe,lineup,voices,trial,stimulus,group,response,rating,truth"
    rows = [
        *("x,a1,b1,,,,,,,same,,", "y,b2,a1,,,,,,,,2,", "x,a1,a2,,,,,,,same,,", "x,a1,c1,,,,,,,same,,spoof"),
        *("x,,,a1,b1|c1,,,,,1,,", "y,,,a1,b1|c1,,,,,absent,,", "z,,,a1,b1|c1,,,,,,,"),
        *("x,,,,,a1|b1|c1,,,,3,,", "y,,,,,c1|a1|b1,,,,2,,", "z,,,,,a1|b1|a2,,,,1,,"),
        *("x,,,,,,t,a1,1,,,", "x,,,,,,t,a2,2,,,", "x,,,,,,t,b1,1,,,"),
    ]
    study.responses(header, *rows, options=["--pattern", "(?P<speaker>[a-z])", "--rating-scale", "1:5"])
    assert study.rows("voice_likeness", "task, speaker_a || speaker_b, likeness, responses") == [
        ("lineup", "ab", 0.5, 2),
        ("lineup", "ac", 0, 2),
        ("odd_one_out", "ab", 0.5, 4),
        ("odd_one_out", "ac", 0, 2),
        ("odd_one_out", "bc", 0.5, 2),
        ("same_different", "ab", (1 + 0.25) / 2, 2),
        ("sort", "ab", 0.5, 2),
    ]
    db = connect(study.earwitness.folder)
    assert db.voice_space("s").positions()["reason"].str.contains("needs 6 speakers").to_list() == [True] * 4
    assert db.likeness_correlation("s")["reason"].str.contains("6 or more speakers").all()


def test_the_interval_of_a_correlation_is_the_jackknife_and_covers_unrelated_spaces():
    random, (a, b) = np.random.default_rng(4), np.triu_indices(20, 1)
    covered = []
    for _ in range(200):
        x, y = (np.linalg.norm(points[a] - points[b], axis=1) for points in random.normal(size=(2, 20, 2)))
        found = correlate_pairs(pl.DataFrame({"a": a, "b": b, "first": x, "second": y}))
        covered.append(found["r_low"] < 0 < found["r_high"])
    assert np.mean(covered) > 0.92
    z = [np.arctanh(np.corrcoef(x[kept], y[kept])[0, 1]) for kept in ((a != n) & (b != n) for n in range(20))]
    margin = stats.t.ppf(0.975, 19) * np.sqrt(19 * np.var(z))
    assert found["r_high"] == approx(np.tanh(np.arctanh(np.corrcoef(x, y)[0, 1]) + margin))


def test_nzilbb_ratings_and_sorts_correlate_as_the_published_matrix_gives(earwitness, test_data):
    folder = test_data / "listeners"
    for name, file in (("nzilbb_pairwise", "pairwise_ratings.csv"), ("nzilbb_sorting", "groupings.csv")):
        earwitness(
            "ingest",
            "responses",
            folder / name / file,
            "--study",
            name,
            "--mapping",
            MAPPINGS / f"{name}.toml",
        )
    ratings = pl.read_csv(folder / "nzilbb_pairwise/pairwise_ratings.csv")
    ends = ("Stimuli1ID", "Stimuli2ID")
    means = ratings.group_by(a=pl.min_horizontal(ends), b=pl.max_horizontal(ends)).agg(
        pl.mean("enteredResponse")
    )
    matrix = pl.read_csv(folder / "nzilbb_sorting/published_similarity_matrix.csv", null_values="NA")
    grouped = matrix[:, 1:].to_numpy()[means["a"] - 1, means["b"] - 1]
    rated = means["enteredResponse"].round(12)
    found = connect(earwitness.folder).likeness_correlation("nzilbb_pairwise", other_study="nzilbb_sorting")
    expected = [stats.pearsonr(rated, grouped).statistic, stats.spearmanr(rated, grouped.round(12)).statistic]
    assert (found["r"].to_list(), found["pairs"][0]) == (approx(expected), 703)
    assert found["r"][0] == approx(0.42, abs=0.005)


@pytest.mark.lengthy
def test_all_of_voxsims_speakers_are_placed(voxsim_store):
    space = connect(voxsim_store.folder).voice_space("voxsim")
    assert space.positions()["dimension_1"].count() == 1142
    assert space.fits().filter("chosen")["explained"].item() > 0.3
