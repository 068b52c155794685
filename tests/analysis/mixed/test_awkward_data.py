import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from r_answers import table
from scipy import special

from earwitness.analysis import mixed
from earwitness.analysis.mixed.variables import OBSERVATION
from earwitness.analysis.undefined import Undefined

TASKS, TWINS, VOICES = table("tasks_responses"), table("twins_responses"), table("voices")


def formula(outcome, factors, random, interactions=True):
    fixed = (" * " if interactions else " + ").join(f"factor({name})" for name in factors) or "1"
    return f"{outcome} ~ {fixed}" + "".join(f" + (1 | {name})" for name in random)


def linear(rows, factors, random=("listener",), outcome="adjusted", **options):
    return mixed.regress(rows, formula(outcome, factors, random, **options))


def logistic(rows, factors, random=("listener", "trial"), **options):
    return mixed.regress(rows, formula("correct", factors, random, **options), "logit")


def dense_covariance(rows, fit):
    shared = {name: rows[name].to_numpy()[:, None] == rows[name].to_numpy() for name in fit.units}
    return sum(fit.units[name].variance * same for name, same in shared.items())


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
    assert shifted.units["listener"].variance == approx(
        linear(TASKS, ["task"]).units["listener"].variance, rel=1e-6
    )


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
    assert fit.units["c"].modes == approx(fit.units["c"].variance * np.bincount(units["c"], scaled))

    fit = logistic(rows, [], list(units))
    level = {name: np.unique(unit, return_inverse=True)[1] for name, unit in units.items()}
    p = special.expit(fit.coefficients[0] + sum(fit.units[name].modes[level[name]] for name in units))
    deviance = -2 * np.log(np.where(y > 0, p, 1 - p)).sum()
    penalty = sum(fit.units[name].modes @ fit.units[name].modes / fit.units[name].variance for name in units)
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


def test_large_sparse_units_with_slopes_and_several_members_give_the_textbook_criterion():
    random = np.random.default_rng(3)
    trial, x = random.integers(400, size=1100), random.normal(size=1100)
    voices = random.integers(170, size=(400, 2))[trial]
    shares = np.eye(170)[voices].mean(1)
    y = sum(random.normal(size=400)[trial] * z + shares @ random.normal(size=170) * z for z in (1, x))
    y += random.normal(size=1100)
    rows = pl.DataFrame({"y": y, "x": x, "trial": trial, "speaker": voices.tolist()})
    design = np.column_stack([np.ones(1100), x])
    shared = {"trial": trial[:, None] == trial, "speaker": shares @ shares.T}

    def criterion(covariances, residual):
        total = sum(design @ covariances[name] @ design.T * shared[name] for name in shared)
        total += residual * np.eye(1100)
        weights = np.linalg.solve(total, np.column_stack([design, y]))
        squares = np.column_stack([design, y]).T @ weights
        volumes = np.linalg.slogdet(total)[1] + np.linalg.slogdet(squares[:2, :2])[1]
        return volumes + 1 / np.linalg.inv(squares)[2, 2] + 1098 * np.log(2 * np.pi)

    fit = mixed.regress(rows, "y ~ x + (x | trial) + (x | speaker)")
    best = {name: unit.covariance for name, unit in fit.units.items()}
    assert fit.criterion == approx(criterion(best, fit.residual_variance), abs=1e-6)
    for name in best:
        for factor in (0.99, 1.01):
            assert criterion(best | {name: best[name] * factor}, fit.residual_variance) > fit.criterion


def test_a_response_in_two_groups_counts_half_in_each():
    """Were it two responses, they would say that the groups do not differ."""
    rows = VOICES.with_row_index(OBSERVATION).with_columns(share=(pl.col("a") % 2 + pl.col("b") % 2) / 2)
    both = pl.concat(rows.with_columns(sex=(pl.col(side) % 2).cast(str)) for side in "ab").unique()
    halves, shares = (
        mixed.regress(frame, f"rating ~ {term} + (1 | listener) + (1 | trial)")
        for frame, term in [(both, "sex"), (rows, "share")]
    )
    assert halves.criterion == approx(shares.criterion)
    assert halves.coefficients[1] == approx(shares.coefficients[1])


@pytest.mark.parametrize(
    ("family", "outcome"), [("gaussian", "rating"), ("probit", "said"), ("ordinal", "rating")]
)
@settings(derandomize=True, deadline=None, max_examples=4)
@given(shift=st.floats(-1e4, 1e4), stretch=st.floats(0.01, 1e4))
def test_no_test_changes_when_a_covariate_is_shifted_or_scaled(family, outcome, shift, stretch):
    text = f"{outcome} ~ truth * score + (1 + score | listener)"
    moved = VOICES.with_columns(pl.col("score") * stretch + shift)
    before, after = (mixed.type_two_tests(mixed.regress(rows, text, family)) for rows in (VOICES, moved))
    assert after["p"].to_list() == approx(before["p"].to_list(), rel=1e-2, abs=1e-6)


def test_a_covariate_that_separates_the_answers_is_named_as_such():
    with pytest.raises(Undefined, match="Separation: the predictors fix"):
        mixed.regress(VOICES, "said ~ rating + (1 | listener)", "probit")


def test_a_search_that_does_not_converge_gives_no_numbers(monkeypatch):
    monkeypatch.setattr("earwitness.analysis.mixed.search._MOST_STEPS", 1)
    with pytest.raises(Undefined, match="did not converge"):
        mixed.regress(VOICES, "rating ~ truth + (truth | listener)")


@pytest.mark.parametrize(
    ("text", "family", "reason"),
    [
        ("rating ~ log(score)", "gaussian", r"log\(score\) is no finite number in \d+ responses.*score>0"),
        ("rating ~ effect(noise)", "gaussian", "needs two levels, and noise has 3"),
        ("rating ~ 1 + (trial | listener)", "gaussian", "60 random effects, and the limit is 12"),
        ("rating ~ trial * listener + (noise * truth * score | a / b)", "gaussian", "are too many"),
        ("time ~ 1", "ordinal", "limit for an ordinal model is 20"),
    ],
)
def test_a_formula_that_does_not_suit_the_data_says_why(text, family, reason):
    with pytest.raises(Undefined, match=reason):
        mixed.regress(VOICES, text, family)


@pytest.mark.lengthy
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", ["gaussian", "logit", "probit", "ordinal"])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(*(st.integers(0, most) for most in (3, 5, 2, 2))), min_size=1, max_size=40),
    st.sampled_from(
        ["(1 | l) + (1 | t)", "(g | l) + (1 | both)", "(x || l) + (0 + x | t)", "x", "g:x + (1 | t:g)"]
    ),
)
def test_tiny_studies_give_finite_answers_or_a_reason(family, cells, terms):
    rows = pl.DataFrame(cells, ["l", "t", "x", "y"], orient="row").with_columns(
        g=(pl.col("t") % 2).cast(str),
        both=pl.concat_list("t", "x"),
        y=pl.col("y") if family in ("gaussian", "ordinal") else pl.col("y") > 0,
    )
    try:
        fit = mixed.regress(rows, f"y ~ g + {terms}", family)
        tables = [mixed.type_two_tests(fit), mixed.coefficient_table(fit), mixed.tukey_contrasts(fit, ["g"])]
    except Undefined:
        return
    for found in tables:
        assert found.filter(pl.col("reason").is_null())["p"].is_between(0, 1).fill_null(False).all()
