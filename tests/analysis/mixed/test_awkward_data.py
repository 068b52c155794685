import numpy as np
import polars as pl
import pytest
from pytest import approx
from r_answers import table
from scipy import special

from earwitness.analysis import mixed
from earwitness.analysis.undefined import Undefined

TASKS, TWINS = table("tasks_responses"), table("twins_responses")


def linear(rows, factors, random=("listener",), outcome="adjusted", **options):
    return mixed.fit_linear(rows, outcome, mixed.fixed_effects(rows, factors, **options), random)


def logistic(rows, factors, random=("listener", "trial"), **options):
    return mixed.fit_logistic(rows, "correct", mixed.fixed_effects(rows, factors, **options), random)


def dense_covariance(rows, fit):
    shared = {name: rows[name].to_numpy()[:, None] == rows[name].to_numpy() for name in fit.variances}
    return sum(fit.variances[name] * same for name, same in shared.items())


@pytest.mark.parametrize(("task", "response"), [("cluster", "sens"), ("samediff", "spec")])
def test_an_empty_cell_is_named_and_nulls_only_what_depends_on_it(task, response):
    rows = TASKS.remove(task=task, response=response)
    fit = linear(rows, ["task", "response"])
    assert fit.design.empty_cells() == [f"task={task}, response={response}"]
    assert mixed.type_two_tests(fit)["df"].to_list() == [2, 1, 1]
    means = mixed.marginal_means(fit, ["task"])
    assert means.filter(pl.col("estimate").is_null())["levels"].to_list() == [[task]]
    assert means["reason"].null_count() == 2
    # The same model, with a level for each cell that exists.
    cells = linear(rows.with_columns(cell=pl.col("response") + pl.col("task")), ["cell"])
    ours = mixed.tukey_contrasts(fit, ["task", "response"]).drop_nulls("p")
    assert ours["p"].to_list() == approx(mixed.tukey_contrasts(cells, ["cell"])["p"].to_list(), abs=1e-6)
    within = mixed.tukey_contrasts(fit, ["task"], ["response"])
    assert within["within"].to_list() == [["sens"]] * 3 + [["spec"]] * 3
    assert within["p"].null_count() == 2


def test_a_term_that_repeats_another_has_a_reason():
    tests = mixed.type_two_tests(
        linear(TASKS.with_columns(copy="task"), ["task", "copy", "response"], interactions=False)
    )
    assert tests["reason"].is_not_null().to_list() == [True, True, False]


def test_a_factor_with_one_level_is_left_out():
    fit = linear(TASKS.filter(task="lineup"), ["task", "response"])
    assert mixed.type_two_tests(fit)["term"].to_list() == ["response"]


def test_a_large_mean_loses_no_digits():
    shifted = linear(TASKS.with_columns(pl.col("adjusted") + 1e7), ["task"])
    assert shifted.variances == approx(linear(TASKS, ["task"]).variances, rel=1e-6)


def test_three_sparse_factors_give_the_textbook_answers():
    random = np.random.default_rng(1)
    units = {name: random.integers(size, size=700) for name, size in [("a", 150), ("b", 140), ("c", 6)]}
    y = sum(random.normal(size=150)[unit] for unit in units.values()) + random.normal(size=700)
    rows = pl.DataFrame({**units, "y": y, "correct": y > 0})
    fit = linear(rows, [], list(units), "y")
    covariance = dense_covariance(rows, fit) + fit.residual_variance * np.eye(700)
    weights = np.linalg.solve(covariance, np.ones(700))
    residual = y - weights @ y / weights.sum()
    scaled = np.linalg.solve(covariance, residual)
    criterion = np.linalg.slogdet(covariance)[1] + np.log(weights.sum()) + residual @ scaled
    assert fit.criterion == approx(criterion + 699 * np.log(2 * np.pi))
    assert fit.modes["c"] == approx(fit.variances["c"] * np.bincount(units["c"], scaled))

    fit = logistic(rows, [], list(units))
    level = {name: np.unique(unit, return_inverse=True)[1] for name, unit in units.items()}
    p = special.expit(fit.coefficients[0] + sum(fit.modes[name][level[name]] for name in units))
    deviance = -2 * np.log(np.where(y > 0, p, 1 - p)).sum()
    penalty = sum(fit.modes[name] @ fit.modes[name] / fit.variances[name] for name in units)
    volume = np.linalg.slogdet(np.eye(700) + dense_covariance(rows, fit) * p * (1 - p))[1]
    assert fit.criterion == approx(deviance + penalty + volume)


def test_separation_names_the_cell():
    rows = TWINS.with_columns(correct=pl.when(type="SS").then(1).otherwise("correct"))
    with pytest.raises(Undefined, match=r"Separation.*type=SS, so"):
        logistic(rows, ["type"])


def test_a_perfect_cell_is_no_separation_without_its_interaction():
    rows = TWINS.with_columns(correct=pl.when(type="SS", masked=1).then(1).otherwise("correct"))
    assert np.isfinite(logistic(rows, ["type", "masked"], interactions=False).coefficients).all()
    with pytest.raises(Undefined, match="type=SS, masked=1"):
        logistic(rows, ["type", "masked"])


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (TASKS.clear(), "no responses"),
        (TASKS.filter(listener="L00"), "at least two"),
        (TASKS.unique("listener"), "one response"),
        (TASKS.with_columns(adjusted=1.0), "does not vary"),
        (TASKS.with_columns(task=pl.int_range(pl.len())), "limit is 2,500"),
    ],
)
def test_a_model_that_cannot_be_fitted_says_why(rows, reason):
    with pytest.raises(Undefined, match=reason):
        linear(rows, ["task"])
