"""A quick, seeded part of `benchmarks/coverage.py`, with limits as loose as so few studies need."""

import runpy
from pathlib import Path

import polars as pl
import pytest

pytestmark = pytest.mark.slow

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
STUDIES = 50


@pytest.mark.parametrize("design", ["same/different", "lineup", "lineup, few foils", "sort", "pairs of 10"])
def test_default_intervals_cover_the_truth_and_default_tests_keep_their_level(monkeypatch, design):
    monkeypatch.syspath_prepend(BENCHMARKS)
    found = runpy.run_path(str(BENCHMARKS / "coverage.py"))["measure"](design, STUDIES, seed=0)
    assert found["answers"].to_list() == [STUDIES] * found.height
    is_test = pl.col("statistic").str.starts_with("test of")
    covered, significant = found.remove(is_test)["share"], found.filter(is_test)["share"]
    assert covered.min() >= 0.82 and 0.9 <= covered.mean() < 1
    assert significant.max() <= 0.16
