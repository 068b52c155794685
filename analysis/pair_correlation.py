"""The correlation of two values over pairs of speakers, which depend on each other if they share one.

Its error comes from leaving out one speaker at a time. An outlying voice moves all of its pairs at once, and
in simulated spaces of 30 voices the first-order variance of `cluster_robust` then gave intervals too short.
"""

import numpy as np
import polars as pl

from .cluster_robust import difference
from .shared_speakers import codes
from .undefined import Undefined

LEAST_SPEAKERS = 6


def correlate_pairs(pairs: pl.DataFrame) -> dict[str, float]:
    """Pearson's `r` of `first` and `second` over pairs of speakers `a` and `b`, with its interval and `p`.

    Raises `Undefined` with too few speakers, or where r is undefined or ±1 without one of them.
    """
    ends = codes(pl.concat([pairs["a"], pairs["b"]]))
    if (speakers := len(np.unique(ends))) < LEAST_SPEAKERS:
        raise Undefined(f"Both sides need pairs of {LEAST_SPEAKERS} or more speakers with the same keys.")
    x, y = (values - values.mean() for values in pairs.select("first", "second").to_numpy().T)
    terms = np.array([np.ones_like(x), x, y, x * x, y * y, x * y])
    # The first column leaves nobody out.
    left_out = np.array([np.r_[0, np.bincount(ends, np.tile(term, 2))] for term in terms])
    n, sx, sy, xx, yy, xy = terms.sum(axis=1, keepdims=True) - left_out
    spread, both = np.array([n * xx - sx**2, n * yy - sy**2]), n * xy - sx * sy
    if (spread <= 1e-9).any() or (both**2 >= (1 - 1e-12) * spread.prod(axis=0)).any():
        raise Undefined("The pairs vary too little on one side, or lie on one line.")
    whole, *others = np.arctanh(both / np.sqrt(spread.prod(axis=0)))
    z = difference(whole, np.sqrt((speakers - 1) * np.var(others)), speakers - 1)
    return {"r": np.tanh(whole), "r_low": np.tanh(z.low), "r_high": np.tanh(z.high), "p": z.p}
