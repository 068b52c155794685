"""What the linear and the logistic model share: the search for the variances, and the result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from ..undefined import Undefined
from .fixed_effects import FixedEffects, Floats
from .random_effects import RandomEffects

_MOST_CELLS = 40_000_000
_LARGEST_VARIANCE = 1e6


@dataclass(frozen=True)
class Satterthwaite:
    """How uncertain the covariance of the coefficients is, through the estimated variances."""

    residual_df: int
    covariance_slopes: Floats
    """The derivative of that covariance in each variance parameter."""
    inverse_curvature: Floats
    """The inverse Hessian of the profiled REML criterion in those parameters."""


@dataclass(frozen=True)
class MixedFit:
    """A fitted model. Coefficients belong to the design's kept columns."""

    design: FixedEffects
    coefficients: Floats
    covariance: Floats
    criterion: float
    """The REML criterion, or the Laplace approximation to the deviance."""
    variances: dict[str, float]
    modes: dict[str, Floats]
    """Each random factor's predicted effects, in the sorted order of its levels."""
    mode_variances: dict[str, Floats]
    residual_variance: float | None = None
    satterthwaite: Satterthwaite | None = None

    @property
    def singular(self) -> bool:
        """Whether a variance is estimated as zero."""
        return min(self.variances.values()) < 1e-8 * (self.residual_variance or 1)


def by_factor(effects: RandomEffects, values: Floats) -> dict[str, Floats]:
    """Split a value per level by factor."""
    return dict(zip(effects.names, np.split(values, effects.starts[1:]), strict=True))


def check_size(design: FixedEffects, effects: RandomEffects) -> None:
    """Raise `Undefined` where Z'X, which is held dense, would not fit in memory."""
    levels, coefficients = int(effects.sizes.sum()), len(design.kept)
    if levels * coefficients > _MOST_CELLS:
        raise Undefined(
            f"{coefficients:,} coefficients with {levels:,} random intercepts are too many. "
            "Use fewer factors, or a subset."
        )


class VarianceScale:
    """Coordinates for the variances in which the criterion's curvature is near 1, and 0 stays 0.

    In a balanced design the criterion is about levels × log(1 + variance × weight per level).
    """

    def __init__(self, effects: RandomEffects, total_weight: float) -> None:
        self._weight, self._stretch = total_weight / effects.sizes, np.sqrt(effects.sizes)
        self.start = self._stretch * np.log1p(0.25 * self._weight)
        self.upper = self._stretch * np.log1p(_LARGEST_VARIANCE * self._weight)

    def variances(self, position: Floats) -> Floats:
        """The variances at these coordinates."""
        return np.expm1(position / self._stretch) / self._weight

    def slope(self, position: Floats) -> Floats:
        """The derivative of `variances`."""
        return np.exp(position / self._stretch) / (self._weight * self._stretch)


def minimise(criterion: Callable[[Floats], tuple[float, Floats]], scale: VarianceScale, free: int) -> Floats:
    """Minimise over the variances' coordinates, followed by `free` unbounded ones that start at zero.

    Raises `Undefined` where no minimum is found.
    """
    lower = np.concatenate([np.zeros_like(scale.start), np.full(free, -np.inf)])
    upper = np.concatenate([scale.upper, np.full(free, np.inf)])
    found = optimize.minimize(
        criterion,
        np.concatenate([scale.start, np.zeros(free)]),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(lower, upper),  # pyright: ignore[reportArgumentType]
        options={"ftol": 1e-15, "gtol": 1e-6, "maxiter": 200, "maxcor": 30, "maxls": 10},
    )
    if (found.x >= upper).any():
        raise Undefined("The random intercepts explain the responses fully, so their variance has no limit.")
    if not np.abs(np.maximum(found.x - found.jac, lower) - found.x).max() < 1e-2:
        raise Undefined("The fit did not converge.")
    return found.x
