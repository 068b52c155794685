import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr

from earwitness.analysis.error_intervals import equal_errors, error_rate

# Standard deviations of a speaker's own scores, of their pull on others', and of what is left in each kind.
OWN, PULL, TARGET_NOISE, NONTARGET_NOISE, GAP = 0.9, 0.4, 1.2, 0.8, 3.0
TARGET_SD, NONTARGET_SD = np.hypot(OWN, TARGET_NOISE), np.sqrt(2 * PULL**2 + NONTARGET_NOISE**2)
THRESHOLD = GAP * NONTARGET_SD / (TARGET_SD + NONTARGET_SD)
TRUE_RATE = ndtr(-THRESHOLD / NONTARGET_SD)  # of both errors at that threshold, for all possible speakers


def simulated_pairs(random, speakers, each=6):
    a, b = (side // each for side in np.triu_indices(speakers * each, 1))
    own, pull, noise = (
        random.normal(0, OWN, speakers),
        random.normal(0, PULL, speakers),
        random.normal(size=len(a)),
    )
    scores = np.where(
        a == b, GAP + own[a] + TARGET_NOISE * noise, pull[a] + pull[b] + NONTARGET_NOISE * noise
    )
    return pl.DataFrame({"likeness": scores, "is_target": a == b, "speaker_a": a, "speaker_b": b})


def coverage(speakers, studies):
    """How often the intervals of the EER, the miss rate and the false-alarm rate hold the true rate."""
    random, accepted, covered = np.random.default_rng(speakers), pl.col("likeness") >= THRESHOLD, []
    for _ in range(studies):
        pairs = simulated_pairs(random, speakers)
        found = (
            equal_errors(pairs),
            error_rate(pairs.filter("is_target"), ~accepted),
            error_rate(pairs.remove("is_target"), accepted),
        )
        covered.append([each.low <= TRUE_RATE <= each.high for each in found])
    return np.mean(covered, axis=0)


@pytest.mark.slow
def test_intervals_cover_the_rates_of_other_speakers():
    assert all(0.91 <= share <= 0.99 for share in coverage(speakers=20, studies=200))


def test_no_error_among_few_speakers_is_weak_evidence_however_many_pairs_they_make():
    pairs = simulated_pairs(np.random.default_rng(0), 10, each=20).with_columns(
        likeness=pl.col("is_target") * 1.0
    )
    found = equal_errors(pairs)
    assert (found.value, found.low) == (0, 0) and found.high > 0.2
