from pathlib import Path

import numpy as np
import polars as pl
import pytest
import simulated_hearing as hearing
from simulated_hearing import CORPUS, LISTENERS, PAIRS, STUDY

from earwitness.api import connect

MAPPINGS = Path(__file__).parents[2] / "examples/mappings"
DIFFERENT = [pair for pair in PAIRS if len(set(map(hearing.speaker, pair))) == 2]


def board(earwitness, truth="different", **options):
    rows = connect(earwitness.folder).view("system_leaderboard", study="rated", truth=truth, **options)
    return rows.rows_by_key("system", named=True, unique=True)


def heard(pairs):
    """A rating for each listener and pair."""
    every = hearing.ratings()["rating"].to_numpy().reshape(len(LISTENERS), -1)
    return every[:, [PAIRS.index(pair) for pair in pairs]]


def add_system(earwitness, folder, name, pairs, score, scale="similarity"):
    rows = pl.DataFrame(
        [(*pair, score(*pair)) for pair in pairs], ["stimulus_a", "stimulus_b", "score"], orient="row"
    )
    rows.write_csv(folder / f"{name}.csv")
    earwitness(
        "ingest", "scores", folder / f"{name}.csv", *STUDY, *CORPUS, "--system", name, "--scale", scale
    )


def test_ranks_correlations_and_the_ceiling_equal_an_independent_computation(rated_template):
    found, ratings = board(rated_template), heard(DIFFERENT)
    assert {system: row["rank"] for system, row in found.items()} == {"ears": 1, "heard": 2, "unheard": 3}
    cronbach = 8 / 7 * (1 - ratings.var(1).sum() / ratings.sum(0).var())
    for model in hearing.VECTORS:
        r = np.corrcoef(ratings.mean(0), [hearing.cosine(model, *pair) for pair in DIFFERENT])[0, 1]
        row = found[model]
        assert (row["pearson_r"], row["ceiling"]) == pytest.approx((r, cronbach**0.5), abs=1e-6)
        assert (row["pairs"], row["responses"]) == (276, 8 * 276)


@pytest.mark.parametrize("truth", ["same", "different"])
def test_it_agrees_with_the_other_ways_to_the_same_figures(rated_template, truth):
    found, store = board(rated_template, truth), connect(rated_template.folder)
    asked = {"study": "rated", "measure": "rating", "subset": truth}
    columns = ["pearson_r", "pearson_low", "pearson_high"]
    for system, *figures in (
        store.view("human_machine_correlation_intervals", **asked).select("system", *columns).rows()
    ):
        assert [found[system][name] for name in columns] == pytest.approx(figures, abs=1e-6)
        assert found[system]["eer"] == store.view("system_performance", system=system)["eer"].item()
    gap = store.compare_systems("rated", "ears", "heard").filter(subset=truth).row(0, named=True)
    for end in ("", "_low", "_high"):
        assert found["heard"][f"behind{end}"] == pytest.approx(gap[f"difference{end}"], abs=1e-4)
    ceiling = store.noise_ceiling("rated", group_by="truth").filter(truth=truth)["ceiling"].item()
    assert found["ears"]["ceiling"] == pytest.approx(ceiling, abs=0.01)


def test_shifted_scaled_and_turned_scores_share_a_rank(rated, sqlite_only, tmp_path):
    add_system(rated, tmp_path, "huge", PAIRS, lambda *pair: 1e6 + 37 * hearing.cosine("heard", *pair))
    add_system(
        rated,
        tmp_path,
        "turned",
        PAIRS,
        lambda *pair: 1e-6 * (1 - hearing.cosine("heard", *pair)),
        "distance",
    )
    ranks = {system: row["rank"] for system, row in board(rated).items()}
    assert ranks == {"ears": 1, "heard": 2, "huge": 2, "turned": 2, "unheard": 5}


