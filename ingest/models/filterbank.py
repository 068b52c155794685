"""Kaldi's log mel filterbank, as WeSpeaker and 3D-Speaker set it up: without dither, and less its mean."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from ...analysis.acoustics.samples import Samples

RATE, BINS, LOWEST_HZ = 16000, 80, 20
FRAME, HOP, FFT_SIZE = 400, 160, 512  # in samples
PRE_EMPHASIS = 0.97


def _triangles() -> NDArray[np.float32]:
    """Weights by frequency and bin. Kaldi's triangles have straight sides on the mel scale."""
    mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / RATE) / 700)
    edges, width = np.linspace(np.log1p(LOWEST_HZ / 700), mels[-1], BINS + 2, retstep=True)
    return (1 - np.abs(mels[:, None] - edges[1:-1]) / width).clip(0).astype(np.float32)


_TRIANGLES = _triangles()


@dataclass(frozen=True)
class Filterbank:
    """A window, and the value of a sample at full scale, which decides what falls under the floor."""

    window: NDArray[np.floating]
    full_scale: int

    def __call__(self, samples: Samples) -> NDArray[np.float32]:
        """The frames that lie wholly in the clip, by bin."""
        frames = sliding_window_view(samples * np.float32(self.full_scale), FRAME)[::HOP]
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames[:, 1:] -= PRE_EMPHASIS * frames[:, :-1]
        frames[:, 0] *= 1 - PRE_EMPHASIS
        spectra = rfft(frames * self.window.astype(np.float32), FFT_SIZE)
        energies = np.abs(np.asarray(spectra)) ** 2 @ _TRIANGLES
        logarithms = np.log(energies.clip(np.finfo(np.float32).eps))
        return logarithms - logarithms.mean(axis=0, dtype=np.float64).astype(np.float32)


#: From WeSpeaker's `bin/infer_onnx.py`, and 3D-Speaker's `FBank` as `bin/infer_sv.py` calls it.
FRONT_ENDS = {
    "wespeaker": Filterbank(np.hamming(FRAME), full_scale=2**15),
    "3d-speaker": Filterbank(np.hanning(FRAME) ** 0.85, full_scale=1),  # Povey's window
}
