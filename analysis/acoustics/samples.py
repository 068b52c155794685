"""One channel of sound, and changing its rate."""

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    """Convert samples from one rate to another, with a band-limiting filter."""
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
