"""The sparse design matrix of some terms: sorted levels, treatment coding, and columns in R's order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
import polars as pl
from scipy import linalg, sparse

from ..undefined import Undefined
from .formula import Term, Variable, variables_of
from .variables import Codes, Factor, Floats, Observations, evaluate

MOST_COEFFICIENTS = 2500
_ALIASED = 1e-9

Column = tuple[tuple[Variable, str | None], ...]
"""The variables that are multiplied in a column, with each factor's level."""


@dataclass(frozen=True)
class FixedEffects:
    """A design. Empty cells make some columns redundant: `matrix` holds only those listed in `kept`."""

    values: dict[Variable, Factor | Floats]
    """Each variable in the frame's rows. A covariate is less its entry in `centres`."""
    centres: dict[Variable, float]
    columns: list[Column]
    terms: dict[Term, range]
    """The columns of each term, counting redundant ones."""
    matrix: sparse.csr_array
    kept: Codes
    aliases: Floats
    """Every column, as a combination of the kept ones."""

    @property
    def factors(self) -> dict[Variable, Factor]:
        return {variable: value for variable, value in self.values.items() if isinstance(value, Factor)}

    def names(self) -> list[str]:
        """A name for every column, such as `task=lineup:speaker=S01`."""
        return [_name(column, ":") or "intercept" for column in self.columns]

    def describe(self, row: int) -> str:
        """Name the levels of one row of the frame."""
        return _name(tuple((v, factor.levels[factor.codes[row]]) for v, factor in self.factors.items()), ", ")

    def empty_cells(self) -> list[str]:
        """The combinations of levels without a row, in the model's largest interactions of factors."""
        if len(self.kept) == len(self.columns):
            return []
        factors = self.factors
        crossed = [term for term in self.terms if len(term) > 1 and set(term) <= set(factors)]
        empty = []
        for term in (term for term in crossed if not any(set(term) < set(other) for other in crossed)):
            seen = np.zeros([len(factors[variable].levels) for variable in term], bool)
            seen[tuple(factors[variable].codes for variable in term)] = True
            empty += [
                _name(tuple((v, factors[v].levels[i]) for v, i in zip(term, cell, strict=True)), ", ")
                for cell in np.argwhere(~seen)
            ]
        return empty

    def average_rows(self, fixed: Mapping[Variable, Codes], count: int) -> Floats:
        """Rows at the given levels, with other factors' levels weighted equally, and mean covariates."""
        shares: dict[tuple[Variable, str | None], Floats | float] = {}
        for variable, value in self.values.items():
            if isinstance(value, Factor):
                for code, level in enumerate(value.levels):
                    chosen = variable in fixed
                    shares[variable, level] = (
                        1.0 * (fixed[variable] == code) if chosen else 1 / len(value.levels)
                    )
            else:
                shares[variable, None] = float(value.mean())
        ones = np.ones(count)
        return np.column_stack(
            [prod((shares[part] for part in column), start=ones) for column in self.columns]
        )

    def coefficient_rows(self) -> Floats:
        """The coefficients of the covariates as they were given, as combinations of those of the columns."""
        place = {column: index for index, column in enumerate(self.columns)}
        rows = np.eye(len(place))
        for variable, centre in self.centres.items():
            for column, index in place.items():
                if (variable, None) in column:
                    rows[place[tuple(part for part in column if part[0] != variable)]] -= centre * rows[index]
        return rows


def _name(column: Column, separator: str) -> str:
    return separator.join(v.label if level is None else f"{v.label}={level}" for v, level in column)


def _skipped_levels(terms: Sequence[Term], factors: Sequence[Variable]) -> dict[tuple[Term, Variable], int]:
    """R's rule: a factor loses its first level in a term if the rest of that term lies in an earlier one."""
    skipped, has_constant = {}, () in terms
    for position, term in enumerate(terms):
        for factor in (variable for variable in term if variable in factors):
            rest = set(term) - {factor}
            covered = not rest or any(rest <= set(earlier) for earlier in terms[:position])
            skipped[term, factor], has_constant = int(covered and has_constant), True
    return skipped


def fixed_effects(frame: pl.DataFrame, terms: Sequence[Term], *, centred: bool = True) -> FixedEffects:
    """Build the design from a frame without nulls. A factor with one level adds no column.

    Raises `Undefined` for more than `MOST_COEFFICIENTS` columns.
    """
    values = {variable: evaluate(frame, variable) for variable in variables_of(terms)}
    factors = {variable: value for variable, value in values.items() if isinstance(value, Factor)}
    # A covariate far from 0 would lose its digits in the cross-products. Moving it leaves the model the same
    # if every interaction comes with its lower terms.
    movable = centred and all(tuple(v for v in term if v != gone) in terms for term in terms for gone in term)
    centres = {v: float(x.mean()) for v, x in values.items() if movable and not isinstance(x, Factor)}
    values |= {v: x - centres[v] for v, x in values.items() if v in centres and not isinstance(x, Factor)}

    skipped = _skipped_levels(terms, list(factors))
    levels = [
        [factors[v].levels[skipped[term, v] :] if v in factors else [None] for v in term] for term in terms
    ]
    if (width := sum(prod(map(len, each)) for each in levels)) > MOST_COEFFICIENTS:
        raise Undefined(
            f"The model has {width:,} coefficients, and the limit is {MOST_COEFFICIENTS:,}. "
            "Use fewer factors, or a subset."
        )

    # A row has at most one non-zero in each term: none where any factor is at a skipped level.
    columns: list[Column] = []
    spans: dict[Term, range] = {}
    places, entries = np.empty((frame.height, len(terms)), np.int32), np.ones((frame.height, len(terms)))
    for position, (term, each) in enumerate(zip(terms, levels, strict=True)):
        place, stride = len(columns), 1
        for variable, own in zip(term, each, strict=True):
            if isinstance(value := values[variable], Factor):
                code = value.codes - skipped[term, variable]
                place, stride, value = place + code * stride, stride * len(own), code >= 0
            entries[:, position] *= value
        places[:, position], spans[term] = place, range(len(columns), len(columns) + stride)
        columns += [tuple(zip(term, cell[::-1], strict=True)) for cell in product(*each[::-1])]
    present = entries != 0
    starts = np.concatenate([[0], np.cumsum(present.sum(1))])
    matrix = sparse.csr_array((entries[present], places[present], starts), shape=(frame.height, width))
    matrix = Observations(frame).mean(matrix)

    gram = (matrix.T @ matrix).toarray()
    kept = independent_columns(gram)
    if len(kept) == width:
        return FixedEffects(values, centres, columns, spans, matrix, kept, np.eye(width))
    aliases = linalg.cho_solve(linalg.cho_factor(gram[np.ix_(kept, kept)]), gram[kept])
    return FixedEffects(values, centres, columns, spans, sparse.csr_array(matrix[:, kept]), kept, aliases)


def independent_columns(gram: Floats) -> Codes:
    """Given X'X, the columns of X that are no combination of earlier ones."""
    factor = np.zeros_like(gram)
    floor = _ALIASED * gram.diagonal()
    kept: list[int] = []
    for column in range(len(gram)):
        earlier = factor[: len(kept), column:]
        rest = gram[column, column:] - earlier[:, 0] @ earlier
        if rest[0] > floor[column]:
            factor[len(kept), column:] = rest / np.sqrt(rest[0])
            kept.append(column)
    return np.array(kept, np.intp)
