"""Models of categorical answers, by Laplace's approximation with its exact gradient."""

from functools import cached_property

import numpy as np
from scipy import sparse

from .. import deadline
from ..undefined import Undefined
from .families import CutTerms, Likelihood, Logit
from .fit import Influence, MixedFit, unit_fits
from .fixed_effects import FixedEffects
from .posterior import Posterior, Prior, invert
from .random_effects import RandomEffects
from .search import Search, Sensitivity
from .variables import Codes, Floats

MOST_CATEGORICAL_COEFFICIENTS = 300


class Separation(Undefined):
    """Moving the coefficients can improve the fit of some `rows` for ever."""

    def __init__(self, rows: Codes) -> None:
        super().__init__("The predictors separate the answers completely.")
        self.rows = rows


class _Fixed:
    """A family and a design matrix. Their parameters are the coefficients, and then the family's own."""

    def __init__(self, family: Logit, matrix: sparse.csr_array) -> None:
        rows, columns = matrix.shape  # pyright: ignore[reportGeneralTypeIssues]
        self.family, self.width = family, columns
        # Sparse products only repay their overhead where most of the matrix is empty.
        self.matrix = matrix.toarray() if rows * columns <= 10 * matrix.nnz else matrix

    def information(self, weights: Floats, cuts: CutTerms) -> Floats:
        own, mixed = self.matrix.T @ (self.matrix * weights[:, None]), self.matrix.T @ cuts.coupling
        return np.block([[_dense(own), mixed], [mixed.T, cuts.information]])

    def fit(self) -> Floats:
        """The parameters without random effects, by Newton's method. Raises `Separation`."""
        family, width = self.family, self.width
        position = np.concatenate([np.zeros(width), family.start])
        eta = self.matrix @ position[:width]
        found = family.at(eta, family.start)
        for _ in range(100):
            deadline.check()
            cuts = family.cut_terms(eta, position[width:])
            score = np.concatenate([self.matrix.T @ found.score, cuts.score])
            step = invert(self.information(found.weights, cuts))[0] @ score
            change = self.matrix @ step[:width]
            if score @ step < 1e-8:
                # At a true optimum, a step that gains nothing is also short.
                if len(runaway := np.flatnonzero(np.abs(change) > 0.02)):
                    raise Separation(runaway)
                return position + step
            while (
                trial := family.at(eta + change, (position + step)[width:])
            ).deviance > found.deviance + 1e-6:
                step, change = step / 2, change / 2
            position, eta, found = position + step, eta + change, trial
        raise Undefined("The fit did not converge.")


def _dense(matrix: Floats | sparse.sparray) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else sparse.csr_array(matrix).toarray()


def logistic_regression(matrix: sparse.csr_array, outcome: Floats) -> Floats:
    """The coefficients of a plain logistic regression. Raises `Undefined` if they run off to infinity."""
    return _Fixed(Logit(outcome), matrix).fit()


class _Modes:
    """Finds the likeliest random effects, starting from the last ones found."""

    def __init__(self, fixed: _Fixed, effects: RandomEffects, free: Floats) -> None:
        self.fixed, self.effects = fixed, effects
        self._modes = np.zeros(effects.first + effects.rest)
        found = fixed.family.at(fixed.matrix @ free[: fixed.width], free[fixed.width :])
        self._cross = effects.cross_products(found.weights)

    def find(self, prior: Prior, free: Floats) -> tuple[float, Floats, Floats, Likelihood, Posterior]:
        """The penalised deviance, and the modes, η, likelihood and posterior that go with it."""
        effects, fixed, modes = self.effects, self.fixed, self._modes
        offset, cuts = fixed.matrix @ free[: fixed.width], free[fixed.width :]

        def at(modes: Floats) -> tuple[float, Floats, Floats, Likelihood]:
            eta: Floats = offset + effects.matrix @ modes
            standard = effects.mix(prior.inverse_root, modes)
            found = fixed.family.at(eta, cuts)
            return found.deviance + float(standard @ standard), standard, eta, found

        value, standard, eta, found = at(modes)
        posterior, last = Posterior(self._cross, prior), np.inf
        for _ in range(200):
            deadline.check()
            if np.isinf(value):
                return value, modes, eta, found, posterior
            pull = effects.totals @ found.score - effects.mix(prior.inverse_root.T, standard)
            size = np.abs(step := posterior.times(pull)).max(initial=0)
            # A new factorisation costs many steps, so the old one serves while they shrink quickly.
            if size < 1e-11 or size > 0.2 * last:
                self._cross = effects.cross_products(found.weights)
                posterior = Posterior(self._cross, prior)
                if size < 1e-11 or (size := np.abs(step := posterior.times(pull)).max()) < 1e-9:
                    self._modes = modes
                    return value, modes, eta, found, posterior
            while (trial := at(modes + step))[0] > value * (1 + 1e-12):
                step /= 2
            modes, (value, standard, eta, found), last = modes + step, trial, size
        raise Undefined("The fit did not converge.")


