"""A default model gives no answer for a factor whose levels each have one set of foils."""

import polars as pl
import pytest

from earwitness.analysis.mixed.confounding import is_confounded_with_foils
from earwitness.api import connect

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


def test_the_demos_lineups_have_a_model_of_truth_but_none_of_sex(demo_store):
    db = connect(demo_store.folder)
    sex, truth = (db.linear_model("demo", task="lineup", factors=f).tests() for f in ("speaker.sex", "truth"))
    assert sex["p"].item() is None and "much the same foils" in sex["reason"].item()
    assert 0 < truth["p"].item() < 1
