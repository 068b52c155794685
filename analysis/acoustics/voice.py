"""The tracks of one stretch of speech, which `measure` and the models all start from."""

from dataclasses import dataclass

import numpy as np

from .formants import formants
from .frames import Flags, Track
from .pitch import pitch
from .samples import Samples
from .speech import level, peak_level, speech_from_level

#: The sample rate of all analysis.
RATE = 16000
#: Periodic sound this far under the loudest speech is reverberation or another source.
FAINTEST_VOICING_DB = 26


@dataclass(frozen=True)
class Voice:
    """A value per 10 ms frame: level in dB, speech or not, and F0 and F1 to F4 in Hz (NaN if unvoiced)."""

    level: Track
    speech: Flags
    f0: Track
    formants: Track

    @property
    def voiced(self) -> Flags:
        return ~np.isnan(self.f0)


def analyse(samples: Samples, bandwidth: float, formant_step: int = 2) -> Voice:
    """Track a signal at `RATE`, whose recording reaches up to `bandwidth` Hz.

    Formants cost the most and their windows overlap, so they are fitted in every `formant_step`th frame.
    """
    levels = level(samples, RATE)
    speech = speech_from_level(levels)
    f0 = pitch(samples, RATE, speech & (levels > peak_level(levels) - FAINTEST_VOICING_DB))
    wanted = ~np.isnan(f0) & (np.arange(len(f0)) % formant_step == 0)
    return Voice(levels, speech, f0, formants(samples, RATE, wanted, bandwidth))
