"""Mel-frequency cepstra (MFCCs)."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from .frames import Flags, Track, emphasise, smooth, windows
from .samples import Samples
from .voice import RATE

_WINDOW = 400  # 25 ms
_FFT = 512
_BANDS = 40
_RANGE_DB = 60
_MARGIN = 10  # frames
_LOWEST_HZ, _HIGHEST_HZ = 20, 7400  # Resamplers and codecs disagree above this.


def cepstra(samples: Samples, speech: Flags) -> Track:
    """40 mel cepstra from c0, a row for each frame within 100 ms of speech, of a signal at `RATE`.

    The margin takes in weak consonants. The spectrum's floor follows its mean, so gain moves only c0.
    """
    frames = np.flatnonzero(smooth(speech.astype(np.float32), np.ones(2 * _MARGIN + 1)) > 0)
    rows = windows(emphasise(samples, 0.97), RATE, _WINDOW, frames)
    spectrum = np.asarray(fft.rfft(rows * np.hamming(_WINDOW).astype(np.float32), _FFT))
    energies = np.abs(spectrum) ** 2 @ _filters()
    floor = energies.mean() * np.float32(10 ** (-_RANGE_DB / 10)) + np.float32(1e-20)
    return np.asarray(fft.dct(np.log(energies + floor), norm="ortho"))


@cache
def _filters() -> NDArray[np.float32]:
    mel = np.log1p(np.fft.rfftfreq(_FFT, 1 / RATE) / 700)[:, None]
    edges, step = np.linspace(
        np.log1p(_LOWEST_HZ / 700), np.log1p(_HIGHEST_HZ / 700), _BANDS + 2, retstep=True
    )
    triangles = (1 - np.abs(mel - edges[1:-1]) / step).clip(0)
    return (triangles / triangles.sum(axis=0)).astype(np.float32)
