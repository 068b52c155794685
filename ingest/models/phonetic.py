"""The built-in model: the long-term spectrum, F0 and formants, scaled so that cosine is meaningful."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ...analysis.acoustics.spectrum import cepstra
from ...analysis.acoustics.voice import RATE, analyse
from .encoder import Clip, Family, Vectors

QUARTILES = (25, 50, 75)

# The centre: means over the `train` half of speechocean762 (Zhang et al. 2021), without its labels.
TYPICAL_CEPSTRUM = np.array([
    1.84, 0.00, -0.67, -3.21, -1.97, -1.59, -1.54, -1.43, -0.56, -0.73, -1.10, -0.53, -0.96,
    -0.98, -0.65, -0.45, -0.39, -0.02, -0.06, 0.14, 0.10, 0.11, 0.12, 0.08, 0.01, -0.05,
    -0.13, -0.10, -0.10, -0.09, -0.03, -0.02, -0.02, 0.00, 0.00, 0.02, 0.03, 0.01, 0.01,
])  # fmt: skip
TYPICAL_HZ = np.array([  # F0 to F4, a row for each quartile
    [170, 384, 1252, 2620, 3641],
    [183, 476, 1579, 2830, 3916],
    [198, 611, 1984, 3054, 4201],
])  # fmt: skip

# Higher cepstra vary less, and F1 and F2 say more about the words than about the speaker.
CEPSTRUM_WEIGHTS = np.sqrt(np.arange(1, len(TYPICAL_CEPSTRUM) + 1))
LOG_HZ_WEIGHTS = np.array([6, 3, 3, 8, 8])

#: Change this with any change to the vectors, here or in `acoustics`, so that old and new never mix.
DEFINITION = "phonetic 1"


class Phonetic:
    """An `Encoder` that needs no download and no torch."""

    rate = RATE
    dimensions = TYPICAL_CEPSTRUM.size + TYPICAL_HZ.size
    weights_hash = hashlib.sha256(DEFINITION.encode()).hexdigest()
    features = "mean cepstra, and quartiles of log F0 to F4"
    device = "cpu"

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        vectors = np.full((len(clips), self.dimensions), np.nan, np.float32)
        for vector, clip in zip(vectors, clips, strict=True):
            voice = analyse(clip.samples, clip.bandwidth)
            if not voice.speech.any():
                continue
            spectrum = cepstra(clip.samples, voice.speech)[:, 1:].mean(axis=0) - TYPICAL_CEPSTRUM
            # What cannot be measured, as in a whisper, stays at the centre.
            frequencies = np.zeros(TYPICAL_HZ.shape)
            for column, track in enumerate([voice.f0, *voice.formants.T]):
                if len(hz := np.sort(track[~np.isnan(track)])):
                    quartiles = np.interp(QUARTILES, np.linspace(0, 100, len(hz)), np.log(hz))
                    frequencies[:, column] = quartiles - np.log(TYPICAL_HZ[:, column])
            vector[:] = np.append(spectrum * CEPSTRUM_WEIGHTS, frequencies * LOG_HZ_WEIGHTS)
        return vectors


FAMILY = Family(
    "phonetic",
    takes="phonetic, which is built in",
    load=lambda _: Phonetic(),
    built_in={"phonetic": "phonetic"},
    centred=True,
    cpu_only=True,
    threaded=False,
)
