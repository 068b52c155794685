"""Turning scores into log likelihood ratios by logistic regression, cross-validated by speaker."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .similarity import DECIMALS, Indices, Vectors
from .undefined import Undefined


@dataclass(frozen=True)
class Calibration:
    """The line from a score to a natural-log likelihood ratio."""

    slope: float
    offset: float

    def __call__(self, scores: Vectors) -> Vectors:
        return self.slope * scores + self.offset


def fit_calibration(targets: Vectors, nontargets: Vectors) -> Calibration:
    """Fit the line that minimises Cllr, so that the two kinds of trial weigh the same.

    Labels are softened by Platt's rule, which keeps the ratios finite when the scores separate perfectly.
    Raises Undefined without both kinds of trial.
    """
    if not len(targets) or not len(nontargets):
        raise Undefined("calibration needs both same-speaker and different-speaker trials")
    middle = (targets.mean() + nontargets.mean()) / 2
    spread = np.hypot(np.hypot(targets.std(), nontargets.std()), targets.mean() - middle)
    if spread <= 1e-12 * abs(middle):
        return Calibration(0.0, 0.0)
    classes = [
        ((targets - middle) / spread, 1 - 1 / (len(targets) + 2)),
        ((nontargets - middle) / spread, 1 / (len(nontargets) + 2)),
    ]
    line, step, lowest = np.zeros(2), np.zeros(2), np.inf
    for _ in range(100):
        loss, gradient, hessian = (
            a + b for a, b in zip(*(_terms(line - step, *c) for c in classes), strict=True)
        )
        if loss > lowest:
            step /= 2
        else:
            line, lowest = line - step, loss
            step = np.linalg.solve(hessian + 1e-12 * np.eye(2), gradient)
        if np.abs(step).max() < 1e-6:
            break
    slope, offset = line - step
    return Calibration(float(slope / spread), float(offset - slope * middle / spread))


def cross_calibrate(
    scores: Vectors,
    truth: NDArray[np.integer],
    first: Indices,
    second: Indices,
    folds: int = 5,
    seed: int = 0,
) -> Vectors:
    """Calibrate each pair with a line that was fitted without either of its speakers.

    `truth` is 1 for a target, 0 for a non-target and -1 where unknown; `first` and `second` number the
    speakers from 0. Raises Undefined if leaving speakers out leaves only one kind of trial.
    """
    speakers = int(max(first.max(), second.max())) + 1
    fold = np.empty(speakers, dtype=np.int16)
    # Speakers with target trials are dealt out first, so that every fold has its share of them.
    lacks_targets = np.bincount(first[truth == 1], minlength=speakers) == 0
    fold[np.lexsort((np.random.default_rng(seed).random(speakers), lacks_targets))] = (
        np.arange(speakers) % folds
    )
    low, high = np.minimum(fold[first], fold[second]), np.maximum(fold[first], fold[second])
    ratios = np.empty(len(scores))
    for held_out in np.unique(low * folds + high):
        a, b = divmod(held_out, folds)
        kept = (low != a) & (low != b) & (high != a) & (high != b)
        line = fit_calibration(scores[kept & (truth == 1)], scores[kept & (truth == 0)])
        pairs = (low == a) & (high == b)
        ratios[pairs] = line(scores[pairs])
    return ratios.round(DECIMALS)


def _terms(line: Vectors, scores: Vectors, label: float) -> tuple[Vectors, Vectors, Vectors]:
    """One class's mean cross-entropy, with its gradient and Hessian."""
    logits = line[0] * scores + line[1]
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    posterior = np.exp(logits - softplus)
    error, weight = posterior - label, posterior * (1 - posterior)
    cross = weight @ scores
    return (
        softplus.mean() - label * logits.mean(),
        np.array([error @ scores, error.sum()]) / len(scores),
        np.array([[(weight * scores) @ scores, cross], [cross, weight.sum()]]) / len(scores),
    )
