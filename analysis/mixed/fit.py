"""A fitted model, whatever its family."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .fixed_effects import FixedEffects
from .posterior import Posterior
from .search import SINGULAR, Sensitivity
from .variables import Floats

Influence = Callable[[], Floats]
"""Gives each response's part in the coefficients' error, with a column for each coefficient."""


@dataclass(frozen=True)
class UnitFit:
    """How one unit's effects vary."""

    effects: list[str]
    covariance: Floats
    estimated: Floats
    """1 for the entries of `covariance`, on or below its diagonal, that were not fixed at 0."""
    singular: bool
    """Whether a variance is 0, or the effects are perfectly correlated."""
    modes: Floats
    """The first effect's prediction for each level, in their sorted order."""
    mode_variances: Floats

    @property
    def variance(self) -> float:
        """Of the first effect, which is the intercept where there is one."""
        return float(self.covariance[0, 0])

    def correlation(self, first: int, second: int) -> float:
        """NaN where one of the two effects does not vary."""
        spread = np.sqrt(self.covariance[first, first] * self.covariance[second, second])
        return float(np.clip(self.covariance[first, second] / spread, -1, 1)) if spread else np.nan


@dataclass(frozen=True)
class MixedFit:
    """The coefficients belong to the design's kept columns. An ordinal model's thresholds follow them."""

    design: FixedEffects
    coefficients: Floats
    covariance: Floats
    criterion: float
    """The REML criterion, or the Laplace approximation to the deviance."""
    units: dict[str, UnitFit]
    sensitivity: Sensitivity
    """How uncertain `covariance` is, through the estimated variances."""
    residual_variance: float | None = None
    residual_df: float = np.inf
    shortfall: Floats | None = None
    """What `covariance` lacks, to first order, because maximum likelihood underestimates variances."""
    thresholds: dict[str, Floats] = field(default_factory=dict)
    """Each threshold of an ordinal model, as a combination of the coefficients."""
    clustered_df: Callable[[Floats], Floats] | None = None
    """Where `covariance` is cluster-robust, the degrees of freedom of some combinations of coefficients."""

    @property
    def singular(self) -> bool:
        return any(unit.singular for unit in self.units.values())


def unit_fits(posterior: Posterior, modes: Floats, scale: float = 1) -> dict[str, UnitFit]:
    """The units' effects as the formula named them. `scale` is the variance that G is relative to."""
    effects, prior, found = posterior.effects, posterior.prior, {}
    zero = prior.variances <= SINGULAR
    covariance = (prior.axes * np.where(zero, 0, scale * prior.variances)) @ prior.axes.T
    estimated = np.zeros(covariance.shape)
    estimated[effects.entries] = 1
    parts = zip(effects.units, effects.spans, effects.effect_spans, posterior.blocks(), strict=True)
    for unit, span, own, blocks in parts:
        if unit.effects:
            first = unit.basis[0]
            found[unit.name] = UnitFit(
                unit.effects,
                unit.basis @ covariance[own, own] @ unit.basis.T,
                estimated[own, own],
                bool(zero[own].any()),
                first @ modes[span].reshape(len(first), -1),
                scale * np.einsum("a,abl,b->l", first, blocks, first),
            )
    return found
