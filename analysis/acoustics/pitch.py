"""Fundamental frequency by YIN (de Cheveigné and Kawahara 2002)."""

import numpy as np
from scipy import fft

from .frames import Flags, Track, runs, smooth, windows
from .samples import Samples, resample

FLOOR_HZ = 60
CEILING_HZ = 600

# The lowest harmonics carry the period, so a low rate loses nothing and costs a quarter as much.
_RATE = 4000
_WINDOW = 96
_LONGEST = _RATE // FLOOR_HZ + 2
_SHORTEST = _RATE // CEILING_HZ
_FFT = 180
_VOICED_BELOW = 0.35
_NEAR_BEST = 0.05
_OCTAVE_COST = 0.06
_MULTIPLE_COST = 0.03
_SHORTEST_VOICING = 3


def pitch(samples: Samples, rate: int, speech: Flags) -> Track:
    """F0 in Hz for each frame. NaN where the frame is not speech or not voiced."""
    track = np.full(len(speech), np.nan, np.float32)
    frames = np.flatnonzero(speech)
    if len(frames) == 0:
        return track
    # Damping what is above 1 kHz widens YIN's dips enough for whole-sample lags to find them.
    low = smooth(resample(samples, rate, _RATE), np.array([1.0, 2.0, 1.0])).astype(np.float32)
    period, aperiodicity = _best_period(_difference(windows(low, _RATE, _WINDOW + _LONGEST, frames)))
    track[frames] = np.where(aperiodicity < _VOICED_BELOW, _RATE / period, np.nan)
    # A change of a fifth in 10 ms is an error, and the fragments that such errors leave are dropped.
    steady = np.abs(np.diff(np.log(track))) < 0.2
    voiced = np.zeros(len(track), bool)
    for start, end in runs(steady):
        voiced[start : end + 1] |= end + 1 - start >= _SHORTEST_VOICING
    return np.where(voiced, track, np.float32(np.nan))


def _difference(rows: Samples) -> Samples:
    """YIN's cumulative-mean-normalised difference, for lags 1 to `_LONGEST`."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    spectrum = np.asarray(fft.rfft(rows, _FFT)) * np.conj(np.asarray(fft.rfft(rows[:, :_WINDOW], _FFT)))
    product = np.asarray(fft.irfft(spectrum, _FFT))[:, 1 : _LONGEST + 1]
    energy = np.cumsum(rows * rows, axis=1)
    first, shifted = energy[:, _WINDOW - 1, None], energy[:, _WINDOW:] - energy[:, :_LONGEST]
    difference = (first + shifted - 2 * product).clip(1e-20)
    mean = np.cumsum(difference, axis=1) / np.arange(1, _LONGEST + 1, dtype=np.float32)
    return np.divide(difference, mean, dtype=np.float32)


def _best_period(difference: Samples) -> tuple[Track, Track]:
    """Each frame's best dip: its lag, refined by a parabola, and its depth."""
    before, at, after = (difference[:, _SHORTEST - 2 + i : _LONGEST - 2 + i] for i in range(3))
    shift = (0.5 * (before - after) / (before + after - 2 * at).clip(1e-9)).clip(-0.5, 0.5)
    depth = np.where((at < before) & (at <= after), at - 0.25 * (before - after) * shift, np.float32(9))
    octave = np.log2(np.arange(_SHORTEST, _LONGEST, dtype=np.float32))
    rows = np.arange(len(depth))
    # A period's multiples dip as deeply as the period itself, so the shortest of near-equals wins.
    lag = (depth <= depth.min(axis=1, keepdims=True) + _NEAR_BEST).argmax(axis=1)
    if (clear := depth[rows, lag] < _VOICED_BELOW).any():
        # A strong harmonic can dip as deeply too, so choose again, leaning towards the voice's usual pitch.
        distance = np.abs(octave - np.median(octave[lag[clear]]))
        lag = (depth + _OCTAVE_COST * distance + _MULTIPLE_COST * octave).argmin(axis=1)
    return (_SHORTEST + lag + shift[rows, lag]).astype(np.float32), depth[rows, lag]
