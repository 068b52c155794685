"""Regression models of the responses, with their tests, marginal means and contrasts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any

import polars as pl

from ...analysis.undefined import Undefined
from ...store.errors import UserError, examples
from .. import deadline
from ..questions import Texts, listed
from ..snapshot import Snapshot
from .groups import name_bounds
from .model_formulas import CELLS, UNITS, Model, factorial, formula_errors
from .model_rows import ModelRows
from .model_tables import COEFFICIENTS, CONTRASTS, CORRELATIONS, FIT, MEANS, TESTS, VARIANCES
from .model_variables import RESPONSE_TYPE, is_of_speaker
from .printing import printed
from .scope import MEASURE_NAMES, GroupBy, Part, Scope, Study, Subset, Table, Task, choose

if TYPE_CHECKING:
    from ...analysis.mixed import MixedFit

Factors = Annotated[
    Texts,
    "The fixed factors: `response_type` (sensitivity or specificity) and any field of `groupBy`. "
    "Tasks are fitted apart unless `task` is one.",
]
Random = Annotated[
    Texts,
    f"The random intercepts, among {', '.join(f'`{name}`' for name in [*UNITS, *CELLS])}. "
    "Default: each of the first five that the data can tell apart, with slopes for what varies within it.",
]
Interactions = Annotated[bool, "Whether to include all the factors' interactions."]
Of = Annotated[Texts, "The factors whose combinations of levels give the means."]
Asymptotic = Annotated[bool, "Use z and χ², with no allowance for few listeners, items or speakers."]


@dataclass(frozen=True)
class _Fitted(Part):
    """A part whose rows have given way to its fit, or to the reason that there is none."""

    fit: "MixedFit | str"
    formula: str
    warning: str | None


class MixedModel:
    """A regression model. It is fitted once, when something is first asked of it."""

    def __init__(self, scope: Scope, model: Model) -> None:
        self.scope, self._model, self._rows = scope, model, ModelRows(scope, model)

    def _fit(self, part: Part) -> _Fitted:
        from ...analysis import mixed

        deadline.check()
        model, (rows, groups), count = self._model, self._rows.frames(part), part.labels["responses"]
        formula, lacks = model.formula_for(rows, groups) if count else (model.text, [])
        voices = () if "speaker" in model.predictors else ("speakers",)
        shared = part.rows.select("listener", "item", *voices) if lacks else None
        try:
            with formula_errors():
                fit = mixed.regress(rows, formula, model.family, groups=groups, shared=shared)
        except Undefined as reason:
            return _Fitted(part.labels, pl.DataFrame(), str(reason), formula, None)
        warnings = _cautions(fit, count)
        if any(map(is_of_speaker, model.predictors)) and (twice := rows.height - count):
            warnings.insert(
                0,
                f"{twice:,} decisions count for both of their speakers, by half: they have no target.",
            )
        if lacks:
            warnings[:0] = [*lacks, "Intervals and tests allow for that by cluster-robust standard errors."]
        if omitted := model.omissions(rows, groups):
            warnings.append(f"Tests may find too many effects, as nothing allows for: {'; '.join(omitted)}.")
        return _Fitted(part.labels, pl.DataFrame(), fit, formula, " ".join(warnings) or None)

    def _table(
        self,
        table: Table,
        compute: Callable[["MixedFit", Any], Mapping[str, Any] | pl.DataFrame],
        *options: Any,
    ) -> pl.DataFrame:
        def fits() -> list[_Fitted]:
            return [self._fit(part) for part in self._rows.parts()]

        def answer(part: Any) -> Mapping[str, Any] | pl.DataFrame:
            if isinstance(part.fit, str):
                raise Undefined(part.fit)
            with formula_errors():
                return compute(part.fit, part)

        key = (self._model, *options)
        return self.scope.tabulate(table, key, lambda: self.scope.cached((self._model,), fits), answer)

    def __repr__(self) -> str:
        """The summary: each fit's formula and warnings, then the variances, coefficients and tests."""
        keys = ["task", *self.scope.groups]
        lines = []
        for fit in self.fit().to_dicts():
            about = ", ".join([self.scope.study, *(str(fit[key]) for key in keys if fit[key] is not None)])
            lines.append(f"{about}: {self._model.family} model of {fit['responses']:,} responses")
            lines += [f"  {fit[name]}" for name in ("formula", "warning", "reason") if fit[name]]
        for name, columns in (
            ("variances", "unit effect levels variance"),
            ("coefficients", "term estimate se estimate_low estimate_high df p"),
            ("tests", "term f df denominator_df p"),
        ):
            table = getattr(self, name)()
            varied = [key for key in keys if table[key].n_unique() > 1]
            rows = table.select(*varied, *columns.split()).drop_nulls(columns.split()[0])
            if rows.height:
                lines += ["", printed(name, rows)]
        return "\n".join(lines)

    def _factors(self, *lists: Texts) -> list[list[str]]:
        known = [variable.name for term in self._model.formula.fixed for variable in term]
        chosen = [
            [choose("factor of this model called", name, known) for name in listed(names)] for names in lists
        ]
        named = [name for names in chosen for name in names]
        if len(set(named)) < len(named):
            raise UserError(f"Name each factor once, and not as {examples(named)}.")
        return chosen

    def fit(self) -> Annotated[pl.DataFrame, FIT]:
        """The formula, criterion, empty cells and warnings."""

        def describe(fit: "MixedFit", part: _Fitted) -> dict[str, Any]:
            return {
                "family": self._model.family,
                "formula": part.formula,
                "criterion": fit.criterion,
                "singular": fit.singular,
                "empty_cells": "; ".join(fit.design.empty_cells()) or None,
                "warning": part.warning,
            }

        return self._table(FIT, describe)

    def variances(self) -> Annotated[pl.DataFrame, VARIANCES]:
        """The variance of each random intercept and slope, and of a gaussian model's residual."""

        def describe(fit: "MixedFit", part: _Fitted) -> pl.DataFrame:
            rows: list[tuple[str, str | None, int, float]] = [
                (name, effect, len(unit.modes), variance)
                for name, unit in fit.units.items()
                for effect, variance in zip(unit.effects, unit.covariance.diagonal().tolist(), strict=True)
            ]
            if fit.residual_variance:
                rows.append(("residual", None, part.labels["responses"], fit.residual_variance))
            if not rows:
                raise Undefined("The model has no random effects.")
            return pl.DataFrame(rows, ["unit", "effect", "levels", "variance"], orient="row")

        return self._table(VARIANCES, describe)

    def correlations(self) -> Annotated[pl.DataFrame, CORRELATIONS]:
        """The correlations between each unit's random intercept and slopes."""

        def describe(fit: "MixedFit", _: _Fitted) -> pl.DataFrame:
            rows = [
                (name, unit.effects[first], unit.effects[second], unit.correlation(first, second))
                for name, unit in fit.units.items()
                for first, second in combinations(range(len(unit.effects)), 2)
                if unit.estimated[second, first]
            ]
            if not rows:
                raise Undefined("The model has no correlated random effects.")
            return pl.DataFrame(rows, ["unit", "first", "second", "correlation"], orient="row")

        return self._table(CORRELATIONS, describe)

    def coefficients(self, *, asymptotic: Asymptotic = False) -> Annotated[pl.DataFrame, COEFFICIENTS]:
        """The fixed effects."""
        from ...analysis.mixed import coefficient_table

        return self._table(
            COEFFICIENTS,
            lambda fit, _: name_bounds(coefficient_table(fit, asymptotic=asymptotic)),
            asymptotic,
        )

    def tests(self, *, asymptotic: Asymptotic = False) -> Annotated[pl.DataFrame, TESTS]:
        """Type II Wald tests of each predictor and interaction."""
        from ...analysis.mixed import type_two_tests

        asymptotic |= self._model.chi_square
        return self._table(TESTS, lambda fit, _: type_two_tests(fit, asymptotic=asymptotic), asymptotic)

    def means(self, of: Of, *, asymptotic: Asymptotic = False) -> Annotated[pl.DataFrame, MEANS]:
        """Estimated marginal means."""
        from scipy import special

        from ...analysis.mixed import marginal_means

        (factors,) = self._factors(of)

        def compute(fit: "MixedFit", _: _Fitted) -> pl.DataFrame:
            means = name_bounds(marginal_means(fit, factors, asymptotic=asymptotic))
            if link := {"logit": special.expit, "probit": special.ndtr}.get(self._model.family):
                ends = ("", "_low", "_high")
                means = means.with_columns(
                    **{f"probability{end}": link(means[f"estimate{end}"].to_numpy()) for end in ends}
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


def _cautions(fit: "MixedFit", responses: int) -> list[str]:
    found = [
        f"With under five responses for each {name}, Laplace's approximation is biased."
        for name, unit in fit.units.items()
        if not fit.residual_variance and unit.variance > 4 and responses < 5 * len(unit.modes)
    ]
    if singular := [name for name, unit in fit.units.items() if unit.singular]:
        found.append(
            f"The fit is singular: for {', '.join(singular)}, a variance is 0 or the effects are "
            "perfectly correlated. The data show no more variation, and the coefficients stand."
        )
    return found


def regression(
    snapshot: Snapshot,
    study: Study,
    formula: Annotated[
        str, "In lme4's notation, such as `log(rt_ms) ~ condition * score + (1 + condition | listener)`."
    ],
    family: Annotated[str, "`gaussian`, `logit`, `probit` or `ordinal`."] = "gaussian",
    *,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> MixedModel:
    """A model with any covariates and random slopes, fitted as R's `lmer`, `glmer` and `clmm` do.

    A formula has `+`, `:`, `*`, `/`, `^2`, `-` and `0 +` as in R. `(1 + a || listener)` makes slopes
    uncorrelated, also between a factor's levels. `(1 | listener:a)` and `(1 | item / trial)` combine and nest
    units, and any variable can be one, as can `listener_cell` and `item_cell`: each listener or item in each
    combination of the predictors. Put a name that holds spaces or signs in backticks.

    The functions are `log`, `sqrt`, `abs`, `square`, `center`, `scale`, `factor`, which gives a number a
    level for each value, and `effect`, which codes two levels as −0.5 and +0.5. Levels are sorted, and the
    first is the reference. A response that lacks a variable is left out. A pair that names no target counts
    half for each of its speakers' levels. A sort's time, confidence and listens count once.

    A formula may have 4,000 characters, 64 terms and 40 random terms. A model may have 2,500 coefficients
    (300 outside `gaussian`), 12 effects for each unit, 100 variances and correlations, and 6,000 random
    effects besides those of its largest unit. An `ordinal` outcome may have 20 values.
    """
    return MixedModel(Scope(snapshot, study, task, subset, group_by), Model(formula, family))


def linear_model(
    snapshot: Snapshot,
    study: Study,
    *,
    outcome: Annotated[
        str, f"`adjusted`, which is accuracy adjusted for chance, one of {MEASURE_NAMES}, or `log(rt_ms)`."
    ] = "adjusted",
    factors: Factors = ("condition",),
    random: Random = None,
    interactions: Interactions = True,
    obrien_sorts: Annotated[bool, "Score a sort as O'Brien does, in place of pair by pair."] = False,
    task: Task = None,
    subset: Subset = None,
    group_by: GroupBy = None,
) -> MixedModel:
    """A `gaussian` regression on factors, with the random effects that the design calls for.

    Up to four effects of a unit are correlated. Beyond that, it gets a variance for each factor and one for
    their cells. Besides those of the largest unit, 2,500 effects are fitted, or fewer above 120,000
    responses. The largest terms past that are left out, and cluster-robust errors allow for them.
    """
    units = None if random is None else listed(random)
    model = factorial(outcome, "gaussian", listed(factors), units, interactions, obrien_sorts=obrien_sorts)
    return MixedModel(Scope(snapshot, study, task, subset, group_by), model)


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
    """A `logit` regression on factors, with the random effects that the design calls for.

    They are chosen as in `linear_model`, up to 1,500 effects, or fewer above 66,000 responses. A unit with
    under 2.5 responses a level is left out too. Coefficients are averages over whatever is left out.
    """
    units = None if random is None else listed(random)
    model = factorial(outcome, "logit", listed(factors), units, interactions)
    return MixedModel(Scope(snapshot, study, task, subset, group_by), model)


def obrien_model(
    snapshot: Snapshot, study: Study, *, task: Task = None, subset: Subset = None, group_by: GroupBy = None
) -> MixedModel:
    """The model of O'Brien et al. 2023: adjusted ~ task * speaker * response_type + (1 | listener)."""
    factors = ["task", "speaker", RESPONSE_TYPE]
    model = factorial("adjusted", "gaussian", factors, ["listener"], obrien_sorts=True, chi_square=True)
    return MixedModel(Scope(snapshot, study, task, subset, group_by), model)
