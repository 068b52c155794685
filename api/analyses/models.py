"""Mixed models of the responses, with their tests, marginal means and contrasts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.errors import UserError, examples
from .. import deadline
from ..questions import Texts, listed
from ..snapshot import Snapshot
from .groups import name_bounds
from .model_rows import RANDOM, RESPONSE_TYPE, Formula, model_parts, random_units
from .scope import MEASURE_NAMES, GroupBy, Part, Scope, Study, Subset, Table, Task, choose, interval

if TYPE_CHECKING:
    from ...analysis.mixed import MixedFit

_ESTIMATE = {
    "se": "float: Its standard error.",
    "df": "float: Satterthwaite's degrees of freedom. Null means infinite.",
}
_TEST = {"statistic": "float: t, or z where `df` is null.", "p": "float: The two-sided p."}

FIT = Table(
    "ModelFit",
    "How a mixed model was fitted.",
    formula="text: The model, in lme4's notation.",
    criterion="float: The REML criterion or, for a logistic model, the Laplace deviance.",
    singular="bool: Whether a variance is estimated as zero.",
    empty_cells="text: The combinations of levels without responses, separated by semicolons.",
    warning="text: Why the estimates need care.",
)
VARIANCES = Table(
    "ModelVariance",
    "The variance of a random intercept, or of the residual.",
    unit="text: What varies, or `residual`.",
    levels="int: How many of them there are.",
    variance="float: The estimate.",
)
COEFFICIENTS = Table(
    "ModelCoefficient",
    "A fixed effect. Levels are in alphabetical order, and the first is the reference.",
    term="text: Its name, such as `task=lineup:speaker=S01`.",
    **interval("estimate", "The coefficient. A logistic model's is in log odds."),
    **_ESTIMATE | _TEST,
)
TESTS = Table(
    "ModelTest",
    "A type II Wald test: a term after all that do not contain it.",
    term="text: A factor, or an interaction such as `task:speaker`.",
    chi_square="float: Wald's χ².",
    df="int: Its degrees of freedom.",
    p="float: The p-value.",
)
MEANS = Table(
    "MarginalMean",
    "An estimated marginal mean, with equal weight on the levels of the other factors.",
    level="text: The level of each factor asked for, separated by commas.",
    **interval("estimate", "The mean. A logistic model's is in log odds."),
    **_ESTIMATE,
    **interval("probability", "A logistic model's mean as a probability, for an average listener and trial."),
)
CONTRASTS = Table(
    "ModelContrast",
    "The difference of two marginal means. Its p and interval have Tukey's adjustment.",
    within="text: The level of each `within` factor, separated by commas.",
    first="text: The first mean's levels.",
    second="text: The second mean's levels.",
    **interval("estimate", "The first less the second."),
    **_ESTIMATE | _TEST,
)

Factors = Annotated[
    Texts,
    "The fixed factors: `response_type` (sensitivity or specificity) and any field of `groupBy`. "
    "Tasks are fitted apart unless `task` is one.",
]
Random = Annotated[
    Texts,
    f"The random intercepts, among {', '.join(f'`{name}`' for name in RANDOM)}. "
    "Default: listener and trial, and the item and its cells where items hold several trials.",
]
Interactions = Annotated[bool, "Whether to include all the factors' interactions."]
Of = Annotated[Texts, "The factors whose combinations of levels give the means."]
Asymptotic = Annotated[bool, "Use z in place of t with Satterthwaite's degrees of freedom."]


@dataclass(frozen=True)
class _Fitted(Part):
    """A part whose rows have given way to its fit, or to the reason that there is none."""

    fit: "MixedFit | str"
    warning: str | None


class MixedModel:
    """A mixed model. It is fitted once, when something is first asked of it."""

    def __init__(self, scope: Scope, formula: Formula) -> None:
        self.scope, self._formula = scope, formula
        scope.decisions(formula.fields)

    def _fit(self, part: Part) -> _Fitted:
        from ...analysis import mixed

        deadline.check()
        formula, warnings = self._formula, []
        rows, random = random_units(part.rows, formula)
        factors = rows.select(
            "value", **{name: f"factor_{index}" for index, name in enumerate(formula.factors)}
        )
        try:
            design = mixed.fixed_effects(factors, formula.factors, interactions=formula.interactions)
            fit = (mixed.fit_logistic if formula.logistic else mixed.fit_linear)(
                rows, "value", design, random
            )
        except Undefined as reason:
            return _Fitted(part.labels, pl.DataFrame(), str(reason), None)
        if twice := rows.height - rows.n_unique(["response_id", "comparison_id"]):
            warnings.append(
                f"{twice:,} decisions count for both of their speakers, as their trials name no target."
            )
        for name, variance in fit.variances.items():
            if formula.logistic and variance > 4 and rows.height < 5 * len(fit.modes[name]):
                warnings.append(
                    f"With under five responses for each {name}, Laplace's approximation is biased."
                )
        return _Fitted(part.labels, pl.DataFrame(), fit, " ".join(warnings) or None)

    def _table(
        self,
        table: Table,
        compute: Callable[["MixedFit", Any], Mapping[str, Any] | pl.DataFrame],
        *options: Any,
    ) -> pl.DataFrame:
        def fits() -> list[_Fitted]:
            return [self._fit(part) for part in model_parts(self.scope, self._formula)]

        def answer(part: Any) -> Mapping[str, Any] | pl.DataFrame:
            if isinstance(part.fit, str):
                raise Undefined(part.fit)
            return compute(part.fit, part)

        key = (self._formula, *options)
        return self.scope.tabulate(table, key, lambda: self.scope.cached((self._formula,), fits), answer)

    def _factors(self, *lists: Texts) -> list[list[str]]:
        chosen = [
            [choose("factor of this model called", name, self._formula.factors) for name in listed(names)]
            for names in lists
        ]
        named = [name for names in chosen for name in names]
        if len(set(named)) < len(named):
            raise UserError(f"Name each factor once, and not as {examples(named)}.")
        return chosen

    def fit(self) -> Annotated[pl.DataFrame, FIT]:
        """The formula, criterion, empty cells and warnings."""
        formula = self._formula

        def describe(fit: "MixedFit", part: _Fitted) -> dict[str, Any]:
            fixed = (" * " if formula.interactions else " + ").join(formula.factors) or "1"
            random = "".join(f" + (1 | {name})" for name in RANDOM if name in fit.variances)
            return {
                "formula": f"{formula.outcome} ~ {fixed}{random}",
                "criterion": fit.criterion,
                "singular": fit.singular,
                "empty_cells": "; ".join(fit.design.empty_cells()) or None,
                "warning": part.warning,
            }

        return self._table(FIT, describe)

    def variances(self) -> Annotated[pl.DataFrame, VARIANCES]:
        """The variance of each random intercept, and of a linear model's residual."""

        def describe(fit: "MixedFit", part: _Fitted) -> pl.DataFrame:
            rows = [
                (name, len(fit.modes[name]), fit.variances[name]) for name in RANDOM if name in fit.variances
            ]
            residual = (
                [("residual", part.labels["responses"], fit.residual_variance)]
                if fit.residual_variance
                else []
            )
            return pl.DataFrame([*rows, *residual], ["unit", "levels", "variance"], orient="row")

        return self._table(VARIANCES, describe)

    def coefficients(self, *, asymptotic: Asymptotic = False) -> Annotated[pl.DataFrame, COEFFICIENTS]:
        """The fixed effects."""
        from ...analysis.mixed import coefficient_table

        return self._table(
            COEFFICIENTS,
            lambda fit, _: name_bounds(coefficient_table(fit, asymptotic=asymptotic)),
            asymptotic,
        )

    def tests(self) -> Annotated[pl.DataFrame, TESTS]:
        """Type II Wald χ² tests of each factor and interaction."""
        from ...analysis.mixed import type_two_tests

        return self._table(TESTS, lambda fit, _: type_two_tests(fit))

    def means(self, of: Of, *, asymptotic: Asymptotic = False) -> Annotated[pl.DataFrame, MEANS]:
        """Estimated marginal means."""
        from ...analysis.mixed import marginal_means

        (factors,) = self._factors(of)

        def compute(fit: "MixedFit", _: _Fitted) -> pl.DataFrame:
            means = name_bounds(marginal_means(fit, factors, asymptotic=asymptotic))
            if self._formula.logistic:
                ends = ("", "_low", "_high")
                means = means.with_columns(
                    **{f"probability{end}": 1 / (1 + (-pl.col(f"estimate{end}")).exp()) for end in ends}
                )
            return means.with_columns(level=pl.col("levels").list.join(", "))

        return self._table(MEANS, compute, factors, asymptotic)

    def contrasts(
        self,
        of: Of,
        *,
        within: Annotated[Texts, "Compare separately at each combination of these factors' levels."] = None,
        asymptotic: Asymptotic = False,
    ) -> Annotated[pl.DataFrame, CONTRASTS]:
        """All pairs of marginal means, with Tukey's adjustment."""
        from ...analysis.mixed import tukey_contrasts

        factors, strata = self._factors(of, within)

        def compute(fit: "MixedFit", _: _Fitted) -> pl.DataFrame:
            pairs = name_bounds(tukey_contrasts(fit, factors, strata, asymptotic=asymptotic))
            return pairs.with_columns(pl.col("within", "first", "second").list.join(", ").replace("", None))

        return self._table(CONTRASTS, compute, factors, strata, asymptotic)


