"""Turning scores into log likelihood ratios by logistic regression, cross-validated by speaker.

Scores have a row for each trial and a column for each source. With several sources, that is fusion.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .similarity import DECIMALS, Indices, Vectors
from .undefined import Undefined


@dataclass(frozen=True)
class Calibration:
    """The weighted sum of scores that is a natural-log likelihood ratio."""

    slopes: Vectors
    offset: float

    def __call__(self, scores: Vectors) -> Vectors:
        return scores @ self.slopes + self.offset


def fit_calibration(targets: Vectors, nontargets: Vectors) -> Calibration:
    """Fit the sum that minimises Cllr, so that the two kinds of trial weigh the same.

    Labels are softened by Platt's rule, which keeps the ratios finite when the scores separate perfectly.
    Raises Undefined without both kinds of trial.
    """
    if not len(targets) or not len(nontargets):
        raise Undefined("calibration needs both same-speaker and different-speaker trials")
    middle = (targets.mean(0) + nontargets.mean(0)) / 2
    spread = np.hypot(np.hypot(targets.std(0), nontargets.std(0)), targets.mean(0) - middle)
    spread[spread <= 1e-12 * abs(middle)] = np.inf  # A source that is constant gets no weight.
    if np.isinf(spread).all():
        return Calibration(np.zeros(len(middle)), 0.0)
    classes = [
        (np.vstack([((scores - middle) / spread).T, np.ones(len(scores))]), label)
        for scores, label in ((targets, 1 - 1 / (len(targets) + 2)), (nontargets, 1 / (len(nontargets) + 2)))
    ]
    line, step, lowest = np.zeros(len(middle) + 1), np.zeros(len(middle) + 1), np.inf
    for _ in range(100):
        loss, gradient, hessian = (
            a + b for a, b in zip(*(_terms(line - step, *c) for c in classes), strict=True)
        )
        if loss > lowest:
            step /= 2
        else:
            line, lowest = line - step, loss
            # Least squares shares the weight among sources that are copies of each other.
            step = np.linalg.lstsq(hessian, gradient, rcond=1e-11)[0]
        if np.abs(step).max() < 1e-6:
            break
    line -= step
    slopes = line[:-1] / spread
    return Calibration(slopes, float(line[-1] - slopes @ middle))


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


def _terms(line: Vectors, rows: Vectors, label: float) -> tuple[Vectors, Vectors, Vectors]:
    """One class's mean cross-entropy, with its gradient and Hessian. `rows` has a column for each trial."""
    logits = line @ rows
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    posterior = np.exp(logits - softplus)
    return (
        softplus.mean() - label * logits.mean(),
        rows @ (posterior - label) / len(logits),
        (rows * (posterior * (1 - posterior))) @ rows.T / len(logits),
    )
