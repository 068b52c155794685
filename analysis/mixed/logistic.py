"""The logistic mixed model, by Laplace's approximation with its exact gradient."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import optimize, sparse, special

from ..undefined import Undefined
from .fit import MixedFit, VarianceScale, by_factor, check_size, minimise
from .fixed_effects import FixedEffects, Floats, independent_columns
from .random_effects import Posterior, RandomEffects, invert

MOST_LOGISTIC_COEFFICIENTS = 300
_STEP = 1e-4


def logistic_regression(matrix: sparse.csr_array, outcome: Floats) -> Floats:
    """The coefficients of a plain logistic regression. Raises `Undefined` if they run off to infinity."""
    columns = matrix.T
    coefficients = np.zeros_like(columns @ outcome)
    for _ in range(40):
        fitted = special.expit(matrix @ coefficients)
        information = (columns @ (matrix * (fitted * (1 - fitted))[:, None])).toarray()
        step = invert(information)[0] @ (columns @ (outcome - fitted))
        coefficients += step
        if np.abs(step).max() < 1e-6:
            return coefficients
    raise Undefined("The predictors separate the two answers completely.")


def _check_separation(design: FixedEffects, outcome: Floats) -> None:
    """Raise `Undefined`, naming the cells, if moving the coefficients can improve the fit for ever."""
    sizes = [len(levels) for levels in design.levels.values()]
    key = np.ravel_multi_index(tuple(design.cells.T), sizes) if sizes else np.zeros(len(outcome), int)
    _, first, cell = np.unique(key, return_index=True, return_inverse=True)
    rate = np.bincount(cell, outcome) / np.bincount(cell)
    pure = (rate == 0) | (rate == 1)
    if not pure.any():
        return
    mixed = design.matrix[first[~pure]]
    if len(independent_columns((mixed.T @ mixed).toarray())) == len(design.kept):
        return
    signed = design.matrix[first[pure]] * (2 * rate[pure] - 1)[:, None]
    escape = optimize.milp(
        -signed.sum(0),
        constraints=[optimize.LinearConstraint(signed, 0, 1), optimize.LinearConstraint(mixed, 0, 0)],
        bounds=optimize.Bounds(-np.inf, np.inf),
    )
    rows = first[pure][signed @ escape.x > 1e-6]
    if len(rows):
        named = "; ".join(design.describe(design.cells[row]) or "the data" for row in rows[:5])
        more = f" and {len(rows) - 5} more cells" if len(rows) > 5 else ""
        raise Undefined(
            f"Separation: the outcome never varies in {named}{more}, so a coefficient is infinite."
        )


class _Laplace:
    """The approximate deviance, over the variances' coordinates and whitened coefficients."""

    def __init__(self, outcome: Floats, design: FixedEffects, effects: RandomEffects) -> None:
        self.outcome, self.sign, self.effects = outcome, 1 - 2 * outcome, effects
        self.matrix, self.columns = design.matrix, design.matrix.T
        self.origin = logistic_regression(design.matrix, outcome)
        fitted = special.expit(design.matrix @ self.origin)
        weights = fitted * (1 - fitted)
        self.scale = VarianceScale(effects, weights.sum())
        self.posterior = Posterior(effects.cross_products(weights), self.scale.variances(self.scale.start))
        self.modes = np.zeros(effects.sizes.sum())
        weighted = design.matrix * weights[:, None]
        totals = (effects.totals @ weighted).toarray()
        information = (self.columns @ weighted).toarray() - totals.T @ self.posterior.times(totals)
        self.axes = np.linalg.cholesky(invert(2 * information)[0])

    def coefficients(self, position: Floats) -> Floats:
        return self.origin + self.axes @ position[len(self.effects.names) :]

    def _find_modes(self, offset: Floats, variances: Floats) -> tuple[float, Floats]:
        """Newton's method from the last modes. Returns the penalised deviance and the probabilities."""
        effects = self.effects
        prior = np.repeat(variances, effects.sizes)
        precision = np.divide(1, prior, out=np.zeros_like(prior), where=prior > 0)

        def penalised(modes: Floats) -> tuple[float, Floats]:
            linear = offset + effects.indicators @ modes
            wrong = self.sign * linear
            deviance = np.maximum(wrong, 0).sum() + np.log1p(np.exp(-np.abs(wrong))).sum()
            return 2 * deviance + precision @ modes**2, special.expit(linear)

        self.modes = np.where(prior > 0, self.modes, 0)
        value, fitted = penalised(self.modes)
        for _ in range(100):
            self.posterior = Posterior(effects.cross_products(fitted * (1 - fitted)), variances)
            step = self.posterior.times(effects.totals @ (self.outcome - fitted) - precision * self.modes)
            if np.abs(step).max() < 1e-10:
                return value, fitted
            while (trial := penalised(self.modes + step))[0] > value * (1 + 1e-12):
                step /= 2
            self.modes, (value, fitted) = self.modes + step, trial
        raise Undefined("The fit did not converge.")

    def criterion(self, position: Floats) -> tuple[float, Floats]:
        effects, head = self.effects, position[: len(self.effects.names)]
        value, fitted = self._find_modes(
            self.matrix @ self.coefficients(position), self.scale.variances(head)
        )
        posterior, weights, residuals = self.posterior, fitted * (1 - fitted), self.outcome - fitted
        # The log determinant also moves with the weights, directly and through the modes.
        drift = weights * (1 - 2 * fitted) * posterior.row_variances()
        drift -= weights * (effects.indicators @ posterior.times(effects.totals @ drift))
        pull = effects.totals @ residuals
        in_variances = posterior.log_determinant_gradient()
        in_variances += effects.per_factor(pull * (effects.totals @ drift - pull))
        in_coefficients = self.axes.T @ (self.columns @ (drift - 2 * residuals))
        gradient = np.concatenate([in_variances * self.scale.slope(head), in_coefficients])
        return value + posterior.log_determinant, gradient

    def covariance(self, position: Floats, gradient: Floats) -> Floats:
        """From the Hessian in all parameters, so that it allows for the variances being estimated."""
        free = position > _STEP
        free[len(self.effects.names) :] = True
        steps = _STEP * np.eye(len(position))[free]
        hessian = np.array([(self.criterion(position + step)[1] - gradient)[free] for step in steps]) / _STEP
        count = len(self.origin)
        return 2 * self.axes @ invert((hessian + hessian.T) / 2)[0][-count:, -count:] @ self.axes.T