def _formula(outcome: str, factors: Texts, random: Texts, **options: bool) -> Formula:
    units = None if random is None else tuple(listed(random))
    return Formula(outcome, tuple(dict.fromkeys(listed(factors))), units, **options)


def linear_model(
    snapshot: Snapshot,
    study: Study,
    *,
    outcome: Annotated[
        str, f"`adjusted`, which is accuracy adjusted for chance, or one of {MEASURE_NAMES}."
    ] = "adjusted",
    factors: Factors = ("condition",),
    random: Random = None,
    interactions: Interactions = True,
    obrien_sorts: Annotated[bool, "Score a sort as O'Brien does, in place of pair by pair."] = False,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> MixedModel:
    """A linear model with crossed random intercepts, fitted by REML as lme4's `lmer` does."""
    formula = _formula(outcome, factors, random, interactions=interactions, obrien_sorts=obrien_sorts)
    return MixedModel(Scope(snapshot, study, task, subset, group_by), formula)


def logistic_model(
    snapshot: Snapshot,
    study: Study,
    *,
    outcome: Annotated[str, "`accuracy` or `same_rate`."] = "accuracy",
    factors: Factors = ("condition",),
    random: Random = None,
    interactions: Interactions = True,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> MixedModel:
    """A logistic model with crossed random intercepts, fitted by Laplace's method as lme4's `glmer` does."""
    formula = _formula(outcome, factors, random, interactions=interactions, logistic=True)
    return MixedModel(Scope(snapshot, study, task, subset, group_by), formula)


def obrien_model(
    snapshot: Snapshot, study: Study, *, task: Task = None, subset: Subset = None, group_by: GroupBy = None
) -> MixedModel:
    """The model of O'Brien et al. 2023: adjusted ~ task * speaker * response_type + (1 | listener)."""
    formula = _formula("adjusted", ("task", "speaker", RESPONSE_TYPE), "listener", obrien_sorts=True)
    return MixedModel(Scope(snapshot, study, task, subset, group_by), formula)
