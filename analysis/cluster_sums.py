"""Sums over each two rows that share a cluster, from which `cluster_robust.py` makes its variance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import deadline
from .shared_foils import whole_df
from .shared_speakers import Codes, Ties, crossed

Floats = NDArray[np.float64]
Matrix = Any  # a NumPy array or a SciPy sparse array, with a column for each statistic

_ALL = 1 - 1e-9


@dataclass(frozen=True)
class Sums:
    """Sums over each two rows that share a cluster, with a row and a column for each statistic."""

    products: Callable[[Matrix], Floats]
    """Of the products of their influences, given those."""
    tied: Floats
    """Of the products of their weights: the share of all pairs of rows that are tied."""
    shares: Matrix
    """Each cluster's total weight."""
    signs: Floats | None = None
    """−1 for each cluster that is taken away, where there are some."""

    @classmethod
    def over(cls, by: sparse.csc_array, weights: Matrix) -> "Sums":
        shares = by @ weights
        return cls(lambda influence: sum_products(by @ influence), sum_products(shares), shares)

    @property
    def varied(self) -> NDArray[np.bool_]:
        """Whether each statistic has two or more listeners, or items, to generalise from."""
        return self.tied.diagonal() < _ALL

    @property
    def memberships(self) -> Floats:
        """How many of the added clusters a row is in, on average."""
        return (self.shares if self.signs is None else self.shares[self.signs > 0]).sum(0)

    def variance(self, products: Floats, used: NDArray[np.bool_]) -> Floats:
        """Influences add up to 0, which takes the share `tied` out of their products. This puts it back."""
        both = np.outer(used, used)
        return both * products / np.where(both, 1 - self.tied, 1)

    def addition(self, influence: Matrix, before: Floats, divisor: Floats) -> Floats:
        """What these ties add to a covariance. They never lower a variance."""
        added = (self.products(influence) + self.tied * before) / divisor
        np.fill_diagonal(added, added.diagonal().clip(0))
        return added

    def inverse_df(self, basis: "Sums") -> Floats:
        """From the effective number of clusters (Carter, Schnepel and Steigerwald 2017), less one.

        The clusters of `basis` stand in for those that are not known, as items do for speakers.
        """
        squares = self.shares * self.shares
        fourths = sum_products(squares, self.signs)
        scale = fourths.diagonal().clip(1e-300)
        df = whole_df(
            np.maximum(sum_products(self.shares, self.signs), basis.tied).diagonal() ** 2 / scale - 1
        )
        root = basis.varied / np.sqrt(scale * df)
        return fourths * np.outer(root, root)


class SpeakerSums:
    """Sums over the trials that share a speaker but no item, as items have counted the rest."""

    def __init__(self, ties: Ties, items: Codes) -> None:
        self._ties = ties
        self._sign = np.repeat([1.0, -1.0], [ties.added, ties.pairs.shape[1]])
        one_each = len(items) == items.max() + 1
        within = np.arange(len(ties.trial)) if one_each else crossed(ties.cluster, items[ties.trial])
        self._cluster = np.zeros(within.max(initial=-1) + 1, np.intp)
        self._cluster[within] = ties.cluster
        shape = len(self._cluster), len(items)
        self._within_items = sparse.csr_array((np.ones(len(within)), (within, ties.trial)), shape)
        self._over_items = adder(self._cluster, len(self._sign))

    def between_items(self, weights: Matrix, *, conditional: bool) -> Sums:
        """If `conditional`, a speaker who is in all of a statistic's rows ties none of them."""
        shares, fixed = self._within_items @ weights, None
        in_all = (self._over_items @ shares)[: self._ties.added] > _ALL
        if conditional and in_all.sum():
            alone = np.tile(np.arange(self._ties.added), (2, 1))
            one, other = np.hstack([alone, self._ties.pairs])[:, self._cluster]
            fixed = in_all[one] + in_all[other]

        def free(totals: Matrix) -> Matrix:
            return totals if fixed is None else totals - totals * fixed

        shares = free(shares)
        return Sums(
            lambda influence: self._between(free(self._within_items @ influence)),
            self._between(shares),
            self._over_items @ shares,
            self._sign,
        )

    def _between(self, totals: Matrix) -> Floats:
        return sum_products(self._over_items @ totals, self._sign) - sum_products(
            totals, self._sign[self._cluster]
        )


def adder(cluster: Codes, count: int | None = None) -> sparse.csc_array:
    """The matrix that adds up rows by their cluster."""
    shape = count or cluster.max(initial=-1) + 1, len(cluster)
    return sparse.csc_array((np.ones(len(cluster)), cluster, np.arange(len(cluster) + 1)), shape)


def sum_products(rows: Matrix, signs: Floats | None = None) -> Floats:
    deadline.check()
    found = rows.T @ (rows if signs is None else rows * signs[:, None])
    return found.toarray() if sparse.issparse(found) else found
