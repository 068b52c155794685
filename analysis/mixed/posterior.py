"""K = (Z'WZ + G⁻¹)⁻¹, the covariance of the random effects given the data, from which all else follows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.linalg import lapack

from .. import deadline
from ..undefined import Undefined
from .random_effects import CHUNK, CrossProducts, each_level
from .variables import Floats

_LEAST_SD = 1e-7


def _factor(matrix: Floats) -> tuple[Floats, float]:
    """The lower Cholesky factor and the log determinant."""
    deadline.check()
    if not matrix.size:
        return matrix, 0.0
    factor, failed = lapack.dpotrf(matrix.T, lower=1)  # pyright: ignore[reportAttributeAccessIssue]
    if failed:
        raise Undefined("The data do not identify the model's parameters.")
    return factor, 2 * float(np.log(factor.diagonal()).sum())


def _inverse(factor: Floats) -> Floats:
    deadline.check()
    if not factor.size:
        return factor
    half, _ = lapack.dpotri(factor, lower=1)  # pyright: ignore[reportAttributeAccessIssue]
    whole = np.add(half, half.T, order="C")
    np.fill_diagonal(whole, half.diagonal())
    return whole


def invert(matrix: Floats) -> tuple[Floats, float]:
    """The inverse and log determinant of a positive definite matrix. Raises `Undefined` if it is not."""
    factor, log_determinant = _factor(matrix)
    return _inverse(factor), log_determinant


def _invert_each(blocks: Floats) -> tuple[Floats, float]:
    """The same for every level's block at once, by Gauss-Jordan sweeps. LAPACK would take a call for each."""
    swept, log_determinant = blocks.copy(), 0.0
    for effect in range(len(blocks)):
        row = swept[effect].copy()
        log_determinant += float(np.log(row[effect]).sum())
        scaled = row / row[effect]
        swept -= row[:, None] * scaled
        swept[effect] = swept[:, effect] = scaled
        swept[effect, effect] = -1 / row[effect]
    return -swept, log_determinant


def _product(left: Floats, right: Floats) -> Floats:
    return np.einsum("abl,bcl->acl", left, right)


@dataclass(frozen=True)
class Prior:
    """G, as its principal axes and the variance along each."""

    axes: Floats
    variances: Floats

    @cached_property
    def root(self) -> Floats:
        """A square root of G. It is kept just clear of singular, so that it has an inverse."""
        return self.axes * np.maximum(np.sqrt(self.variances), _LEAST_SD)

    @cached_property
    def inverse_root(self) -> Floats:
        return (self.axes / np.maximum(np.sqrt(self.variances), _LEAST_SD)).T

    @property
    def matrix(self) -> Floats:
        return (self.axes * self.variances) @ self.axes.T


class Posterior:
    """K for one G and W. The first unit is eliminated level by level, which leaves a dense system."""

    def __init__(self, cross: CrossProducts, prior: Prior) -> None:
        self.cross, self.prior, self.effects = cross, prior, cross.effects
        effects, lead = self.effects, self.effects.effect_spans[0]
        root = prior.root[lead, lead]
        self._identity = np.eye(len(root))[:, :, None]
        inverse, own_volume = _invert_each(_sandwich(root.T, cross.own) + self._identity)
        self._first = _sandwich(root, inverse)
        self._pulled = effects.between(self._at_links(self._first, cross.links))
        schur = cross.rest - cross.between.T @ self._pulled
        self._half = effects.mix_columns(prior.root.T, schur)
        whole = effects.mix(prior.root.T, self._half, 1)
        whole.flat[:: effects.rest + 1] += 1
        self._factor, volume = _factor(whole)
        self.log_determinant = own_volume + volume
        """log |I + G Z'WZ|"""

    def _at_links(self, blocks: Floats, links: Floats) -> Floats:
        return np.einsum("abk,bk->ak", blocks.take(self.effects.link_level, 2), links)

    def times(self, values: Floats) -> Floats:
        """K times a vector or matrix."""
        effects, root = self.effects, self.prior.root
        top, rest = values[: effects.first], values[effects.first :]
        if rest.size:
            rest = effects.mix(root.T, rest - self._pulled.T @ top, 1)
            solved, _ = lapack.dpotrs(self._factor, rest, lower=1)  # pyright: ignore[reportAttributeAccessIssue]
            rest = effects.mix(root, solved, 1)
        return np.concatenate([each_level(self._first, top) - self._pulled @ rest, rest])

    @cached_property
    def _whitened(self) -> Floats:
        return _inverse(self._factor)

    @cached_property
    def _rest(self) -> Floats:
        """R, the block of K for all units but the first."""
        half = self.effects.mix(self.prior.root, self._whitened, 1)
        return self.effects.mix_columns(self.prior.root, half)

    @cached_property
    def _coupling(self) -> tuple[Floats, Floats]:
        """With B the `between` block: BR at the links, and each level's block of BRB'."""
        effects, links, levels = self.effects, self.cross.links, self.effects.lead.levels
        at_links, blocks = np.empty(links.shape), np.zeros(self._first.shape)
        if not effects.rest:
            return at_links, blocks
        if effects.link_runs:
            for run in effects.link_runs:
                deadline.check()
                columns = effects.link_column[run]
                cells = self._rest.take(columns[:, :, None] * effects.rest + columns[:, None])
                at_links[:, run] = (links[:, run].transpose(1, 0, 2) @ cells).transpose(1, 0, 2)
        else:
            step = CHUNK // effects.rest
            for effect, start in product(range(len(links)), range(0, levels, step)):
                deadline.check()
                stop = min(start + step, levels)
                own = slice(effects.link_starts[start], effects.link_starts[stop])
                block = self.cross.between[effect * levels + start : effect * levels + stop] @ self._rest
                at_links[effect, own] = block[effects.link_level[own] - start, effects.link_column[own]]
        return at_links, np.add.reduceat(at_links[:, None] * links, effects.link_starts[:-1], axis=2)

    def _own(self) -> Floats:
        return self._first + _product(_product(self._first, self._coupling[1]), self._first)

    def blocks(self) -> list[Floats]:
        """For each unit, each level's block of K."""
        effects, found = self.effects, [self._own()]
        for unit, span in zip(effects.units[1:], effects.spans[1:], strict=True):
            own = slice(span.start - effects.first, span.stop - effects.first)
            found.append(
                np.einsum("albl->abl", self._rest[own, own].reshape((len(unit.effects), unit.levels) * 2))
            )
        return found

    def row_variances(self) -> Floats:
        """The diagonal of ZKZ'."""
        return self.effects.row_squares(
            self._own(), -self._at_links(self._first, self._coupling[0]), self._rest
        )

    def log_determinant_gradient(self) -> Floats:
        """The derivative of `log_determinant` in G."""
        effects, lead = self.effects, self.effects.effect_spans[0]
        # The derivative in G's root needs no further product of two dense matrices.
        gradient = effects.gather(self._half, self._whitened, 1) @ self.prior.inverse_root
        left = self._identity - _product(self.cross.own, self._first)
        own = self.cross.own - _product(self._coupling[1], left.transpose(1, 0, 2))
        gradient[lead, lead] = np.einsum("abl,bcl->ac", left, own)
        return (gradient + gradient.T) / 2


def _sandwich(matrix: Floats, blocks: Floats) -> Floats:
    """M B M' for each level's block B."""
    return matrix @ np.tensordot(matrix, blocks, 1)
