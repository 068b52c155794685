"""Z, the design of the random effects, and its cross-products Z'WZ.

The largest unit with one level in each response comes first. Its part of Z'WZ is a small block for each
level, so only the other units need a dense matrix: 25,000 trials by 13 listeners cost a 13 by 13 inverse.
A unit's columns hold its first effect for every level, then its second, and so on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from .. import deadline
from ..shared_speakers import codes
from ..undefined import Undefined
from .units import Unit
from .variables import Codes, Floats

MOST_DENSE_EFFECTS = 6000
MOST_PRODUCTS = 150_000_000
CHUNK = 4_000_000

Matrix = Floats | sparse.csr_array


def _slots(unit: Unit, start: int) -> tuple[Codes, Floats]:
    """The columns and values of a unit's part of Z, with zeros that give every row the same number."""
    members = unit.members
    counts = np.diff(members.indptr)
    slot = np.arange(counts.max())
    entry = members.indptr[:-1, None] + slot
    levels = members.indices.take(entry, mode="clip")
    shares = members.data.take(entry, mode="clip") * (slot < counts[:, None])
    starts = start + unit.levels * np.arange(len(unit.effects), dtype=np.int32)
    columns, values = starts[:, None] + levels[:, None], unit.columns[:, :, None] * shares[:, None]
    return columns.reshape(len(counts), -1), values.reshape(len(counts), -1)


def _by_rows(columns: Codes, values: Floats, width: int) -> sparse.csr_array:
    starts = np.arange(len(values) + 1) * values.shape[1]
    matrix = sparse.csr_array((values.flatten(), columns.flatten(), starts), shape=(len(values), width))
    matrix.eliminate_zeros()
    return matrix


