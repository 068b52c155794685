"""How likely each answer is, given its linear predictor η: the logit, probit and ordinal families."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, special

from ..undefined import Undefined
from .variables import Factor, Floats

MOST_CATEGORIES = 20


@dataclass(frozen=True)
class Likelihood:
    """The deviance, and for each response the derivatives of its log likelihood in η."""

    deviance: float
    score: Floats
    weights: Floats
    """Minus the second derivative."""


@dataclass(frozen=True)
class Weights:
    """The weights in Laplace's approximation, and their derivative in η."""

    values: Floats
    slopes: Floats


@dataclass(frozen=True)
class CutTerms:
    """The derivatives in a family's own parameters, which have the last axis."""

    score: Floats
    information: Floats
    coupling: Floats
    """Minus the derivative of each response's score."""
    weight_slopes: Floats


def _logistic(x: Floats) -> tuple[float, Floats, Floats]:
    """For the logistic distribution function F: the sum of log F(x), then 1 − F(x), and the density."""
    small = np.exp(-np.abs(x))
    large = 1 / (1 + small)
    total = float(np.minimum(x, 0).sum() + np.log(large).sum())
    small *= large
    return total, np.where(x > 0, small, large), small * large


class Logit:
    """Answers of 0 or 1. The other families differ from this one."""

    def __init__(self, outcome: Floats) -> None:
        self.sign = 2 * outcome - 1
        self.start = np.empty(0)
        """Where the search for the family's own parameters begins."""

    def at(self, eta: Floats, cuts: Floats) -> Likelihood:
        total, wrong, density = _logistic(self.sign * eta)
        return Likelihood(-2 * total, self.sign * wrong, density)

    def weights(self, eta: Floats, cuts: Floats, found: Likelihood) -> Weights:
        return Weights(found.weights, found.weights * (2 * found.score - self.sign))

    def cut_terms(self, eta: Floats, cuts: Floats) -> CutTerms:
        return CutTerms(np.empty(0), np.empty((0, 0)), np.empty((len(eta), 0)), np.empty((len(eta), 0)))

    def thresholds(self) -> dict[str, Floats]:
        """Each threshold, as a combination of the family's own parameters."""
        return {}


def _hazard(x: Floats) -> Floats:
    """φ(x)/Φ(x), without overflow in either tail."""
    return np.sqrt(2 / np.pi) / special.erfcx(-x / np.sqrt(2))


class Probit(Logit):
    def at(self, eta: Floats, cuts: Floats) -> Likelihood:
        signed = self.sign * eta
        log_p = special.log_ndtr(signed)
        hazard = np.exp(-0.5 * signed**2 - log_p) / np.sqrt(2 * np.pi)
        return Likelihood(-2 * float(log_p.sum()), self.sign * hazard, hazard * (hazard + signed))

    def weights(self, eta: Floats, cuts: Floats, found: Likelihood) -> Weights:
        """The expected information, which `glmer` and `glm` use where the observed one differs."""
        own, other = self.sign * found.score, _hazard(-self.sign * eta)
        return Weights(own * other, own * other * (self.sign * (other - own) - 2 * eta))


class Ordinal(Logit):
    """Ordered categories, with logit P(answer ≤ j) = threshold j − η, as in the ordinal package.

    The thresholds sum to 0, which leaves the intercept to the design. With F the logistic function and an
    answer between thresholds l and u, its probability F(u − η) − F(l − η) is the product of F(u − η),
    F(η − l) and 1 − exp(l − u). So each response acts as two of a logit model.
    """

    def __init__(self, outcome: Factor) -> None:
        self._levels, self._codes, self._counts = outcome.levels, outcome.codes, np.bincount(outcome.codes)
        if len(self._levels) < 2:
            raise Undefined("The outcome does not vary.")
        if len(self._levels) > MOST_CATEGORIES:
            raise Undefined(
                f"The outcome has {len(self._levels):,} values, and the limit for an ordinal model is "
                f"{MOST_CATEGORIES}. Use the gaussian family."
            )
        self._basis = linalg.helmert(len(self._levels) - 1).T if len(self._levels) > 2 else np.empty((1, 0))
        self.start = special.logit(np.cumsum(self._counts)[:-1] / len(self._codes)) @ self._basis

    @cached_property
    def _sides(self) -> tuple[Floats, Floats]:
        """The derivative of each response's upper and lower threshold in the parameters."""
        padded = np.pad(self._basis, [(1, 1), (0, 0)])
        return padded[self._codes + 1], padded[self._codes]

    def _halves(self, eta: Floats, cuts: Floats) -> tuple[tuple[float, Floats, Floats], ...]:
        # Thresholds of ±300 stand for infinite ones, which would give 0 × ∞ below.
        ends = np.concatenate([[-300], self._basis @ cuts, [300]])
        return _logistic(ends[self._codes + 1] - eta), _logistic(eta - ends[self._codes])

    def at(self, eta: Floats, cuts: Floats) -> Likelihood:
        (upper, above, upper_density), (lower, below, lower_density) = self._halves(eta, cuts)
        gaps = np.diff(self._basis @ cuts)
        widths = self._counts[1:-1] @ np.log(-np.expm1(-gaps)) if (gaps > 0).all() else -np.inf
        return Likelihood(-2 * float(upper + lower + widths), below - above, upper_density + lower_density)

    def weights(self, eta: Floats, cuts: Floats, found: Likelihood) -> Weights:
        (_, above, upper_density), (_, below, lower_density) = self._halves(eta, cuts)
        return Weights(found.weights, upper_density * (1 - 2 * above) + lower_density * (2 * below - 1))

    def cut_terms(self, eta: Floats, cuts: Floats) -> CutTerms:
        (_, above, upper_density), (_, below, lower_density) = self._halves(eta, cuts)
        (upper, lower), gaps = self._sides, np.diff(self._basis, axis=0)
        odds, counts = 1 / np.expm1(gaps @ cuts), self._counts[1:-1]
        at_upper, at_lower = upper * upper_density[:, None], lower * lower_density[:, None]
        return CutTerms(
            above @ upper - below @ lower + (counts * odds) @ gaps,
            upper.T @ at_upper + lower.T @ at_lower + (gaps.T * counts * odds * (1 + odds)) @ gaps,
            -(at_upper + at_lower),
            at_upper * (2 * above - 1)[:, None] + at_lower * (1 - 2 * below)[:, None],
        )

    def thresholds(self) -> dict[str, Floats]:
        names = (f"{low}|{high}" for low, high in zip(self._levels, self._levels[1:], strict=False))
        return dict(zip(names, self._basis, strict=True))
