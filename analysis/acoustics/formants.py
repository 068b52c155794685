"""Formant frequencies, as the roots of a linear predictor."""

import numpy as np
from numpy.typing import NDArray

from .frames import Flags, Track, emphasise, windows
from .samples import Samples, resample

FORMANTS = 4
CEILING_HZ = 5500

_HZ_PER_FORMANT = 1100
_WINDOW_SECONDS = 0.03
_MARGIN_HZ = 50


def formants(samples: Samples, rate: int, wanted: Flags, bandwidth: float) -> Track:
    """F1 to F4 in Hz, a row for each frame. NaN where a frame is not wanted or shows fewer formants.

    `bandwidth` is half the recording's own sample rate. Below the ceiling, fewer formants are fitted,
    since spare poles would land between the real ones.
    """
    track = np.full((len(wanted), FORMANTS), np.nan, np.float32)
    frames = np.flatnonzero(wanted)
    if len(frames) == 0:
        return track
    ceiling = int(min(CEILING_HZ, bandwidth))
    low = resample(samples, rate, 2 * ceiling)
    emphasised = emphasise(low, float(np.exp(-np.pi * _MARGIN_HZ / ceiling)))
    length = round(2 * ceiling * _WINDOW_SECONDS)
    rows = windows(emphasised, 2 * ceiling, length, frames) * np.hanning(length)
    order = 2 * max(1, round(ceiling / _HZ_PER_FORMANT))
    hz = np.angle(_roots(_predictor(rows, order))) * ceiling / np.pi
    found = np.sort(np.where((hz > _MARGIN_HZ) & (hz < ceiling - _MARGIN_HZ), hz, np.nan), axis=1)
    track[frames, :order] = found[:, :FORMANTS]
    return track


def _predictor(rows: NDArray[np.float64], order: int) -> NDArray[np.float64]:
    """Each row's prediction coefficients, by the autocorrelation method and Levinson's recursion."""
    length = rows.shape[1]
    lags = np.stack([np.vecdot(rows[:, : length - lag], rows[:, lag:]) for lag in range(order + 1)])
    error = lags[0] * (1 + 1e-9) + 1e-30
    coefficients = np.zeros((order, len(rows)))
    for i in range(order):
        reflection = (lags[i + 1] - (coefficients[:i] * lags[i:0:-1]).sum(axis=0)) / error
        coefficients[:i] -= reflection * coefficients[:i][::-1]
        coefficients[i] = reflection
        error *= 1 - reflection**2
    return coefficients.T


def _roots(coefficients: NDArray[np.float64]) -> NDArray[np.complex128]:
    count, order = coefficients.shape
    companion = np.tile(np.eye(order, k=-1), (count, 1, 1))
    companion[:, 0] = coefficients
    return np.linalg.eigvals(companion).astype(np.complex128)
