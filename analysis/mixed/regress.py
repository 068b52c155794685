"""Fitting a formula to a frame."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import polars as pl

from ..blas import one_thread
from ..undefined import Undefined
from .families import Logit, Ordinal, Probit
from .fit import MixedFit
from .fixed_effects import FixedEffects, fixed_effects
from .formula import BadFormula, Formula, parse
from .laplace import Separation, fit_laplace
from .linear import fit_linear
from .random_effects import RandomEffects
from .sandwich import clustered
from .units import Unit, units_of
from .variables import Factor, Floats, Observations, evaluate, factor_of

_MOST_CELLS = 60_000_000
_LEAST_FOR_THREADS = 6_000  # random effects. On two cores, fewer are fitted more quickly by one thread.


def regress(
    frame: pl.DataFrame,
    formula: Formula | str,
    family: str = "gaussian",
    *,
    groups: pl.DataFrame | None = None,
    shared: pl.DataFrame | None = None,
) -> MixedFit:
    """Fit a `gaussian`, `logit`, `probit` or `ordinal` model to a frame without nulls.

    The random units are columns of `groups`, which by default is the frame. A column of lists is a unit of
    which each response has several members. With `shared`, which has the columns that `Clusters` takes, a
    gaussian or logit model of factors gets cluster-robust standard errors.
    Raises BadFormula, or `Undefined` where the data cannot identify the model.
    """
    formula = parse(formula) if isinstance(formula, str) else formula
    if frame.is_empty():
        raise Undefined("There are no responses to fit.")
    rows = Observations(frame).rows
    outcome = evaluate(frame.select(pl.col(formula.outcome.name).cast(pl.Float64))[rows], formula.outcome)
    if isinstance(outcome, Factor):
        raise BadFormula("The outcome must be a number. For ordered categories, use the ordinal family.")
    if family == "ordinal" and () not in formula.fixed:
        raise BadFormula("An ordinal model's thresholds are its intercept, so it cannot be left out.")
    design = fixed_effects(frame, formula.fixed)
    if not len(design.kept):
        raise Undefined("Every predictor is always 0.")
    units = units_of(frame, frame if groups is None else groups, formula.random)
    _check_size(units, len(design.kept), len(rows))
    effects = RandomEffects(units, len(rows))
    try:
        with one_thread() if sum(unit.size for unit in units) < _LEAST_FOR_THREADS else nullcontext():
            if family == "gaussian":
                fit, influence = fit_linear(outcome, design, effects)
            else:
                fit, influence = fit_laplace(_family(family, outcome), design, effects)
    except Separation as separation:
        raise Undefined(_describe(design, rows[separation.rows].tolist())) from None
    if shared is not None:
        fit = clustered(fit, influence, shared[rows])
    return replace(fit, units={unit.name: fit.units[unit.name] for unit in units})


def _check_size(units: Sequence[Unit], coefficients: int, rows: int) -> None:
    """Raise `Undefined` where one of the arrays that a fit holds would not fit in memory."""
    effects = sum(unit.size for unit in units)
    variances = sum(size * (size + 1) // 2 for unit in units for size in unit.blocks)
    in_each_row = sum(len(unit.effects) * int(np.diff(unit.members.indptr).max()) for unit in units)
    if (
        max(effects * (coefficients + variances), variances * coefficients**2, rows * in_each_row)
        > _MOST_CELLS
    ):
        raise Undefined(
            f"{coefficients:,} coefficients with {effects:,} random effects in {rows:,} responses are too "
            "many. Use fewer factors or random terms, or a subset."
        )


def _family(name: str, outcome: Floats) -> Logit:
    if name == "ordinal":
        return Ordinal(factor_of(pl.Series(outcome)))
    if ((outcome != 0) & (outcome != 1)).any():
        raise BadFormula(f"The {name} family needs an outcome of 0 or 1.")
    return {"logit": Logit, "probit": Probit}[name](outcome)


def _describe(design: FixedEffects, rows: list[int]) -> str:
    if len(design.factors) < len(design.values):
        return f"Separation: the predictors fix {len(rows):,} answers exactly, so a coefficient is infinite."
    cells = sorted({design.describe(row) or "the data" for row in rows[:10_000]})
    more = f" and {len(cells) - 5} more cells" if len(cells) > 5 else ""
    return (
        f"Separation: the outcome never varies in {'; '.join(cells[:5])}{more}, so a coefficient is infinite."
    )
