"""EER and minDCF of simulated scores, against SpeechBrain's `EER` and `minDCF`.

Both sides have the scores in memory, and their imports are not timed. There are 10,000 trials, because
SpeechBrain's minDCF needs memory in the square of their number. Its cost is not normalised, and its EER is
the mean of the two rates at the nearest threshold, so that one agrees only to a step of the ROC.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from harness import Comparison, timed
from speechbrain.utils.metric_stats import EER, minDCF

from earwitness.analysis.detection import evaluate

TRIALS, PRIOR = 10_000, 0.05


def compare(scratch: Path) -> Iterator[Comparison]:
    is_target = np.arange(TRIALS) % 2 == 0
    scores = np.random.default_rng(0).normal(3.5 * is_target).astype(np.float32)
    classes = torch.from_numpy(scores[is_target]), torch.from_numpy(scores[~is_target])
    ours, result = timed(lambda: evaluate(scores, is_target, p_target=PRIOR), repeats=3)
    theirs, (eer, cost) = timed(lambda: (EER(*classes)[0], minDCF(*classes, p_target=PRIOR)[0]), repeats=3)
    np.testing.assert_allclose(result.eer, eer, atol=2 / TRIALS)
    np.testing.assert_allclose(result.min_dcf, cost / PRIOR, atol=1e-5)
    agreement = f"EER {result.eer:.4f} and {eer:.4f}; minDCF {result.min_dcf:.4f}"
    yield Comparison(f"EER and minDCF, {TRIALS:,} trials", "SpeechBrain", ours, theirs, 100, agreement)
