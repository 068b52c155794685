"""The linear mixed model, by restricted maximum likelihood (REML), as lme4's `lmer` fits it."""

from functools import cached_property

import numpy as np
from scipy import sparse

from ..undefined import Undefined
from .fit import Influence, MixedFit, unit_fits
from .fixed_effects import FixedEffects
from .posterior import Posterior, Prior, invert
from .random_effects import RandomEffects
from .search import Search
from .variables import Floats


class _Squares:
    """The cross-products of Z, X and the outcome. The rows are read once, and never again in the search."""

    def __init__(self, outcome: Floats, design: FixedEffects, effects: RandomEffects) -> None:
        x, xy = design.matrix, design.matrix.T @ outcome
        self.cross, self.residual_df = effects.cross_products(), len(outcome) - len(design.kept)
        self.squares = np.block([[(x.T @ x).toarray(), xy[:, None]], [xy, outcome @ outcome]])
        self.totals = np.column_stack([(effects.totals @ x).toarray(), effects.totals @ outcome])


class _Profile:
    """The best fit for one G, which is relative to the residual variance."""

    def __init__(self, data: _Squares, prior: Prior) -> None:
        self._data, self.posterior = data, Posterior(data.cross, prior)
        self._absorbed = self.posterior.times(data.totals)
        squares = data.squares - data.totals.T @ self._absorbed
        self._inverse, log_determinant = invert(squares[:-1, :-1])
        self.coefficients = self._inverse @ squares[:-1, -1]
        self._to_residual = np.append(-self.coefficients, 1)
        self.variance = float(squares[-1] @ self._to_residual) / data.residual_df
        if self.variance * data.residual_df <= 1e-12 * data.squares[-1, -1]:
            raise Undefined("The outcome does not vary within the model's cells.")
        self.value = self.posterior.log_determinant + log_determinant
        self.value += data.residual_df * (1 + np.log(2 * np.pi * self.variance))
        self.modes = self._absorbed @ self._to_residual

    @cached_property
    def covariance(self) -> Floats:
        return self.variance * self._inverse

    @cached_property
    def _left(self) -> tuple[Floats, Floats]:
        """Z'V⁻¹ times X, and times the residuals in units of their SD."""
        left = self._data.totals - self._data.cross.times(self._absorbed)
        return np.ascontiguousarray(left[:, :-1]), left @ self._to_residual / np.sqrt(self.variance)

    @cached_property
    def gradient(self) -> tuple[Floats, Floats]:
        (left, pull), gather = self._left, self.posterior.effects.gather
        explained = gather(left @ self._inverse, left) + gather(pull, pull)
        return self.posterior.log_determinant_gradient() - explained, np.empty(0)

    def influence(self, outcome: Floats, x: sparse.csr_array) -> Floats:
        """Each response's weight in the coefficients, times its distance from the fixed effects."""
        weights = (x.toarray() - self.posterior.effects.matrix @ self._absorbed[:, :-1]) @ self._inverse
        return (outcome - x @ self.coefficients)[:, None] * weights

    def curvature(self) -> Floats:
        """The average information (Gilmour, Thompson and Cullis), with the residual variance profiled out."""
        left, pull = self._left
        moves = self.posterior.effects.moves(pull)
        totals, fixed, scale = self._data.cross.times(moves), left.T @ moves, pull @ moves
        random = totals.T @ (moves - self.posterior.times(totals))
        return random - fixed.T @ self._inverse @ fixed - np.outer(scale, scale) / self._data.residual_df


def fit_linear(outcome: Floats, design: FixedEffects, effects: RandomEffects) -> tuple[MixedFit, Influence]:
    """Raises `Undefined` where the data cannot identify the model."""
    if effects.lead.effects and effects.lead.levels == len(outcome):
        raise Undefined(f"Each {effects.lead.name} has one response, so its variance is the residual's.")
    if len(design.kept) >= len(outcome):
        raise Undefined("The model has as many coefficients as there are responses.")
    # The mean is taken out, so that no digits are lost in the cross-products.
    centre = outcome.mean() * (() in design.terms)
    data = _Squares(outcome - centre, design, effects)
    search = Search(effects, lambda prior, _: _Profile(data, prior), np.empty(0))
    best = search.best
    best.coefficients[0] += centre
    fit = MixedFit(
        design=design,
        coefficients=best.coefficients,
        covariance=best.covariance,
        criterion=best.value,
        units=unit_fits(best.posterior, best.modes, best.variance),
        sensitivity=search.sensitivity(in_free=False),
        residual_variance=best.variance,
        residual_df=data.residual_df,
    )
    return fit, lambda: best.influence(outcome, design.matrix)
