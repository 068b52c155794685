"""Each formula of r_reference/regression.R, fitted here to the same table."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from r_answers import answers, column, table
from scipy import stats

from earwitness.analysis import mixed
from earwitness.analysis.mixed.formula import parse

PUBLIC = {"nzilbb": "nzilbb_pairwise/pairwise_ratings.csv", "voice_parade": "voice_parade/VoiceLineUp.csv"}


def rows_of(name, request):
    if name == "voices":
        return table(name).with_columns(speaker=pl.concat_list("a", "b"))
    if name == "twins_responses":
        return table(name)
    folder = request.getfixturevalue("test_data") / "listeners"
    if name in PUBLIC:
        return pl.read_csv(folder / PUBLIC[name], null_values="NA")
    names = ["a", "b", "same", "listener", "rating"]
    rows = pl.read_csv(folder / "voxsim" / "voxsim_train_list_raw.txt", has_header=False, new_columns=names)
    pair = pl.min_horizontal("a", "b") + " " + pl.max_horizontal("a", "b")
    rows = rows.with_columns(t=pl.col("same") - 0.5, pair=pair, said=pl.col("rating") > 3)
    first = rows["pair"].unique(maintain_order=True).head(1000).to_list()
    return rows if name == "voxsim" else rows.filter(pl.col("pair").is_in(first))


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "r", answers("regression"), ids=lambda r: f"{r['table']} {r['family']} {r['formula']}"
)
def test_a_formula_gives_what_r_gives(r, request):
    formula = parse(r["formula"])
    rows = rows_of(r["table"], request).drop_nulls([v.name for v in (formula.outcome, *formula.predictors)])
    fit = mixed.regress(rows, r["formula"], r["family"])
    ours, theirs = mixed.coefficient_table(fit), pl.DataFrame(r["coefficients"])
    if r.get("unconverged"):
        # glmer stops short of this singular optimum, and says so.
        assert fit.singular and r["criterion"] - 0.01 < fit.criterion < r["criterion"]
        assert ((ours["estimate"] - theirs["estimate"]) / theirs["se"]).abs().max() < 0.01
        return
    assert ours["term"].str.replace_all("=", "").replace("intercept", "(Intercept)").equals(theirs["term"])
    assert fit.criterion == approx(r["criterion"], abs=1e-3)
    assert ((ours["estimate"] - theirs["estimate"]) / theirs["se"]).abs().max() < 1e-3
    assert ours["se"].to_list() == approx(theirs["se"].to_list(), rel=1e-3)
    assert fit.singular == r.get("singular", fit.singular)
    variances, covariances = [], []
    for unit in fit.units.values():
        variances += unit.covariance.diagonal().tolist()
        covariances += unit.covariance[np.tril(unit.estimated, -1) > 0].tolist()
    assert sorted(variances) == approx(r.get("variances", []), rel=1e-3, abs=1e-5)
    assert sorted(covariances) == approx(r.get("covariances", []), rel=1e-3, abs=1e-5)
    if "df" in theirs.columns:
        assert ours["df"].to_list() == approx(theirs["df"].to_list(), rel=1e-3)
        assert ours["p"].to_list() == approx(theirs["p"].to_list(), abs=1e-4)
    if "means" in r:
        means = mixed.marginal_means(fit, [r["of"]])
        assert means["estimate"].to_list() == approx(column(r["means"], "emmean"), abs=1e-3)
        assert means["se"].to_list() == approx(column(r["means"], "SE"), rel=1e-3)
    if "tests" in r:
        tests = mixed.type_two_tests(fit)
        assert tests["chi_square"].to_list() == approx(column(r["tests"], "Chisq"), rel=1e-4)
        # lmerTest and car agree on what the last term's hypothesis is.
        last, theirs = tests.row(-1, named=True), r["tests"][-1]
        assert (last["f"], last["df"]) == approx((theirs["F value"], theirs["NumDF"]), rel=1e-4)
        if last["df"] == 1:
            assert last["denominator_df"] == approx(theirs["DenDF"], rel=1e-4)


def balanced(random, levels):
    unit, level, _ = np.indices((9, levels, 4)).reshape(3, -1)
    y = (
        random.normal(size=9)[unit]
        + random.normal(size=(9, levels))[unit, level]
        + random.normal(0, 0.3, len(unit))
    )
    rows = pl.DataFrame({"unit": unit, "level": level.astype(str), "y": y})
    return rows, y.reshape(9, levels, 4).mean(2)


def test_a_balanced_test_of_three_levels_is_the_repeated_measures_f():
    rows, means = balanced(np.random.default_rng(0), 3)
    left = means - means.mean(0) - means.mean(1, keepdims=True) + means.mean()
    f = 9 * means.mean(0).var(ddof=1) / ((left**2).sum() / 16)
    found = mixed.type_two_tests(mixed.regress(rows, "y ~ level + (1 | unit/level)"))
    assert found.select("f", "denominator_df", "p").row(0) == approx((f, 16, stats.f.sf(f, 2, 16)), rel=1e-4)


def test_a_balanced_test_with_slopes_is_the_paired_t_test():
    rows, means = balanced(np.random.default_rng(1), 2)
    found = mixed.type_two_tests(mixed.regress(rows, "y ~ level + (1 + level | unit)"))
    assert found.select("denominator_df", "p").row(0) == approx(
        (8, stats.ttest_rel(*means.T).pvalue), rel=1e-4
    )


@pytest.mark.parametrize("family", ["logit", "probit"])
def test_with_many_answers_from_few_units_the_test_is_the_t_test_of_their_rates(family):
    """Wald's z on the same fit has too small a standard error, and infinite degrees of freedom."""
    link = {"logit": stats.logistic, "probit": stats.norm}[family]
    effects = np.random.default_rng(2).normal(0, 0.7, 10) + 0.6 * (np.arange(10) % 2)
    right = np.round(2000 * link.cdf(effects))
    unit, place = np.indices((10, 2000)).reshape(2, -1)
    rows = pl.DataFrame({"unit": unit, "group": (unit % 2).astype(str), "y": place < right[unit]})
    exact = stats.ttest_ind(*link.ppf(right / 2000).reshape(5, 2).T[::-1])
    fit = mixed.regress(rows, "y ~ group + (1 | unit)", family)
    found = mixed.coefficient_table(fit).row(1, named=True)
    assert (found["statistic"], found["df"]) == approx((exact.statistic, 8), rel=0.01)
    assert mixed.type_two_tests(fit)["p"].item() == approx(found["p"])
    z = mixed.coefficient_table(fit, asymptotic=True).row(1, named=True)
    assert (z["statistic"], z["df"]) == (approx(exact.statistic * (10 / 8) ** 0.5, rel=0.01), None)
