"""Signal-to-noise ratio by waveform amplitude distribution analysis, WADA (Kim and Stern 2008)."""

import numpy as np
from numpy.typing import NDArray

from .samples import Samples

# log E|z| − E log|z| at each SNR, by numerical integration, where z is speech whose amplitudes follow a
# gamma distribution of shape 0.4, plus Gaussian noise.
_SNR_DB = np.arange(-20, 101, 4)
_SPREAD = np.array([
    0.40943, 0.40964, 0.41069, 0.41497, 0.42865, 0.46184, 0.52342, 0.61388, 0.72419, 0.84167, 0.95582,
    1.06039, 1.15269, 1.23234, 1.30010, 1.35727, 1.40523, 1.44534, 1.47882, 1.50673, 1.52997, 1.54932,
    1.56543, 1.57882, 1.58997, 1.59924, 1.60696, 1.61337, 1.61871, 1.62315, 1.62684,
])  # fmt: skip


def amplitude_sums(samples: Samples) -> NDArray[np.float64]:
    """The count, sum and log sum of the amplitudes. Those of a recording's parts add up to its own."""
    # Digital silence is padding or a noise gate, and has no logarithm. An offset moves it away from 0, so it
    # is taken to be the commonest value, leaving out the extremes, where clipped samples gather.
    extreme = len(samples) // 20
    values, counts = np.unique(np.sort(samples)[extreme : len(samples) - extreme], return_counts=True)
    sounding = samples[np.abs(samples - values[counts.argmax()]) > 1e-7] if len(values) else samples
    if len(sounding) == 0:
        return np.zeros(3)
    amplitudes = np.abs(sounding - sounding.mean()).clip(1e-7)
    return np.array([len(amplitudes), amplitudes.sum(), np.log(amplitudes).sum()], np.float64)


def wada_snr(sums: NDArray[np.float64]) -> float:
    """The SNR in dB, from −20 to 100, that explains `amplitude_sums`."""
    count, total, log_total = sums
    return float(np.interp(np.log(total / count) - log_total / count, _SPREAD, _SNR_DB))