class _Laplace:
    """The approximate deviance at one G and one value of the other parameters."""

    def __init__(self, finder: _Modes, prior: Prior, free: Floats) -> None:
        self._fixed, self._effects, self._cuts = finder.fixed, finder.effects, free[finder.fixed.width :]
        deviance, self.modes, self._eta, self._found, self._observed = finder.find(prior, free)
        self._weights = self._fixed.family.weights(self._eta, self._cuts, self._found)
        self.posterior = self._observed
        if self._weights.values is not self._found.weights:
            self.posterior = Posterior(self._effects.cross_products(self._weights.values), prior)
        self.value = deviance + self.posterior.log_determinant

    @cached_property
    def _cut_terms(self) -> CutTerms:
        return self._fixed.family.cut_terms(self._eta, self._cuts)

    @cached_property
    def gradient(self) -> tuple[Floats, Floats]:
        effects, found, cuts = self._effects, self._found, self._cut_terms
        # The log determinant also moves with the weights, directly and through the modes.
        variances = self.posterior.row_variances()
        drift = self._weights.slopes * variances
        through_modes = effects.matrix @ self._observed.times(effects.totals @ drift)
        drift -= found.weights * through_modes
        pull = effects.totals @ found.score
        in_g = effects.gather(pull, effects.totals @ drift - pull)
        in_coefficients = self._fixed.matrix.T @ (drift - 2 * found.score)
        in_cuts = variances @ cuts.weight_slopes - through_modes @ cuts.coupling - 2 * cuts.score
        in_g = self.posterior.log_determinant_gradient() + (in_g + in_g.T) / 2
        return in_g, np.concatenate([in_coefficients, in_cuts])

    @cached_property
    def _information(self) -> tuple[Floats, Floats, Floats]:
        """That of the free parameters for a known G, then Z'W times their design, and K times that."""
        weights, cuts, totals = self._weights.values, self._cut_terms, self._effects.totals
        shared = np.hstack([_dense(totals @ (self._fixed.matrix * weights[:, None])), totals @ cuts.coupling])
        absorbed = self.posterior.times(shared)
        return self._fixed.information(weights, cuts) - shared.T @ absorbed, shared, absorbed

    @cached_property
    def covariance(self) -> Floats:
        return invert(self._information[0])[0]

    def influence(self) -> Floats:
        """That of the linear model that matches this one at the modes, for a family without thresholds."""
        z = self._effects.matrix
        residuals = self._found.score + self._weights.values * (z @ self.modes)
        return residuals[:, None] * (_dense(self._fixed.matrix) - z @ self._information[2]) @ self.covariance

    def curvature(self) -> Floats:
        """The average information of the linear model that matches this one at the modes."""
        (information, shared, absorbed), cross = self._information, self.posterior.cross
        moves = self._effects.moves(self._effects.totals @ self._found.score)
        totals = cross.times(moves)
        mixed = shared.T @ moves - absorbed.T @ totals
        random = totals.T @ (moves - self.posterior.times(totals)) + mixed.T @ self.covariance @ mixed
        return np.block([[random, 2 * mixed.T], [2 * mixed, 2 * information]])


def fit_laplace(family: Logit, design: FixedEffects, effects: RandomEffects) -> tuple[MixedFit, Influence]:
    """As `glmer` and `clmm` fit it. Raises `Undefined` where the data cannot identify the model."""
    if len(design.kept) > MOST_CATEGORICAL_COEFFICIENTS:
        raise Undefined(
            f"The model has {len(design.kept):,} coefficients, and the limit outside the gaussian family is "
            f"{MOST_CATEGORICAL_COEFFICIENTS}. Use fewer factors, or a subset."
        )
    fixed = _Fixed(family, design.matrix)
    start = fixed.fit()
    finder = _Modes(fixed, effects, start)
    search = Search(effects, lambda prior, free: _Laplace(finder, prior, free), start)
    best, around = search.best, search.sensitivity(in_free=bool(effects.blocks))
    slopes, count = around.covariance_slopes, len(around.covariance_slopes)
    # From the Hessian in all parameters, so that it allows for the variances being estimated.
    covariance = 2 * around.inverse_hessian[count:, count:] if effects.blocks else best.covariance
    invert(covariance)
    # One Newton step towards the restricted likelihood, whose criterion has a further −log |covariance|.
    spread = around.inverse_hessian[:count, :count]
    step = spread @ (slopes * invert(best.covariance)[0]).sum((1, 2))
    intercept = -design.coefficient_rows()[0, design.kept]
    fit = MixedFit(
        design=design,
        coefficients=search.free,
        covariance=covariance,
        criterion=best.value,
        units=unit_fits(best.posterior, best.modes),
        sensitivity=Sensitivity(spread, slopes),
        shortfall=np.einsum("k,kij->ij", step, slopes),
        thresholds={name: np.concatenate([intercept, row]) for name, row in family.thresholds().items()},
    )
    return fit, best.influence
