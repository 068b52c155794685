"""The linear mixed model, by restricted maximum likelihood (REML)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import linalg

from ..undefined import Undefined
from .fit import MixedFit, Satterthwaite, VarianceScale, by_factor, check_size, minimise
from .fixed_effects import FixedEffects, Floats
from .random_effects import Posterior, RandomEffects, invert

_STEP = 1e-4


@dataclass(frozen=True)
class _Profile:
    """The best fit for given ratios of the random variances to the residual one."""

    criterion: float
    gradient: Floats
    coefficients: Floats
    covariance: Floats
    residual_variance: float
    modes: Floats
    posterior: Posterior


class _Reml:
    """The profiled criterion. The rows are read once; each evaluation works on cross-products."""

    def __init__(self, outcome: Floats, design: FixedEffects, effects: RandomEffects) -> None:
        x, ones = design.matrix, np.ones(len(outcome))
        self.effects, self.cross = effects, effects.cross_products(ones)
        self.scale = VarianceScale(effects, len(outcome))
        self.residual_df = len(outcome) - len(design.kept)
        xy = x.T @ outcome
        self.squares = np.block([[(x.T @ x).toarray(), xy[:, None]], [xy, outcome @ outcome]])
        self.totals = np.column_stack([(effects.totals @ x).toarray(), effects.totals @ outcome])

    def at(self, position: Floats) -> _Profile:
        posterior = Posterior(self.cross, self.scale.variances(position))
        absorbed = posterior.times(self.totals)
        squares = self.squares - self.totals.T @ absorbed
        inverse, log_determinant = invert(squares[:-1, :-1])
        coefficients = inverse @ squares[:-1, -1]
        to_residual = np.append(-coefficients, 1)
        variance = float(squares[-1] @ to_residual) / self.residual_df
        if variance * self.residual_df <= 1e-12 * self.squares[-1, -1]:
            raise Undefined("The outcome does not vary within the model's cells.")
        criterion = posterior.log_determinant + log_determinant
        criterion += self.residual_df * (1 + np.log(2 * np.pi * variance))

        left = self.totals - self.cross.times(absorbed)
        explained = ((left[:, :-1] @ inverse) * left[:, :-1]).sum(1) + (left @ to_residual) ** 2 / variance
        gradient = posterior.log_determinant_gradient() - self.effects.per_factor(explained)
        gradient *= self.scale.slope(position)
        modes = absorbed @ to_residual
        return _Profile(criterion, gradient, coefficients, variance * inverse, variance, modes, posterior)

    def criterion(self, position: Floats) -> tuple[float, Floats]:
        profile = self.at(position)
        return profile.criterion, profile.gradient

    def satterthwaite(self, position: Floats, best: _Profile) -> Satterthwaite:
        """A variance of zero counts as known, as it does in lmerTest."""
        inside = np.flatnonzero(position > _STEP)
        slopes, curvature = np.empty((len(inside), *best.covariance.shape)), np.empty((len(inside),) * 2)
        for row, step in enumerate(_STEP * np.eye(len(position))[inside]):
            above, below = self.at(position + step), self.at(position - step)
            slopes[row] = (above.covariance - below.covariance) / (2 * _STEP)
            curvature[row] = (above.gradient - below.gradient)[inside] / (2 * _STEP)
        return Satterthwaite(self.residual_df, slopes, np.asarray(linalg.pinvh(curvature, rtol=1e-6)))


def fit_linear(frame: pl.DataFrame, outcome: str, design: FixedEffects, random: Sequence[str]) -> MixedFit:
    """Fit `outcome ~ design + (1 | r)` for each column r in `random`, as lme4's `lmer` does.

    Raises `Undefined` where the data cannot identify the model.
    """
    effects = RandomEffects(frame, random)
    check_size(design, effects)
    if effects.first == frame.height:
        raise Undefined(f"Each {effects.names[0]} has one response, so its variance is the residual's.")
    if len(design.kept) >= frame.height:
        raise Undefined("The model has as many coefficients as there are responses.")
    values = frame[outcome].cast(pl.Float64).to_numpy()
    centre = values.mean()  # Taken out, so that no digits are lost in the cross-products.
    reml = _Reml(values - centre, design, effects)
    position = minimise(reml.criterion, reml.scale, 0)
    best = reml.at(position)
    best.coefficients[0] += centre
    variances = reml.scale.variances(position) * best.residual_variance
    return MixedFit(
        design=design,
        coefficients=best.coefficients,
        covariance=best.covariance,
        criterion=best.criterion,
        variances=dict(zip(effects.names, variances.tolist(), strict=True)),
        modes=by_factor(effects, best.modes),
        mode_variances=by_factor(effects, best.posterior.variances() * best.residual_variance),
        residual_variance=best.residual_variance,
        satterthwaite=reml.satterthwaite(position, best),
    )
