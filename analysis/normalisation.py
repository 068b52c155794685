"""Adaptive symmetric score normalisation (s-norm) against a cohort of other speakers."""

import numpy as np

from .similarity import DECIMALS, Backend, Indices, Vectors, Voices, blocks, pair_scores, score_matrix
from .undefined import Undefined

CELLS_AT_ONCE = 1 << 22


def normalised_scores(
    backend: Backend, voices: Voices, first: Indices, second: Indices, cohort: Voices, top: int
) -> Vectors:
    """Score pairs, as the mean of two z-scores: one against each voice's `top` best scores in the cohort.

    Raises Undefined if those scores do not vary.
    """
    top = min(top, len(cohort))
    means, deviations = np.zeros(len(voices)), np.ones(len(voices))
    used = np.flatnonzero(np.bincount(np.concatenate([first, second])))
    for block in blocks(len(used), max(1, CELLS_AT_ONCE // len(cohort))):
        scores = score_matrix(backend, voices[used[block]], cohort)
        scores.partition(-top, axis=1)
        means[used[block]], deviations[used[block]] = (
            scores[:, -top:].mean(axis=1),
            scores[:, -top:].std(axis=1),
        )
    if (deviations < 1e-9).any():
        raise Undefined("a voice has the same score against all its nearest cohort speakers")
    raw = pair_scores(backend, voices, first, second)
    z_first, z_second = ((raw - means[side]) / deviations[side] for side in (first, second))
    return ((z_first + z_second) / 2).round(DECIMALS)
