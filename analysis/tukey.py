"""The studentised range distribution, on arrays.

SciPy integrates afresh for each value, which takes seconds for one table of contrasts.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from scipy.interpolate import CubicSpline
from scipy.optimize import elementwise

_WIDEST_RANGE = 16.0
_NEGLIGIBLE = 1e-14


@lru_cache(maxsize=32)
def _range_tail(means: int) -> CubicSpline:
    """P(range of `means` standard normal values > w), as a function of w."""
    width = np.linspace(0, _WIDEST_RANGE, 801)
    largest, step = np.linspace(-9, 11, 201, retstep=True)
    below = special.ndtr(largest)
    within = below - special.ndtr(largest - width[:, None])
    density = means * np.exp(-(largest**2) / 2) / np.sqrt(2 * np.pi)
    return CubicSpline(width, (below ** (means - 1) - within ** (means - 1)) @ density * step)


def tukey_p(t: ArrayLike, means: int, df: ArrayLike) -> NDArray[np.float64]:
    """Two-sided p for the t ratios of pairs among `means` means, to about 1e-9. `df` may be infinite."""
    size, freedom = np.abs(np.asarray(t, float)), np.minimum(np.asarray(df, float), 1e10)
    unadjusted = 2 * special.stdtr(freedom, -size)
    if means == 2:
        return unadjusted
    # The trapezoid rule over the logarithm of the estimated SD converges geometrically.
    half = freedom / 2
    ends = special.gammaincinv(half, _NEGLIGIBLE), special.gammainccinv(half, _NEGLIGIBLE)
    log_sd = np.linspace(np.log(ends[0] / half) / 2, np.log(ends[1] / half) / 2, 500, axis=-1)
    weight = np.exp(freedom[..., None] * (log_sd - np.expm1(2 * log_sd) / 2))
    width = np.minimum(np.sqrt(2) * size[..., None] * np.exp(log_sd), _WIDEST_RANGE)
    p = (_range_tail(means)(width) * weight).sum(-1) / weight.sum(-1)
    # Far in the tail, Bonferroni's bound is sharper than the quadrature.
    return np.clip(p, unadjusted, np.minimum(1, unadjusted * means * (means - 1) / 2))


def tukey_critical(means: int, df: ArrayLike) -> NDArray[np.float64]:
    """How many standard errors wide each side of the simultaneous 95% intervals is."""
    freedom = np.minimum(np.asarray(df, float), 1e10)
    unadjusted = special.stdtrit(freedom, 0.975)
    if means == 2:
        return unadjusted
    bonferroni = special.stdtrit(freedom, 1 - 0.05 / (means * (means - 1)))
    return elementwise.find_root(
        lambda t, df: tukey_p(t, means, df) - 0.05,
        (unadjusted, bonferroni),
        args=(freedom,),
        tolerances={"xrtol": 1e-11},
    ).x
