import polars as pl
import pytest
from pytest import approx
from r_answers import answers, column, table

from earwitness.analysis import mixed

LMER, GLMER = answers("lmer"), answers("glmer")["tight"]


@pytest.fixture(scope="module")
def three_tasks():
    return mixed.regress(table("tasks_responses"), "adjusted ~ task * speaker * response + (1 | listener)")


def check_fit(fit, expected, estimates, errors, variances):
    coefficients, tests = mixed.coefficient_table(fit), mixed.type_two_tests(fit, asymptotic=True)
    names = coefficients["term"].str.replace_all("=", "").replace("intercept", "(Intercept)")
    assert names.to_list() == column(expected["coef"], "term")
    assert coefficients["estimate"].to_list() == approx(column(expected["coef"], "Estimate"), abs=estimates)
    assert coefficients["se"].to_list() == approx(column(expected["coef"], "Std. Error"), rel=errors)
    assert fit.criterion == approx(expected["criterion"], abs=1e-4)
    assert fit.singular == expected["singular"]
    ours = {name: unit.variance for name, unit in fit.units.items()}
    ours |= {"Residual": fit.residual_variance} if fit.residual_variance else {}
    assert ours == approx({row["grp"]: row["vcov"] for row in expected["variance"]}, rel=variances)
    assert tests.select("term", "df").rows() == [(row["term"], row["Df"]) for row in expected["anova_type2"]]
    assert tests["chi_square"].to_list() == approx(column(expected["anova_type2"], "Chisq"), rel=errors)
    assert tests["p"].to_list() == approx(column(expected["anova_type2"], "Pr(>Chisq)"), abs=estimates)


def test_the_three_task_model_is_lmers(three_tasks):
    check_fit(three_tasks, LMER, 1e-6, 1e-5, 1e-4)


def test_the_crossed_linear_model_is_lmers():
    rows = table("tasks_responses")
    fit = mixed.regress(rows, "adjusted ~ task * response + (1 | listener) + (1 | trial)")
    check_fit(fit, LMER["crossed"], 1e-6, 1e-5, 1e-4)


def check_errors(ours, expected):
    assert ours["se"].to_list() == approx(column(expected, "SE"), rel=1e-5)
    assert ours["df"].to_list() == [df and approx(df, rel=1e-4) for df in column(expected, "df")]


@pytest.mark.parametrize("how", ["asymptotic", "satterthwaite"])
@pytest.mark.parametrize("factors", [["task"], ["response"], ["task", "response"]])
def test_marginal_means_are_those_of_emmeans(three_tasks, how, factors):
    expected = LMER[how]["_".join(factors) + "_means"]
    ours = mixed.marginal_means(three_tasks, factors, asymptotic=how == "asymptotic")
    assert ours["levels"].to_list() == [[row[factor] for factor in factors] for row in expected]
    assert ours["estimate"].to_list() == approx(column(expected, "emmean"), abs=1e-6)
    low, high = ("asymp.LCL", "asymp.UCL") if how == "asymptotic" else ("lower.CL", "upper.CL")
    assert ours["low"].to_list() == approx(column(expected, low), abs=1e-6)
    assert ours["high"].to_list() == approx(column(expected, high), abs=1e-6)
    check_errors(ours, expected)


@pytest.mark.parametrize("how", ["asymptotic", "satterthwaite"])
@pytest.mark.parametrize(
    ("name", "factors", "within"),
    [
        ("task_pairs", ["task"], []),
        ("response_pairs", ["response"], []),
        ("task_response_pairs", ["task", "response"], []),
        ("response_within_task_speaker", ["response"], ["task", "speaker"]),
        ("task_within_response_speaker", ["task"], ["response", "speaker"]),
    ],
)
def test_tukey_contrasts_are_those_of_emmeans(three_tasks, how, name, factors, within):
    expected = LMER[how][name]
    ours = mixed.tukey_contrasts(three_tasks, factors, within, asymptotic=how == "asymptotic")
    labels = ours["first"].list.join(" ") + " - " + ours["second"].list.join(" ")
    assert labels.to_list() == column(expected, "contrast")
    assert ours["within"].to_list() == [[row[factor] for factor in within] for row in expected]
    assert ours["estimate"].to_list() == approx(column(expected, "estimate"), abs=1e-6)
    assert ours["p"].to_list() == approx(column(expected, "p.value"), abs=1e-6)
    check_errors(ours, expected)


def test_the_crossed_logistic_model_is_glmers():
    rows = table("twins_responses")
    fit = mixed.regress(rows, "correct ~ type + (1 | listener) + (1 | trial)", "logit")
    check_fit(fit, GLMER, 1e-4, 1e-3, 1e-3)
    pairs = mixed.tukey_contrasts(fit, ["type"], asymptotic=True)
    assert pairs["estimate"].to_list() == approx(column(GLMER["pairs"], "estimate"), abs=1e-4)
    assert pairs["se"].to_list() == approx(column(GLMER["pairs"], "SE"), rel=1e-3)
    assert pairs["p"].to_list() == approx(column(GLMER["pairs"], "p.value"), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "family", "outcome", "tolerance"),
    [("lmer", "gaussian", "y", 1e-4), ("glmer", "logit", "c", 2e-3)],
)
def test_forty_small_unbalanced_studies_agree_with_lme4(model, family, outcome, tolerance):
    studies, expected = table("stress"), answers("stress")
    assert len(expected) == 40
    for k, r in enumerate(expected):
        rows = studies.filter(pl.col("k") == k)
        fit = mixed.regress(rows, f"{outcome} ~ factor(x) + (1 | l) + (1 | t)", family)
        assert fit.criterion == approx(r[f"{model}_criterion"], abs=1e-4), k
        assert fit.coefficients[1] == approx(r[f"{model}_slope"], abs=tolerance), k
        assert fit.covariance[1, 1] ** 0.5 == approx(r[f"{model}_se"], abs=tolerance), k
        assert fit.singular == r[f"{model}_singular"], k
