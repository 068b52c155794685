"""Seeded simulations of Gerlach's design, in which pairs differ in difficulty and the truth is known."""

import numpy as np
import polars as pl
import pytest
import simulated_twins
from commands import Commands
from paper_fixtures import ingest, word
from scipy import special

from earwitness.api import connect

pytestmark = pytest.mark.slow

STUDIES, ACCURACY = 200, 0.75


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """Each simulated study is a sitting. No condition is harder than another."""
    rows = pl.concat(simulated_twins.study(seed).with_columns(sitting=seed) for seed in range(STUDIES))
    earwitness = Commands(tmp_path_factory.mktemp("simulated") / "store")
    answer = word(pl.col("truth") == pl.col("correct"))
    columns = rows.select(
        "listener", "trial", "item", "condition", "sitting", truth=word("truth"), response=answer
    )
    ingest(earwitness, "responses", columns, "s")
    return connect(earwitness.folder)


def covered(rows, name, true):
    assert rows.height >= STUDIES
    share = (
        ((rows[f"{name}_low"] <= float(true)) & (rows[f"{name}_high"] >= float(true))).fill_null(False).mean()
    )
    print(f"{name}: covered {share:.1%}")
    return share


def test_the_default_intervals_cover_at_least_90_percent(simulated):
    rows = simulated.task_performance_intervals(group_by="sitting")
    truths = {"sensitivity": ACCURACY, "specificity": ACCURACY, "accuracy": ACCURACY}
    for name, true in (truths | {"d_prime": 2 * special.ndtri(ACCURACY), "criterion": 0}).items():
        assert 0.90 <= covered(rows, name, true) < 0.995
    assert (
        covered(simulated.confidence_by_condition_intervals(group_by="sitting"), "accuracy", ACCURACY) >= 0.90
    )


def test_the_default_test_gives_at_most_8_percent_false_positives_unlike_the_papers(simulated):
    default, paper = (
        simulated.compare_groups("s", method=how, group_by="sitting") for how in ("cluster_robust", "welch")
    )
    any_pair = default.pairs().group_by("sitting").agg(pl.min("p"))
    rates = [(rows["p"] < 0.05).sum() / STUDIES for rows in (default.test(), any_pair, paper.test())]
    print("false positives of the default test, of its pairs, and of Welch's:", rates)
    assert default.test()["p"].count() == STUDIES
    assert max(rates[:2]) <= 0.08 < 0.19 < rates[2]


def test_the_default_logistic_model_gives_fewer_false_positives_than_one_without_items(simulated):
    models = [
        simulated.logistic_model("s", random=units, group_by="sitting")
        for units in (None, ["listener", "trial"])
    ]
    default, without = ((model.tests()["p"] < 0.05).sum() / STUDIES for model in models)
    print("false positives of the default logistic model, and of one without items:", default, without)
    assert default <= 0.12 < without


def test_the_intervals_of_correlations_cover_at_least_90_percent(earwitness):
    """Six trials share each item's difficulty, and listeners differ in how far they follow the score."""
    random, responses, scores = np.random.default_rng(0), [], []
    listener, trial = np.indices((20, 120)).reshape(2, -1)
    for study in range(STUDIES):
        score, other = (
            random.normal(size=20).repeat(6) * 0.8 + random.normal(size=120) * 0.6 for _ in range(2)
        )
        heard = (
            random.normal(0.5, 0.5, 20)[listener] * score[trial]
            + other[trial]
            + random.normal(size=len(trial))
        )
        pair = {"stimulus_a": [f"a{study}"] * 120, "stimulus_b": [f"b{n}" for n in range(120)]}
        scores.append(pl.DataFrame({**pair, "score": score}))
        responses.append(
            pl.DataFrame(pair)[trial].with_columns(
                listener=listener, item=trial // 6, sitting=study, rating=heard
            )
        )
    ingest(earwitness, "responses", pl.concat(responses), "c", "--rating-scale=-20:20")
    ingest(earwitness, "scores", pl.concat(scores), "c", "--system", "y")
    rows = connect(earwitness.folder).human_machine_correlation_intervals(
        measure="rating", group_by="sitting"
    )
    true = 0.5 / (0.5**2 + 1 + 1 / 20) ** 0.5
    assert covered(rows, "pearson", true) >= 0.90
    assert covered(rows, "spearman", 6 / np.pi * np.arcsin(true / 2)) >= 0.90
