"""A formula's random terms, by unit: who has each response, and which effects vary with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl
from scipy import linalg, sparse

from ..shared_speakers import codes, crossed
from ..undefined import Undefined
from .fixed_effects import fixed_effects
from .formula import RandomTerm, Term
from .variables import Floats, Observations

MOST_EFFECTS = 12


@dataclass(frozen=True)
class Unit:
    """Listeners, speakers or the like, each of whom has a value of every effect."""

    name: str
    members: sparse.csr_array
    """The share of each level in each observation. Most units have one level in each, with a share of 1."""
    effects: list[str]
    columns: Floats
    """What the effects multiply in each observation, made orthonormal so that one start suits any scale."""
    basis: Floats
    """Turns the effects of `columns` into those that `effects` names."""
    blocks: list[int]
    """How many effects each group of correlated ones has."""

    @property
    def levels(self) -> int:
        return self.members.shape[1]  # pyright: ignore[reportOptionalSubscript]

    @property
    def size(self) -> int:
        return self.levels * len(self.effects)


def memberships(frame: pl.DataFrame, names: Sequence[str]) -> sparse.csr_array:
    """Each row's share in each combination of these columns' values, which are in sorted order.

    The entries of a list share their row equally. A null entry, which is an unknown member, gets no level.
    """
    cells = frame.select(names).with_columns(pl.lit(1.0).alias("#share")).with_row_index("#row")
    for name in (name for name in names if frame[name].dtype == pl.List):
        cells = cells.with_columns(pl.col("#share") / pl.col(name).list.len()).explode(name)
    cells = cells.drop_nulls()
    level = reduce(crossed, (codes(cells[name]) for name in names))
    places = cells["#row"].to_numpy().astype(np.int32), level.astype(np.int32)
    shape = frame.height, level.max(initial=-1) + 1
    return sparse.csr_array((cells["#share"].to_numpy(), places), shape=shape)


def units_of(frame: pl.DataFrame, groups: pl.DataFrame, random: Sequence[RandomTerm]) -> list[Unit]:
    """Slopes are read from `frame`, and units from `groups`. Raises `Undefined` for a unit with one level."""
    by_unit: dict[frozenset[str], list[RandomTerm]] = {}
    for part in random:
        by_unit.setdefault(frozenset(variable.name for variable in part.unit), []).append(part)
    return [_unit(frame, groups, parts[0].unit, parts) for parts in by_unit.values()]


def _unit(frame: pl.DataFrame, groups: pl.DataFrame, unit: Term, parts: Sequence[RandomTerm]) -> Unit:
    names = list(dict.fromkeys(variable.name for variable in unit))
    name, members = ":".join(names), Observations(frame).mean(memberships(groups, names))
    if members.shape[1] < 2:  # pyright: ignore[reportOptionalSubscript]
        raise Undefined(f"A random effect for each {name} needs at least two of them.")
    effects: list[str] = []
    blocks: list[Floats] = []
    for part in parts:
        design = fixed_effects(frame, part.terms, centred=False)
        effects += [design.names()[index] for index in design.kept]
        if len(effects) > MOST_EFFECTS:
            raise Undefined(
                f"Each {name} has {len(effects):,} random effects, and the limit is {MOST_EFFECTS}. "
                f"For a factor with many levels, write (1 | {name}:factor) in place of its slopes."
            )
        if len(design.kept):
            matrix = design.matrix.toarray()
            blocks += [matrix] if part.correlated else np.hsplit(matrix, len(design.kept))
    if not effects:
        raise Undefined(f"The random slope for each {name} is of a variable that is always 0.")
    roots = [np.linalg.cholesky(block.T @ block / len(block)) for block in blocks]
    basis = np.linalg.inv(np.asarray(linalg.block_diag(*roots))).T
    return Unit(name, members, effects, np.hstack(blocks) @ basis, basis, list(map(len, roots)))
