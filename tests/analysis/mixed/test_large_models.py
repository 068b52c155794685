"""The paths that large models take: sparse links between units, and cluster-robust standard errors."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import special

from earwitness.analysis import mixed
from earwitness.analysis.group_means import GroupMeans
from earwitness.analysis.mixed.formula import parse
from earwitness.analysis.mixed.posterior import Posterior, Prior
from earwitness.analysis.mixed.random_effects import RandomEffects
from earwitness.analysis.mixed.units import units_of


def test_sparse_links_give_the_variances_of_the_whole_inverse():
    random = np.random.default_rng(0)
    rows = pl.DataFrame({"a": random.integers(400, size=1200), "b": random.integers(200, size=1200)})
    rows = rows.with_columns(x=random.normal(size=1200))
    effects = RandomEffects(units_of(rows, rows, parse("y ~ (1 + x | a) + (1 | b)").random), 1200)
    assert effects.link_runs
    z, variances = effects.matrix.toarray(), np.array([0.5, 2, 1])
    prior = np.repeat(variances, [effects.lead.levels, effects.lead.levels, effects.rest])
    expected = (z @ np.linalg.inv(z.T @ z + np.diag(1 / prior)) * z).sum(1)
    assert Posterior(effects.cross_products(), Prior(np.eye(3), variances)).row_variances() == approx(
        expected
    )


@pytest.mark.parametrize("family", ["gaussian", "logit"])
def test_without_random_effects_a_clustered_model_is_the_default_comparison(family):
    random, (listener, speaker, item) = np.random.default_rng(0), np.indices((12, 14, 4)).reshape(3, -1)
    ease = random.normal(size=14)[speaker] + random.normal(size=12)[listener] / 2
    rows = pl.DataFrame(
        {"listener": listener, "item": 4 * speaker + item, "speakers": speaker[:, None].tolist()}
    )
    rows = rows.with_columns(
        group=np.array(["f", "m"])[speaker % 2], value=1.0 * (ease + random.normal(size=len(ease)) > 0)
    )
    fit = mixed.regress(rows, "value ~ group", family, shared=rows)
    found, expected = (
        mixed.coefficient_table(fit).row(1, named=True),
        GroupMeans(rows).pairs().row(0, named=True),
    )
    assert found["df"] == expected["df"]
    if family == "gaussian":
        assert (found["se"], found["p"]) == approx((expected["se"], expected["p"]))
    else:
        rates = rows.group_by("group").agg(pl.mean("value")).sort("group")["value"].to_numpy()
        assert found["estimate"] == approx(np.diff(special.logit(rates)).item())
        assert found["statistic"] == approx(-expected["statistic"], rel=0.05)
