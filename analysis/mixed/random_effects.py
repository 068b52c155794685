"""The linear algebra of crossed random intercepts.

With indicators Z, weights W and variances G, everything follows from K = (Z'WZ + 1/G)^-1. The factor with
most levels has a diagonal block in Z'WZ, so it is eliminated by division. Only the other factors need a dense
matrix: 25,000 trials by 13 listeners cost a 13 by 13 inverse.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from scipy.linalg import lapack

from ..undefined import Undefined
from .fixed_effects import Floats

MOST_DENSE_LEVELS = 5000
_CHUNK = 4_000_000


def invert(matrix: Floats) -> tuple[Floats, float]:
    """The inverse and log determinant of a positive definite matrix. Raises `Undefined` if it is not."""
    if not matrix.size:
        return matrix, 0.0
    factor, failed = lapack.dpotrf(matrix, lower=True)  # pyright: ignore[reportAttributeAccessIssue]
    if failed:
        raise Undefined("The data do not identify the model's parameters.")
    half, _ = lapack.dtrtri(factor, lower=True)  # pyright: ignore[reportAttributeAccessIssue]
    return half.T @ half, 2 * float(np.log(factor.diagonal()).sum())


class RandomEffects:
    """Which level of each factor each row has. Levels are numbered through, the largest factor's first."""

    def __init__(self, frame: pl.DataFrame, factors: Sequence[str]) -> None:
        """Raises `Undefined` for a factor with one level, or for two factors of very many."""
        codes = {name: frame[name].rank("dense").to_numpy().astype(np.intp) - 1 for name in factors}
        self.names = sorted(factors, key=lambda name: -codes[name].max())
        self.sizes = np.array([codes[name].max() + 1 for name in self.names])
        if self.sizes[-1] < 2:
            raise Undefined(f"A random intercept for each {self.names[-1]} needs at least two of them.")
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.first, self.rest = int(self.sizes[0]), int(self.sizes[1:].sum())
        if self.rest > MOST_DENSE_LEVELS:
            raise Undefined(
                f"Besides the largest, the random factors have {self.rest:,} levels, "
                f"and the limit is {MOST_DENSE_LEVELS:,}. Use a subset."
            )
        self.levels = np.array([codes[name] for name in self.names]) + self.starts[:, None]
        count, rows = self.levels.shape
        self.indicators = sparse.csr_array(
            (np.ones(rows * count), self.levels.T.ravel(), np.arange(rows + 1) * count),
            shape=(rows, self.first + self.rest),
        )
        self.totals = self.indicators.T

        # A link is a level of the largest factor and a level of another that share a row.
        others = self.levels[1:] - self.first
        links, link_of_row = np.unique(self.levels[0] * self.rest + others, return_inverse=True)
        self.link_of_row = link_of_row.reshape(others.shape)
        self.link_first, self.link_rest = np.divmod(links, max(self.rest, 1))
        self.link_starts = np.searchsorted(self.link_first, np.arange(self.first + 1))
        self.rest_cells = (others[:, None] * self.rest + others).reshape(-1, rows)

    def per_factor(self, values: Floats) -> Floats:
        """Add up a value per level into one per factor."""
        return np.add.reduceat(values, self.starts)

    def cross_products(self, weights: Floats) -> "CrossProducts":
        """Z'WZ."""

        def total(index: np.ndarray, size: int) -> Floats:
            return np.bincount(index.ravel(), np.tile(weights, len(index)), size).astype(float, copy=False)

        links = total(self.link_of_row, len(self.link_first))
        shape = self.first, self.rest
        if self.first * self.rest <= 20 * len(links):  # Dense products win from about one cell in twenty.
            between = np.zeros(shape)
            between[self.link_first, self.link_rest] = links
        else:
            between = sparse.csr_array((links, self.link_rest, self.link_starts), shape=shape)
        rest = total(self.rest_cells, self.rest**2).reshape(self.rest, self.rest)
        return CrossProducts(self, total(self.levels[:1], self.first), links, between, rest)


@dataclass(frozen=True)
class CrossProducts:
    """Z'WZ in blocks: the largest factor's diagonal, its links with the rest, and the rest."""

    effects: RandomEffects
    diagonal: Floats
    links: Floats
    between: Floats | sparse.csr_array
    rest: Floats

    def times(self, columns: Floats) -> Floats:
        """Z'WZ times a matrix."""
        top, bottom = columns[: self.effects.first], columns[self.effects.first :]
        upper = self.diagonal[:, None] * top + self.between @ bottom
        return np.vstack([upper, self.between.T @ top + self.rest @ bottom])


class Posterior:
    """K, the covariance of the random effects given the data, for one variance per factor."""

    def __init__(self, cross: CrossProducts, variances: Floats) -> None:
        self.cross, self.effects = cross, cross.effects
        self._damping = 1 / (1 + variances[0] * cross.diagonal)
        self._first = variances[0] * self._damping
        absorbed = cross.between.T @ (cross.between * self._first[:, None])
        self._schur = cross.rest - absorbed
        sd = np.repeat(np.sqrt(variances[1:]), self.effects.sizes[1:])
        scale = np.outer(sd, sd)
        inverse, log_determinant = invert(self._schur * scale + np.eye(len(sd)))
        self._rest = inverse * scale
        self.log_determinant = log_determinant - float(np.log(self._damping).sum())
        """log |I + G Z'WZ|"""

    def times(self, values: Floats) -> Floats:
        """K times a vector or matrix."""
        first = self._first if values.ndim == 1 else self._first[:, None]
        top, bottom = values[: self.effects.first], values[self.effects.first :]
        rest = self._rest @ (bottom - self.cross.between.T @ (first * top))
        return np.concatenate([first * (top - self.cross.between @ rest), rest])

    @cached_property
    def _coupling(self) -> tuple[Floats, Floats]:
        """With B the `between` block and R the rest's block of K: BR at the links, and diag(BRB')."""
        effects = self.effects
        at_links = np.empty(len(effects.link_first))
        step = _CHUNK // max(effects.rest, 1)
        for start in range(0, effects.first, step):
            stop = min(start + step, effects.first)
            links = slice(effects.link_starts[start], effects.link_starts[stop])
            block = self.cross.between[start:stop] @ self._rest
            at_links[links] = block[effects.link_first[links] - start, effects.link_rest[links]]
        diagonal = np.bincount(effects.link_first, at_links * self.cross.links, effects.first)
        return at_links, diagonal.astype(float, copy=False)

    def variances(self) -> Floats:
        """The diagonal of K."""
        return np.concatenate([self._first + self._first**2 * self._coupling[1], self._rest.diagonal()])

    def row_variances(self) -> Floats:
        """The diagonal of ZKZ'."""
        first = self.effects.levels[0]
        linked = self._coupling[0][self.effects.link_of_row].sum(0)
        rest = self._rest.ravel()[self.effects.rest_cells].sum(0)
        return self.variances()[first] - 2 * self._first[first] * linked + rest

    def log_determinant_gradient(self) -> Floats:
        """The derivative of `log_determinant` in each variance."""
        first = self._damping * (self.cross.diagonal - self._damping * self._coupling[1])
        rest = self._schur.diagonal() - ((self._schur @ self._rest) * self._schur).sum(1)
        return self.effects.per_factor(np.concatenate([first, rest]))
