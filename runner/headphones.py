"""The sounds that come before the voices: a noise to set the volume by, and two checks for headphones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATE = 48_000
TRIALS = 6
SOUNDS = 3

Stereo = NDArray[np.float64]  # a row for each sample, at an RMS of 1 before its ramps


@dataclass(frozen=True)
class Check:
    """Each trial has three sounds in a random order. `sound` makes one by its role: 0 is the answer."""

    source: str
    sound: Callable[[int, np.random.Generator], Stereo]
    gap: float
    pass_mark: int
    attempts: int


def volume_noise() -> Stereo:
    """Three seconds of pink noise, which is about as loud as speech of the same level."""
    frequencies = np.fft.rfftfreq(3 * RATE, 1 / RATE)
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=3 * RATE))
    audible = (frequencies >= 100) & (frequencies <= 8000)
    noise = np.fft.irfft(spectrum * audible / np.sqrt(np.maximum(frequencies, 1)))
    return _ramped(np.column_stack([noise, noise]) / noise.std(), 0.1)


def _woods(role: int, _: np.random.Generator) -> Stereo:
    """A 200 Hz tone: 6 dB softer, or as it is, or in antiphase, which loudspeakers make the softest."""
    tone = np.sqrt(2) * np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE)
    left, right = ((10 ** (-6 / 20),) * 2, (1, 1), (1, -1))[role]
    return _ramped(np.column_stack([left * tone, right * tone]), 0.1)


def _milne(role: int, random: np.random.Generator) -> Stereo:
    """White noise. In the answer one ear's phase is turned around 600 Hz, which headphones make a tone."""
    noise = random.normal(size=RATE)
    spectrum = np.fft.rfft(noise)
    if role == 0:
        spectrum[np.abs(np.fft.rfftfreq(RATE, 1 / RATE) - 600) <= 0.06 * 600] *= -1
    return _ramped(np.column_stack([noise, np.fft.irfft(spectrum)]), 0.01)


def _ramped(sound: Stereo, seconds: float) -> Stereo:
    edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1]) / (seconds * RATE)
    return sound * np.sin(np.pi / 2 * np.minimum(edge, 1))[:, None] ** 2


CHECKS = {
    "woods": Check("Woods et al. (2017)", _woods, gap=0.5, pass_mark=5, attempts=1),
    "milne": Check("Milne et al. (2021)", _milne, gap=1.0, pass_mark=6, attempts=2),
}
