"""Probabilistic linear discriminant analysis: centre, LDA, length-normalise, two-covariance model.

A speaker's mean is drawn with the between-speaker covariance, and each utterance around it with the
within-speaker covariance. Both are estimated in closed form, by analysis of variance.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .similarity import Indices, Vectors, Voices, add_by_group, blocks, unit
from .undefined import Undefined

DEFAULT_DIMENSIONS = 200


@dataclass(frozen=True)
class Plda:
    """A trained back end, whose scores are natural-log likelihood ratios.

    After `project`, the within-speaker covariance is the identity, and the between-speaker covariance is
    diagonal, with `between` on its diagonal.
    """

    centre: Vectors
    lda: Vectors
    mean: Vectors
    whitening: Vectors
    between: Vectors

    def project(self, vectors: Vectors) -> Vectors:
        return (unit((vectors - self.centre) @ self.lda) - self.mean) @ self.whitening

    def factors(self, left: Voices, right: Voices) -> tuple[Vectors, Vectors]:
        # Up to terms that cancel, n utterances of one speaker whose vectors add up to s have the
        # log likelihood (v s² - log(1 + n b)) / 2 in each dimension, where v = b / (1 + n b).
        m, n = int(left.counts[0]), int(right.counts[0])
        v_left, v_right, v_both = (self.between / (1 + count * self.between) for count in (m, n, m + n))
        log_left, log_right, log_both = (np.log1p(count * self.between).sum() for count in (m, n, m + n))
        own_left = (left.sums**2 @ (v_both - v_left) + log_left + log_right - log_both) / 2
        own_right = right.sums**2 @ (v_both - v_right) / 2
        return (
            np.column_stack([left.sums * v_both, own_left, np.ones(len(left))]),
            np.column_stack([right.sums, np.ones(len(right)), own_right]),
        )


def train_plda(vectors: Vectors, speakers: Indices, dimensions: int | None = None) -> Plda:
    """Fit a model, in two passes over the vectors.

    LDA keeps `dimensions`: by default 200, or as many as the vectors and the speakers allow.
    Raises Undefined for more than that, for under three speakers, or if no speaker's vectors vary.
    """
    _, groups, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    if len(counts) < 3:
        raise Undefined(f"PLDA needs at least 3 speakers, and there are {len(counts)}")
    if len(vectors) - len(counts) < 2:
        raise Undefined("PLDA needs speakers with several utterances, to learn how a voice varies")
    most = min(vectors.shape[1], len(counts) - 1)
    if dimensions is not None and dimensions > most:
        raise Undefined(
            f"{len(counts)} speakers and vectors of {vectors.shape[1]} values allow at most {most} dimensions"
        )
    centre = vectors.mean(axis=0, dtype=np.float64)
    _, of_means, within = _mean_squares(lambda block: vectors[block] - centre, groups, counts)
    lda = _diagonalise(of_means, within)[1][:, : dimensions or min(most, DEFAULT_DIMENSIONS)]

    mean, of_means, within = _mean_squares(
        lambda block: unit((vectors[block] - centre) @ lda), groups, counts
    )
    ratios, whitening = _diagonalise(of_means, within)
    typical_count = (len(vectors) - (counts @ counts) / len(vectors)) / (len(counts) - 1)
    return Plda(centre, lda, mean, whitening, between=np.maximum(ratios - 1, 0) / typical_count)


def _mean_squares(
    rows: Callable[[slice], Vectors], groups: Indices, counts: Indices
) -> tuple[Vectors, Vectors, Vectors]:
    """The grand mean, and the mean squares between and within speakers."""
    width = rows(slice(1)).shape[1]
    sums, scatter = np.zeros((len(counts), width)), np.zeros((width, width))
    for block in blocks(len(groups)):
        values = rows(block)
        add_by_group(sums, groups[block], values)
        scatter += values.T @ values
    mean = sums.sum(axis=0) / len(groups)
    weighted = sums / np.sqrt(counts)[:, None]
    of_means = weighted.T @ weighted
    if np.trace(scatter - of_means) <= 1e-12 * np.trace(scatter):
        raise Undefined("no speaker's vectors differ, so PLDA cannot learn how a voice varies")
    freedom = len(groups) - len(counts)
    within = _shrink((scatter - of_means) / freedom, freedom)
    return mean, (of_means - len(groups) * np.outer(mean, mean)) / (len(counts) - 1), within


def _shrink(covariance: Vectors, freedom: int) -> Vectors:
    """Oracle approximating shrinkage towards a sphere: strong with few utterances, negligible with many."""
    width = len(covariance)
    variance, square = np.trace(covariance) / width, np.mean(covariance**2)
    spread = (freedom + 1) * (square - variance**2 / width)
    weight = min((square + variance**2) / spread, 1.0) if spread > 0 else 1.0
    return (1 - weight) * covariance + weight * variance * np.eye(width)


def _diagonalise(between: Vectors, within: Vectors) -> tuple[Vectors, Vectors]:
    """The ratios of `between` to `within`, largest first, and the axes on which `within` is the identity."""
    sphering = np.linalg.inv(np.linalg.cholesky(within))
    values, axes = np.linalg.eigh(sphering @ between @ sphering.T)
    return values[::-1], sphering.T @ axes[:, ::-1]
