"""The sparse design matrix of a factorial model: sorted levels, treatment coding, columns in R's order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import prod

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import linalg, sparse

from ..undefined import Undefined

MOST_COEFFICIENTS = 2500
_ALIASED = 1e-9

Floats = NDArray[np.float64]
Term = tuple[str, ...]


@dataclass(frozen=True)
class FixedEffects:
    """A design. Empty cells make some columns redundant: `matrix` holds only those listed in `kept`."""

    levels: dict[str, list[str]]
    cells: NDArray[np.intp]
    """The level of each factor in each row."""
    terms: dict[Term, range]
    """The columns of each term, the intercept `()` first, counting redundant ones."""
    matrix: sparse.csr_array
    kept: NDArray[np.intp]
    aliases: Floats
    """Every column, as a combination of the kept ones."""

    def names(self) -> list[str]:
        """A name for every column, such as `task=lineup:speaker=S01`."""
        return [
            ":".join(reversed(parts)) or "intercept"
            for term in self.terms
            for parts in product(*([f"{f}={level}" for level in self.levels[f][1:]] for f in term[::-1]))
        ]

    def describe(self, cell: Sequence[int] | NDArray[np.intp]) -> str:
        """Name one combination of levels."""
        return ", ".join(f"{f}={levels[i]}" for (f, levels), i in zip(self.levels.items(), cell, strict=True))

    def empty_cells(self) -> list[str]:
        """The combinations of levels without a row, in a model that has their interaction."""
        if tuple(self.levels) not in self.terms or len(self.kept) == self.aliases.shape[1]:
            return []
        seen = np.zeros([len(levels) for levels in self.levels.values()], bool)
        seen[tuple(self.cells.T)] = True
        return [self.describe(cell) for cell in np.argwhere(~seen)]

    def average_rows(self, fixed: Mapping[str, NDArray[np.intp]], count: int) -> Floats:
        """Rows of the design at the given levels, with equal weight on the levels of the other factors."""
        blocks = []
        for term in self.terms:
            block = np.ones((count, 1))
            for factor in term:
                size = len(self.levels[factor])
                share = np.eye(size)[fixed[factor]] if factor in fixed else np.full((count, size), 1 / size)
                block = (share[:, 1:, None] * block[:, None, :]).reshape(count, -1)
            blocks.append(block)
        return np.hstack(blocks)


def fixed_effects(frame: pl.DataFrame, factors: Sequence[str], *, interactions: bool = True) -> FixedEffects:
    """Build the design for these columns, which hold no nulls. A factor with one level adds no term.

    Raises `Undefined` without rows, or with more than `MOST_COEFFICIENTS` columns.
    """
    if frame.is_empty():
        raise Undefined("There are no responses to fit.")
    levels: dict[str, list[str]] = {}
    cells = np.empty((frame.height, len(factors)), np.intp)
    for position, factor in enumerate(factors):
        labels = frame[factor].unique().sort().cast(pl.String)
        levels[factor] = labels.to_list()
        cells[:, position] = frame[factor].cast(pl.String).cast(pl.Enum(labels)).to_physical().to_numpy()

    terms: dict[Term, range] = {}
    width = 0
    for order in range(len(factors) + 1 if interactions else 2):
        for term in combinations(factors, order):
            size = prod(len(levels[factor]) - 1 for factor in term)
            terms[term] = range(width, width + size)
            width += size
    if width > MOST_COEFFICIENTS:
        raise Undefined(
            f"The model has {width:,} coefficients, and the limit is {MOST_COEFFICIENTS:,}. "
            "Use fewer factors, or a subset."
        )

    # A row has at most one non-zero in each term: none where any factor is at its first level.
    columns = np.empty((frame.height, len(terms)), np.int32)
    present = np.ones(columns.shape, bool)
    for position, (term, span) in enumerate(terms.items()):
        column, stride = span.start, 1
        for factor in term:
            level = cells[:, factors.index(factor)]
            present[:, position] &= level > 0
            column, stride = column + (level - 1) * stride, stride * (len(levels[factor]) - 1)
        columns[:, position] = column
    starts = np.concatenate([[0], np.cumsum(present.sum(1))])
    matrix = sparse.csr_array((np.ones(starts[-1]), columns[present], starts), shape=(frame.height, width))

    gram = (matrix.T @ matrix).toarray()
    kept = independent_columns(gram)
    if len(kept) == width:
        return FixedEffects(levels, cells, terms, matrix, kept, np.eye(width))
    aliases = linalg.solve(gram[np.ix_(kept, kept)], gram[kept], assume_a="pos")
    return FixedEffects(levels, cells, terms, sparse.csr_array(matrix[:, kept]), kept, aliases)


def independent_columns(gram: Floats) -> NDArray[np.intp]:
    """Given X'X, the columns of X that are no combination of earlier ones."""
    factor = np.zeros_like(gram)
    floor = _ALIASED * np.maximum(gram.diagonal(), _ALIASED * gram.max(initial=0))
    kept: list[int] = []
    for column in range(len(gram)):
        earlier = factor[: len(kept), column:]
        rest = gram[column, column:] - earlier[:, 0] @ earlier
        if rest[0] > floor[column]:
            factor[len(kept), column:] = rest / np.sqrt(rest[0])
            kept.append(column)
    return np.array(kept, np.intp)