def fit_logistic(frame: pl.DataFrame, outcome: str, design: FixedEffects, random: Sequence[str]) -> MixedFit:
    """Fit the true-or-false `outcome ~ design + (1 | r)` for each r in `random`, as lme4's `glmer` does.

    Raises `Undefined` on separation, or where the data cannot identify the model.
    """
    if len(design.kept) > MOST_LOGISTIC_COEFFICIENTS:
        raise Undefined(
            f"The model has {len(design.kept):,} coefficients, and the limit for a logistic model is "
            f"{MOST_LOGISTIC_COEFFICIENTS}. Use fewer factors, or a subset."
        )
    effects = RandomEffects(frame, random)
    check_size(design, effects)
    values = frame[outcome].cast(pl.Float64).to_numpy()
    _check_separation(design, values)
    laplace = _Laplace(values, design, effects)
    position = minimise(laplace.criterion, laplace.scale, len(design.kept))
    criterion, gradient = laplace.criterion(position)
    variances = laplace.scale.variances(position[: len(random)])
    return MixedFit(
        design=design,
        coefficients=laplace.coefficients(position),
        criterion=criterion,
        variances=dict(zip(effects.names, variances.tolist(), strict=True)),
        modes=by_factor(effects, laplace.modes),
        mode_variances=by_factor(effects, laplace.posterior.variances()),
        covariance=laplace.covariance(position, gradient),  # Last, because it moves the modes.
    )