def test_systems_are_ranked_on_the_same_pairs_and_one_with_few_stands_apart(rated, sqlite_only, tmp_path):
    add_system(rated, tmp_path, "most", DIFFERENT[10:], lambda *pair: -hearing.semitones(*pair))
    add_system(rated, tmp_path, "few", DIFFERENT[:40], hearing.likeness)
    add_system(rated, tmp_path, "flat", DIFFERENT, lambda *_: 1.0)
    found = board(rated)
    assert {system: (row["rank"], row["pairs"]) for system, row in found.items()} == {
        **{system: (rank, 266) for rank, system in enumerate(["ears", "most", "heard", "unheard"], 1)},
        "few": (None, 40),
        "flat": (None, 266),
    }
    r = np.corrcoef(
        heard(DIFFERENT[10:]).mean(0), [hearing.cosine("heard", *pair) for pair in DIFFERENT[10:]]
    )
    assert found["heard"]["pearson_r"] == pytest.approx(r[0, 1], abs=1e-6)
    assert found["few"]["pearson_r"] > 0.8 and found["few"]["behind"] is None


@pytest.mark.lengthy
def test_a_subset_or_an_exclusion_leaves_the_same_answers_out(rated):
    subset = board(rated, subset=f"listener!={LISTENERS[0]}")["heard"]
    grouped = connect(rated.folder).view(
        "system_leaderboard", truth="different", system="heard", group_by="listener"
    )
    cosines = [hearing.cosine("heard", *pair) for pair in DIFFERENT]
    alone = np.corrcoef(heard(DIFFERENT), cosines)[-1, :-1]
    assert grouped.sort("listener")["pearson_r"].to_list() == pytest.approx(alone, abs=1e-6)
    rated("exclude", *STUDY, LISTENERS[0], "--reason", "asleep")
    excluded = board(rated)["heard"]
    assert excluded["excluded_responses"] == len(PAIRS)
    for name in ("responses", "pearson_r", "pearson_low", "ceiling"):
        assert excluded[name] == pytest.approx(subset[name])


def test_it_is_a_root_field(rated_template):
    found = rated_template.graphql(
        '{ systemLeaderboard(study: "rated", truth: "different") { nodes { system rank behindLow } } }'
    )["systemLeaderboard"]["nodes"]
    assert [row["system"] for row in found] == ["ears", "heard", "unheard"] and found[1]["behindLow"] > 0


def test_a_perfect_system_reaches_the_ceiling_where_most_pairs_have_one_listener(earwitness, tmp_path):
    random = np.random.default_rng(0)
    true, bias = random.normal(size=3000), random.normal(0, 0.7, 40)
    pair = np.concatenate([np.arange(3000), np.arange(900)])
    listener = (random.integers(40, size=3000)[pair] + (np.arange(len(pair)) >= 3000)) % 40
    rating = 50 + 5 * (true[pair] + bias[listener] + random.normal(size=len(pair)))
    rows = pl.DataFrame({"listener": listener, "rating": rating, "pair": pair, "score": true[pair]}).select(
        "listener",
        "rating",
        "score",
        stimulus_a=pl.format("a{}", "pair"),
        stimulus_b=pl.format("b{}", "pair"),
    )
    rows.drop("score").write_csv(tmp_path / "ratings.csv")
    rows.drop("listener", "rating").unique().write_csv(tmp_path / "scores.csv")
    earwitness("ingest", "responses", tmp_path / "ratings.csv", *STUDY, "--rating-scale", "0:100")
    earwitness("ingest", "scores", tmp_path / "scores.csv", *STUDY, "--system", "perfect")
    (row,) = earwitness.sql("FROM system_leaderboard")
    assert (row["truth"], row["rank"], row["pairs"]) == (None, 1, 3000)
    assert row["ceiling"] == pytest.approx(row["pearson_r"], abs=0.04)


def test_the_common_voice_audit_gives_the_independently_computed_correlation(earwitness, test_data):
    file, mapping = (
        test_data / "listeners/commonvoice_audit/audit_r2.csv",
        MAPPINGS / "commonvoice_audit.toml",
    )
    earwitness("ingest", "responses", file, *STUDY, "--mapping", mapping)
    earwitness("ingest", "scores", file, *STUDY, "--mapping", mapping, "--system", "asv")
    (row,) = earwitness.sql("FROM system_leaderboard")
    assert (row["pairs"], row["pearson_r"]) == pytest.approx((146, 0.4787), abs=5e-5)
    assert row["pearson_r"] < row["ceiling"] < 1
