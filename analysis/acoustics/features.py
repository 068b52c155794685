"""The frame-by-frame inputs of the networks that `train xvector` fits."""

import numpy as np

from .formants import FORMANTS
from .frames import Track
from .samples import Samples
from .spectrum import cepstra
from .speech import speech_frames
from .voice import RATE, analyse

#: The numbers in a frame of each kind.
FEATURES = {"mfcc": 30, "formants": FORMANTS}


def frame_features(kind: str, samples: Samples, bandwidth: float) -> Track:
    """MFCCs of the speech, or log F1 to F4 of the voiced frames. There may be no rows."""
    if kind == "formants":
        tracks = analyse(samples, bandwidth, formant_step=1).formants
        return np.log(tracks[~np.isnan(tracks).any(axis=1)])
    speech = speech_frames(samples, RATE)
    if not speech.any():
        return np.empty((0, FEATURES[kind]), np.float32)
    frames = cepstra(samples, speech)[:, : FEATURES[kind]]
    frames[:, 0] -= frames[:, 0].mean()  # The gain says nothing of the speaker.
    return frames
