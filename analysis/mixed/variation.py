"""The random effects that a design calls for: the units that the data can tell apart, and their slopes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np
import polars as pl

from ..shared_speakers import codes, crossed
from .units import memberships
from .variables import OBSERVATION, Codes


@dataclass(frozen=True)
class Variation:
    """A unit, and the number of levels of each predictor whose effect may differ from one to the next."""

    unit: str
    slopes: Mapping[str, int]
    crossed: bool
    """Whether the data can also show that of their interactions."""
    levels: int
    responses: float
    """How many a level has, on average."""

    @property
    def effects(self) -> int:
        sizes = self.slopes.values()
        return prod(sizes) if self.crossed else 1 + sum(size - 1 for size in sizes)


def _combined(columns: Sequence[Codes], length: int) -> Codes:
    """One code from 0 for each combination that occurs."""
    return reduce(crossed, columns, np.zeros(length, np.intp))


def _count(*columns: Codes) -> int:
    return int(_combined(columns, len(columns[0])).max()) + 1


def variations(
    frame: pl.DataFrame,
    groups: pl.DataFrame,
    predictors: Sequence[str],
    covariates: Collection[str],
    constant: Mapping[str, Collection[str]],
) -> list[Variation]:
    """What varies with each of the units that are the columns of `groups`.

    A unit gets the slopes of the `predictors` that vary within it, apart from its entry in `constant`: a foil
    is heard beside targets of both sexes, but has one. A unit is left out where the data cannot tell it from
    an earlier one, the residual, or the factors, which are the predictors other than `covariates`.
    """
    observation = pl.col(OBSERVATION) if OBSERVATION in frame.columns else pl.int_range(pl.len())
    # An observation that lies in two levels of a factor is in a cell of its own.
    ranks = frame.select(observation.alias(OBSERVATION), **{name: codes(frame[name]) for name in predictors})
    sizes = {name: ranks[name].n_unique() for name in predictors}
    first = ranks[OBSERVATION].is_first_distinct()
    ends = ranks.group_by(OBSERVATION, maintain_order=True).agg(
        pl.min(name) * sizes[name] + pl.max(name) for name in predictors
    )
    values = {name: codes(ends[name]) for name in predictors}
    cell = _combined([values[name] for name in predictors if name not in covariates], ends.height)
    groups = groups.filter(first)

    found: list[Variation] = []
    earlier: list[set[float]] = []
    for unit in groups.columns:
        row, level = np.array(memberships(groups, [unit]).nonzero(), np.intp)
        if not len(row) or not 1 < (levels := int(level.max()) + 1) < len(row):
            continue
        is_fixed = levels <= cell.max() + 1 and _count(level, cell[row]) == _count(cell[row])
        if is_fixed or (marks := _fingerprints(row, level, len(cell))) in earlier:
            continue
        earlier.append(marks)
        # A slope needs a level with several values, and more responses than the levels have effects.
        held = {
            name: _count(level, values[name][row])
            for name in predictors
            if name not in constant.get(unit, ())
        }
        within = [
            name
            for name, count in held.items()
            if levels < count and (2 * levels if name in covariates else count) < len(row)
        ]
        in_cells = _count(level, *(values[name][row] for name in within)) < len(row)
        slopes = {name: sizes[name] for name in within}
        found.append(Variation(unit, slopes, in_cells, levels, len(row) / levels))
    return found


def _fingerprints(row: Codes, level: Codes, rows: int) -> set[float]:
    """For each level, the sum of an arbitrary number for each of its responses."""
    return set(np.bincount(level, np.random.default_rng(0).integers(2**30, size=rows)[row]).tolist())
