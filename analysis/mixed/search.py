"""The search for G, the covariance of the random effects, and for any parameters beside it.

It is Newton's method in G's own entries, which starts from the average information and refines it by BFGS.
G must stay positive semidefinite. A variance that is pressed towards 0 gets extra curvature, as in Coleman
and Li's affine scaling, so a singular optimum is reached as quickly as any other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Protocol, TypeVar

import numpy as np

from ..undefined import Undefined
from .posterior import Prior
from .random_effects import RandomEffects
from .variables import Floats

MOST_VARIANCES = 100
SINGULAR = 1e-8
"""A variance below this share of the residual's is zero, as in lme4's `isSingular`."""

_MOST_STEPS = 200
_LARGEST_VARIANCE = 1e7
_ROUNDING = 1e-13
_NEAR_ENOUGH = 1e-4
_NUDGE = 2e-5


class Evaluation(Protocol):
    """A criterion at one G and one value of the free parameters."""

    value: float

    @cached_property
    def gradient(self) -> tuple[Floats, Floats]:
        """In G, as a symmetric matrix, and in the free parameters."""
        ...

    @cached_property
    def covariance(self) -> Floats:
        """Of the coefficients, were G known."""
        ...

    def curvature(self) -> Floats:
        """A positive semidefinite guess at the Hessian, in G's entries and then the free parameters."""
        ...


E = TypeVar("E", bound=Evaluation)


@dataclass(frozen=True)
class Sensitivity:
    """The surroundings of an optimum, in the parameters of G that are not held at 0, then the free ones."""

    inverse_hessian: Floats
    covariance_slopes: Floats
    """The derivative of the coefficients' covariance in each of those parameters of G."""


