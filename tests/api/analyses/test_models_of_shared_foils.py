"""A default model has cluster-robust errors for a factor whose levels each have one set of foils."""

import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from earwitness.analysis.mixed.confounding import is_confounded_with_foils
from earwitness.api import connect

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
TARGETS = range(12)


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        pytest.param([target % 2 for target in TARGETS], True, id="one for each level"),
        pytest.param([0 for _ in TARGETS], False, id="one for both levels"),
        pytest.param([target % 6 for target in TARGETS], False, id="three for each level"),
        pytest.param(TARGETS, False, id="one for each target"),
    ],
)
def test_a_factor_is_confounded_only_where_each_level_has_its_own_set_of_foils(sets, expected):
    speakers = [[target, *range(100 + 5 * each, 105 + 5 * each)] for target, each in enumerate(sets)]
    assert is_confounded_with_foils(pl.Series(TARGETS) % 2, pl.Series(speakers)) is expected


def test_the_demos_lineups_say_as_little_of_sex_in_a_model_as_in_a_comparison(demo_store):
    db = connect(demo_store.folder)
    sex, truth = (
        db.linear_model("demo", outcome="accuracy", task="lineup", factors=f)
        for f in ("speaker.sex", "truth")
    )
    assert "much the same foils" in sex.fit()["warning"].item()
    assert "foils" not in (truth.fit()["warning"].item() or "")
    compared = db.compare_groups("demo", task="lineup", by="speaker.sex").pairs()
    assert sex.contrasts("speaker.sex")["se"].item() >= 0.8 * compared["se"].item()


def test_a_model_of_sorts_has_the_mean_of_all_their_pairs_though_only_some_are_a_targets(demo_store):
    db = connect(demo_store.folder)
    model = db.linear_model("demo", outcome="accuracy", task="sort", factors=[])
    assert "target" not in model.fit()["formula"].item()
    mean = db.task_performance("demo", task="sort")["accuracy"].item()
    assert model.coefficients()["estimate"].item() == pytest.approx(mean, abs=0.03)


@pytest.mark.slow
def test_ten_targets_never_give_a_test_of_their_sex_over_ten_degrees_of_freedom(monkeypatch, tmp_path):
    """In about a third of these studies, the targets' variance is fitted as 0."""
    monkeypatch.syspath_prepend(BENCHMARKS)
    coverage = runpy.run_path(str(BENCHMARKS / "coverage.py"))
    db = coverage["load"](coverage["simulate"]("lineup", 12, np.random.default_rng(0)), tmp_path)
    model = db.logistic_model("s", factors="speaker.sex", group_by="sitting")
    assert (model.variances().filter(unit="target")["variance"] == 0).any()
    assert model.tests()["denominator_df"].is_between(1, 10).sum() == 12