class RandomEffects:
    """The units, and where their effects lie in Z. Raises `Undefined` for two units of very many levels."""

    def __init__(self, units: Sequence[Unit], rows: int) -> None:
        single = [unit for unit in units if (np.diff(unit.members.indptr) == 1).all()]
        # Without such a unit, one that has no effects stands in.
        nobody = Unit("", sparse.csr_array(np.ones((rows, 1))), [], np.empty((rows, 0)), np.empty((0, 0)), [])
        self.lead = max(single, key=lambda unit: unit.size, default=nobody)
        self.units = [self.lead, *(unit for unit in units if unit is not self.lead)]
        self.first, self.rest = self.lead.size, sum(unit.size for unit in self.units[1:])
        if self.rest > MOST_DENSE_EFFECTS:
            raise Undefined(
                f"Besides the largest, the random units have {self.rest:,} intercepts and slopes, "
                f"and the limit is {MOST_DENSE_EFFECTS:,}. Use a subset, or fewer random terms."
            )
        self.spans = _spans([unit.size for unit in self.units])
        self.effect_spans = _spans([len(unit.effects) for unit in self.units])
        """Where each unit lies in G, which has a row and a column for each effect."""
        self.blocks = _spans([size for unit in self.units for size in unit.blocks])

        slots = [_slots(unit, span.start) for unit, span in zip(self.units, self.spans, strict=True)]
        self._columns, self._values = (np.hstack(parts) for parts in zip(*slots, strict=True))
        self.matrix = _by_rows(self._columns, self._values, self.first + self.rest)
        self.totals = self.matrix.T

        # A link is a level of the first unit and a column of another that share a row.
        levels, count = self.lead.levels, len(self.lead.effects)
        keys = self.lead.members.indices[:, None] * np.int64(self.rest) + (
            self._columns[:, count:] - self.first
        )
        self._dense = levels * self.rest <= 50_000
        links, link_of_row = np.arange(levels * self.rest * self._dense), keys
        if not self._dense:
            link_of_row = codes(pl.Series(keys.ravel()))
            links = np.empty(link_of_row.max() + 1, np.intp)
            links[link_of_row] = keys.ravel()
        self._link_of_row = link_of_row.reshape(keys.shape)
        self.link_level, self.link_column = np.divmod(links, max(self.rest, 1))
        self.link_starts = np.searchsorted(self.link_level, np.arange(levels + 1))
        self._shapes = [(count, count, levels), (count, len(links)), (self.rest, self.rest)]
        self._parts = _spans([int(np.prod(shape)) for shape in self._shapes])
        others = self._others = keys.shape[1]
        self._products_per_row = count * (count + others) + others * (others + 1) // 2

    def between(self, links: Floats) -> Matrix:
        """The matrix of the first unit's columns by the others', from its values at each effect's links."""
        shape, count = (self.first, self.rest), len(links)
        if self._dense:
            return links.reshape(shape)
        starts = np.concatenate([[0], np.cumsum(np.tile(np.diff(self.link_starts), count))])
        matrix = sparse.csr_array((links.ravel(), np.tile(self.link_column, count), starts), shape=shape)
        # Dense products win from about one cell in twenty.
        return matrix.toarray() if self.first * self.rest <= 20 * links.size else matrix

    @cached_property
    def link_runs(self) -> list[Codes]:
        """Where levels have few links, arrays with a row of them for each level that has the same number."""
        counts = np.diff(self.link_starts)
        if self._dense or counts @ counts > self.lead.levels * self.rest**2 / 200:
            return []
        runs = []
        for count in np.unique(counts).tolist():
            links = self.link_starts[:-1][counts == count, None] + np.arange(count)
            runs += np.array_split(links, min(links.size * count // 200_000 + 1, len(links)))
        return runs

    def _chunks(self) -> Iterator[sparse.csr_array]:
        """For runs of rows, what each row adds to the entries of `CrossProducts`, laid end to end."""
        count, levels = len(self.lead.effects), self.lead.levels
        own, other = np.indices((count, count)).reshape(2, -1)
        effect, slot = np.indices((count, self._others)).reshape(2, -1)
        low, high = np.add(np.triu_indices(self._others), count)
        left, right = np.concatenate([own, effect, low]), np.concatenate([other, slot + count, high])
        # The rest's block is later added to its transpose, which would count its diagonal twice.
        share = np.concatenate([np.ones(len(own) + len(slot)), np.where(low == high, 0.5, 1)])
        step = CHUNK // max(self._products_per_row, 1)
        for rows in (slice(start, start + step) for start in range(0, len(self._values), step)):
            deadline.check()
            columns, values = self._columns[rows] - self.first, self._values[rows]
            entries = [
                (own * count + other) * levels + self.lead.members.indices[rows, None],
                self._parts[1].start + effect * len(self.link_level) + self._link_of_row[rows][:, slot],
                self._parts[2].start + columns[:, low] * self.rest + columns[:, high],
            ]
            yield _by_rows(
                np.hstack(entries), values[:, left] * values[:, right] * share, self._parts[2].stop
            )

    @cached_property
    def _products(self) -> tuple[sparse.csr_array, sparse.csc_array]:
        """All the chunks and their transpose, kept for a fit whose weights change."""
        if (count := self._products_per_row * len(self._values)) > MOST_PRODUCTS:
            raise Undefined(
                f"The responses times the pairs of random effects in each are {count:,}, and the limit is "
                f"{MOST_PRODUCTS:,}. Use a subset, fewer random terms, or a gaussian model."
            )
        products = sparse.csr_array(sparse.vstack(list(self._chunks()), format="csr"))
        return products, products.T

    def cross_products(self, weights: Floats | None = None) -> "CrossProducts":
        """Z'WZ, or Z'Z."""
        if weights is None:
            entries = np.asarray(sum(chunk.sum(0) for chunk in self._chunks()), float)
        else:
            entries = self._products[1] @ weights
        own, links, rest = (
            entries[p].reshape(shape) for p, shape in zip(self._parts, self._shapes, strict=True)
        )
        return CrossProducts(self, own, links, self.between(links), rest + rest.T)

    def row_squares(self, own: Floats, links: Floats, rest: Floats) -> Floats:
        """The diagonal of ZKZ', for a symmetric K in the parts of `CrossProducts`."""
        return self._products[0] @ np.concatenate([own.ravel(), 2 * links.ravel(), 2 * rest.ravel()])

    def mix(self, matrix: Floats, values: Floats, skip: int = 0) -> Floats:
        """Multiply each level's effects by its unit's block of a matrix shaped like G.

        `values` has a row for each column of Z, or with `skip=1` for each beyond the first unit's.
        """
        mixed, offset = np.empty(values.shape), self.first * skip
        for span, own in zip(self.spans[skip:], self.effect_spans[skip:], strict=True):
            if count := own.stop - own.start:
                rows = slice(span.start - offset, span.stop - offset)
                np.matmul(matrix[own, own], values[rows].reshape(count, -1), mixed[rows].reshape(count, -1))
        return mixed

    def mix_columns(self, matrix: Floats, values: Floats) -> Floats:
        """`mix` for the columns of a square matrix over the later units, which spares transposing it."""
        mixed = np.empty(values.shape)
        for span, own in zip(self.spans[1:], self.effect_spans[1:], strict=True):
            columns = slice(span.start - self.first, span.stop - self.first)
            shape = self.rest, own.stop - own.start, -1
            np.matmul(matrix[own, own], values[:, columns].reshape(shape), mixed[:, columns].reshape(shape))
        return mixed

    def gather(self, left: Floats, right: Floats, skip: int = 0) -> Floats:
        """The sum over levels of the products of their effects in `left` and `right`, shaped like G."""
        total, offset = np.zeros((self.effect_spans[-1].stop,) * 2), self.first * skip
        for span, own in zip(self.spans[skip:], self.effect_spans[skip:], strict=True):
            if count := own.stop - own.start:
                rows = slice(span.start - offset, span.stop - offset)
                total[own, own] = left[rows].reshape(count, -1) @ right[rows].reshape(count, -1).T
        return total

    @cached_property
    def entries(self) -> tuple[Codes, Codes]:
        """The rows and columns of the parameters in G: the lower triangle of each block."""
        free = np.zeros((self.effect_spans[-1].stop,) * 2, bool)
        for block in self.blocks:
            free[block, block] = True
        rows, columns = np.nonzero(np.tril(free))
        return rows, columns

    def moves(self, values: Floats) -> Floats:
        """A column for each parameter in G: the derivative in it of G times `values`."""
        by_effect = [
            slice(start, start + unit.levels)
            for unit, span in zip(self.units, self.spans, strict=True)
            for start in range(span.start, span.stop, unit.levels)
        ]
        moved = np.zeros((len(values), len(self.entries[0])))
        for parameter, (row, column) in enumerate(zip(*self.entries, strict=True)):
            moved[by_effect[row], parameter] = values[by_effect[column]]
            moved[by_effect[column], parameter] = values[by_effect[row]]
        return moved


def _spans(sizes: Sequence[int]) -> list[slice]:
    ends = np.cumsum(sizes, dtype=int).tolist()
    return [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]


def each_level(blocks: Floats, values: Floats) -> Floats:
    """Multiply the first unit's rows of `values` by each level's block. The levels are the last axis."""
    shaped = values.reshape(*blocks.shape[1:], *values.shape[1:])
    return np.einsum("abl,bl...->al...", blocks, shaped).reshape(values.shape)


@dataclass(frozen=True)
class CrossProducts:
    """Z'WZ in parts: the first unit's block for each level, its links with the rest, and the rest."""

    effects: RandomEffects
    own: Floats
    links: Floats
    between: Matrix
    rest: Floats

    def times(self, values: Floats) -> Floats:
        """Z'WZ times a vector or matrix."""
        top, bottom = values[: self.effects.first], values[self.effects.first :]
        upper = each_level(self.own, top) + self.between @ bottom
        return np.concatenate([upper, self.between.T @ top + self.rest @ bottom])
