"""Find the frames that hold speech, and the syllables in them, from the signal's level."""

import numpy as np

from .frames import FRAMES_PER_SECOND, Flags, Track, frame_count, runs, smooth
from .samples import Samples

#: Nothing below this level, in dB under full scale, is speech.
SILENCE_DB = -80.0
SHORTEST_PAUSE = 15  # frames: a shorter gap is a stop closure
SHORTEST_SOUND = 5  # frames: a shorter burst is a click
SYLLABLE_DIP_DB = 2.0


def speech_frames(samples: Samples, rate: int) -> Flags:
    """Flag each 10 ms frame (`frames.FRAME_STEP`) that holds speech. Any sample rate will do.

    The decision rests on level alone, so loud music or noise counts as speech.
    """
    return speech_from_level(level(samples, rate))


def level(samples: Samples, rate: int) -> Track:
    """The level of each frame over about 30 ms, in dB under full scale, without any DC offset."""
    edges = np.arange(frame_count(samples, rate) + 1) * rate // FRAMES_PER_SECOND
    if len(edges) < 2:
        return np.empty(0, np.float32)
    whole, sizes = samples[: edges[-1]], np.diff(edges)
    mean = np.add.reduceat(whole, edges[:-1]) / sizes
    power = np.add.reduceat(whole * whole, edges[:-1]) / sizes - mean**2
    return (10 * np.log10(smooth(power, np.ones(3)).clip(1e-12))).astype(np.float32)


def speech_from_level(levels: Track) -> Flags:
    """Flag the frames that stand out from the background, with short gaps filled and clicks dropped."""
    sounding = np.sort(levels[levels > SILENCE_DB - 30])  # Digital silence says nothing of the background.
    if len(sounding) == 0:
        return np.zeros(len(levels), bool)
    background = sounding[len(sounding) // 20]
    peak = peak_level(sounding)
    # A clip that is speech from end to end has no background, so the threshold stays 8 dB below the peak.
    threshold = max(min(max(peak - 30, background + 8), peak - 8), SILENCE_DB)
    speech = levels > threshold
    for start, end in runs(speech):
        if end - start < SHORTEST_SOUND:
            speech[start:end] = False
    for start, end in runs(~speech):
        if start > 0 and end < len(speech) and end - start < SHORTEST_PAUSE:
            speech[start:end] = True
    return speech


def peak_level(levels: Track) -> float:
    """The level of the loudest speech, leaving out what is too brief to be more than a click."""
    brief = max(len(levels) // 100, min(SHORTEST_SOUND, len(levels) - 1))
    return float(np.sort(levels)[-1 - brief]) if len(levels) else SILENCE_DB


def count_syllables(levels: Track, voiced: Flags) -> int:
    """Count the voiced peaks of level that have a dip on each side."""
    if not voiced.any():
        return 0
    contour = 10 * np.log10(smooth(10 ** (levels / 10.0), np.hanning(9)).clip(1e-12))
    count, rising, extreme, peak = 0, True, -np.inf, 0
    for frame, value in enumerate([*contour.tolist(), -np.inf]):
        if rising and value > extreme:
            extreme, peak = value, frame
        elif rising and value < extreme - SYLLABLE_DIP_DB:
            count += bool(voiced[peak])
            rising, extreme = False, value
        elif not rising and value < extreme:
            extreme = value
        elif not rising and value > extreme + SYLLABLE_DIP_DB:
            rising, extreme, peak = True, value, frame
    return count
