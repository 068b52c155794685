"""The time grid that every track shares. Frame i stands for the 10 ms that start at i × 10 ms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .samples import Samples

#: Seconds from one frame to the next.
FRAME_STEP = 0.01
FRAMES_PER_SECOND = 100

Track = NDArray[np.float32]
Flags = NDArray[np.bool_]


def frame_count(samples: Samples, rate: int) -> int:
    """The number of whole frames in a signal."""
    return len(samples) * FRAMES_PER_SECOND // rate


def windows(samples: Samples, rate: int, length: int, frames: NDArray[np.intp]) -> Samples:
    """A row of `length` samples centred on each of `frames`, with zeros past the signal's ends."""
    padded = np.zeros(len(samples) + length + rate // FRAMES_PER_SECOND, np.float32)
    padded[length // 2 : length // 2 + len(samples)] = samples
    return sliding_window_view(padded, length)[(2 * frames + 1) * rate // (2 * FRAMES_PER_SECOND)]


def emphasise(samples: Samples, coefficient: float) -> Samples:
    """Lift the high frequencies by 6 dB an octave. The result is one sample shorter."""
    return np.subtract(samples[1:], coefficient * samples[:-1], dtype=np.float32)


def runs(flags: Flags) -> NDArray[np.intp]:
    """The start and the end (exclusive) of each run of true values, a row each."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def smooth(values: NDArray[np.floating], weights: NDArray[np.floating]) -> NDArray[np.float64]:
    """A centred, weighted moving average. `weights` has an odd length."""
    reach = len(weights) // 2
    return np.convolve(values, weights / weights.sum())[reach : reach + len(values)].astype(np.float64)