class Search(Generic[E]):
    """Finds the minimum. Raises `Undefined` where there is none."""

    def __init__(self, effects: RandomEffects, criterion: Callable[[Prior, Floats], E], free: Floats) -> None:
        self._blocks = [block for block in effects.blocks if block.stop - block.start > 1]
        self._rows, self._columns = effects.entries
        if len(self._rows) > MOST_VARIANCES:
            raise Undefined(
                f"The model has {len(self._rows)} variances and correlations, and the limit is "
                f"{MOST_VARIANCES}. Use fewer slopes, or uncorrelated ones, with ||."
            )
        self._copies = np.where(self._rows == self._columns, 1.0, 2.0)
        self._at = criterion
        # A variance that is too large is put right in one step, and one that is too small only doubles.
        size = effects.effect_spans[-1].stop
        self.prior, self.free = Prior(np.eye(size), np.full(size, 0.5)), free
        self.best = self._at(self.prior, free)
        self._hessian = self.best.curvature()
        self._descend()

    def _symmetric(self, entries: Floats) -> Floats:
        matrix = np.zeros(self.prior.axes.shape)
        matrix[self._rows, self._columns] = matrix[self._columns, self._rows] = entries
        return matrix

    def _flat(self, evaluation: E) -> Floats:
        in_g, in_free = evaluation.gradient
        return np.concatenate([in_g[self._rows, self._columns] * self._copies, in_free])

    def _nearest(self, matrix: Floats, lean: Floats | float = 0.0) -> Prior:
        """The nearest positive semidefinite matrix. `lean` settles the axes where several variances are 0."""
        axes, leaning = np.eye(len(matrix)), matrix - lean
        for block in self._blocks:
            axes[block, block] = np.linalg.eigh(leaning[block, block])[1][:, ::-1]
        variances = (axes * (matrix @ axes)).sum(0)
        return Prior(axes, np.where(variances > _ROUNDING, variances, 0))

    def _turn(self, axes: Floats) -> Floats:
        """The derivative of all the parameters in the entries of G along these axes, and in the free ones."""
        rows, columns, count = axes[self._rows], axes[self._columns], len(self._rows)
        turn = np.eye(count + len(self.free))
        pairs = (
            rows[:, self._rows] * columns[:, self._columns] + rows[:, self._columns] * columns[:, self._rows]
        )
        turn[:count, :count] = pairs * self._copies / 2
        return turn

    def _step(self, gradient: Floats, damping: float) -> Floats:
        in_g = self.best.gradient[0]
        prior = self._nearest(self.prior.matrix, 1e-10 * in_g / (1 + np.abs(in_g).max(initial=0)))
        pressure = np.maximum((prior.axes * (in_g @ prior.axes)).sum(0), 0)
        stiffness = self._copies * pressure[self._rows] / np.maximum(prior.variances[self._columns], 1e-20)
        turn = self._turn(prior.axes)
        hessian = turn.T @ self._hessian @ turn
        hessian[np.diag_indices(len(stiffness))] += stiffness
        hessian[np.diag_indices(len(hessian))] *= 1 + damping
        return -turn @ (_pseudo_inverse(hessian, 1e-11) @ (gradient @ turn))

    def _descend(self) -> None:
        gradient, count, promised = self._flat(self.best), len(self._rows), np.inf
        history: list[tuple[Floats, Floats]] = []
        damping = 0.0
        for taken in range(_MOST_STEPS):
            step = self._step(gradient, damping)
            promised = -gradient @ step
            if promised < 1e-10:
                break
            for share in 0.4 ** np.arange(25):
                prior = self._nearest(self.prior.matrix + share * self._symmetric(step[:count]))
                free = self.free + share * step[count:]
                trial = self._at(prior, free)
                if trial.value <= self.best.value + _ROUNDING * 10 * abs(self.best.value):
                    break
            else:
                if damping or promised < _NEAR_ENOUGH:
                    break
                # Where the data cannot tell two variances apart, a step can run far along the ridge between
                # them. Marquardt's damping keeps the next ones short.
                damping = 1e-3
                continue
            if prior.variances.max(initial=0) > _LARGEST_VARIANCE:
                raise Undefined(
                    "The random effects explain the responses fully, so their variance has no limit."
                )
            moved = np.concatenate(
                [(prior.matrix - self.prior.matrix)[self._rows, self._columns], free - self.free]
            )
            self.prior, self.free, self.best, before = prior, free, trial, gradient
            gradient = self._flat(trial)
            history.append((moved, gradient - before))
            # The average information is usually near the truth. Where progress is slow, it is not.
            recalled = 4 if taken >= 6 else int(promised < 1)
            if promised > 0.1:
                self._hessian = trial.curvature()
            else:
                recalled = 1
            for change in history[len(history) - recalled :]:
                self._hessian = _updated(self._hessian, *change)
        if not promised < _NEAR_ENOUGH:
            raise Undefined(
                "The fit did not converge. Try fewer random slopes, or uncorrelated ones, with ||."
            )

    def sensitivity(self, *, in_free: bool) -> Sensitivity:
        """By differences of the exact gradient. A variance of zero counts as known, as it does in lmerTest.

        The parameters are the entries of a triangular root of G, so that every nudge leaves a valid G.
        """
        prior, count = self.prior, len(self._rows)
        root, turn = np.diag(np.sqrt(prior.variances)), self._turn(prior.axes)
        chosen = np.concatenate([prior.variances[self._columns] > SINGULAR, np.full(len(self.free), in_free)])
        stretch = np.concatenate([2 / self._copies * root.diagonal()[self._columns], np.ones(len(self.free))])
        guess = stretch**2 * (turn * (self.best.curvature() @ turn)).sum(0).clip(0)
        guess[:count] += 1 / np.maximum(prior.variances[self._columns], SINGULAR)

        def gradient(evaluation: E, root: Floats) -> Floats:
            in_root = 2 * prior.axes.T @ evaluation.gradient[0] @ prior.axes @ root
            return np.concatenate([in_root[self._rows, self._columns], evaluation.gradient[1]])[chosen]

        here, hessian, slopes = gradient(self.best, root), [], []
        for parameter in np.flatnonzero(chosen):
            size = _NUDGE / np.sqrt(guess[parameter])
            nudge = size * (np.arange(len(chosen)) == parameter)
            moved = root + np.tril(self._symmetric(nudge[:count]))
            turned = prior.axes @ moved
            there = self._at(self._nearest(turned @ turned.T), self.free + nudge[count:])
            hessian.append((gradient(there, moved) - here) / size)
            if parameter < count:
                slopes.append((there.covariance - self.best.covariance) / size)
        matrix = np.reshape(hessian, (len(here), len(here)))
        return Sensitivity(
            _pseudo_inverse((matrix + matrix.T) / 2, 1e-4),
            np.reshape(slopes, (-1, *self.best.covariance.shape)),
        )


def _pseudo_inverse(matrix: Floats, negligible: float) -> Floats:
    """Directions in which the criterion is flat, as where two units are the same, are left out."""
    scale = 1 / np.sqrt(np.maximum(matrix.diagonal(), 1e-30))
    values, vectors = np.linalg.eigh(matrix * scale * scale[:, None])
    vectors = vectors[:, values > negligible] * scale[:, None]
    return (vectors / values[values > negligible]) @ vectors.T


def _updated(hessian: Floats, moved: Floats, change: Floats) -> Floats:
    """The BFGS update, with Powell's damping to keep it positive."""
    expected = hessian @ moved
    curvature, found = moved @ expected, moved @ change
    if curvature <= 0:
        return hessian
    if found < 0.2 * curvature:
        change = expected + (change - expected) * 0.8 * curvature / (curvature - found)
    return hessian - np.outer(expected, expected) / curvature + np.outer(change, change) / (moved @ change)
