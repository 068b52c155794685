"""The numbers that `measure` stores for an utterance."""

from collections.abc import Iterable

import numpy as np

from .frames import FRAME_STEP
from .samples import Samples
from .snr import amplitude_sums, wada_snr
from .speech import count_syllables
from .voice import analyse


def summarise(windows: Iterable[Samples], bandwidth: float) -> dict[str, float]:
    """Measure consecutive windows of one utterance, holding one window's samples at a time.

    What is undefined, such as the F0 of a whisper, is left out. `net_speech` never is.
    """
    voices, sums = [], np.zeros(3)
    for samples in windows:
        voices.append(analyse(samples, bandwidth))
        sums += amplitude_sums(samples)
    values = {"net_speech": sum(int(voice.speech.sum()) for voice in voices) * FRAME_STEP}
    if sums[0]:
        values["snr"] = wada_snr(sums)
    f0 = np.concatenate([voice.f0 for voice in voices])
    if not np.isnan(f0).all():
        values["f0_median"] = float(np.median(f0[~np.isnan(f0)]))
        syllables = sum(count_syllables(voice.level, voice.voiced) for voice in voices)
        values["syllable_rate"] = syllables / values["net_speech"]
    for number, track in enumerate([f0, *np.concatenate([voice.formants for voice in voices]).T]):
        hz = track[~np.isnan(track)].astype(np.float64)
        if len(hz):
            values[f"f{number}_mean"] = float(hz.mean())
        if len(hz) > 1:
            values[f"f{number}_sd"] = float(hz.std(ddof=1))
    # The last digits differ between processors, and mean nothing.
    return {name: round(value, 2) for name, value in values.items()}
