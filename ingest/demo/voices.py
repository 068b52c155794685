"""Synthetic speakers: a glottal pulse train through the formants of a few vowels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import soundfile
from numpy.typing import NDArray
from scipy.signal import lfilter

RATE = 16_000
SPEAKERS_PER_SEX = 10
UTTERANCES = 6
SYLLABLE_S = 0.24

# Typical F1 to F4 of a man's vowels, and their bandwidths, in Hz.
VOWELS = {
    "a": (730, 1100, 2450, 3400),
    "e": (500, 1850, 2500, 3500),
    "i": (290, 2250, 2950, 3600),
    "o": (500, 880, 2450, 3350),
    "u": (320, 900, 2250, 3300),
}
BANDWIDTHS = (80, 100, 140, 200)


@dataclass(frozen=True)
class Voice:
    """`traits` are pitch, tract length, brightness, breathiness and two formant shifts, as z-scores."""

    key: str
    sex: str
    age: int
    traits: NDArray[np.float64]


def cast(seed: int) -> list[Voice]:
    """The speakers. The first two of each sex are made to sound alike."""
    random = np.random.default_rng(seed)
    voices = []
    for sex in "fm":
        traits = random.normal(size=(SPEAKERS_PER_SEX, 6))
        traits[1] = traits[0] + random.normal(0, 0.3, 6)
        voices += [
            Voice(f"{sex}{number:02}", sex, int(random.integers(19, 66)), own)
            for number, own in enumerate(traits, 1)
        ]
    return voices


def write_corpus(folder: Path, voices: list[Voice], seed: int) -> None:
    """Write `voices/SPEAKER/N.wav` and `speakers.csv`."""
    random = np.random.default_rng(seed)
    for voice in voices:
        (folder / "voices" / voice.key).mkdir(parents=True, exist_ok=True)
        for number in range(1, UTTERANCES + 1):
            soundfile.write(folder / "voices" / voice.key / f"{number}.wav", _speak(voice, random), RATE)
    rows = [
        {"speaker": voice.key, "sex": voice.sex, "age": voice.age, "variety": "synthetic"} for voice in voices
    ]
    pl.DataFrame(rows).write_csv(folder / "speakers.csv")


def _speak(voice: Voice, random: np.random.Generator) -> NDArray[np.float64]:
    """Ten syllables, two of each vowel, in a voice that drifts a little from one utterance to the next."""
    pitch, tract, brightness, breathiness, front, ring = voice.traits + random.normal(0, 0.15, 6)
    f0 = (205 if voice.sex == "f" else 115) * np.exp(0.12 * pitch)
    scale = (1.16 if voice.sex == "f" else 1) * np.exp(
        -0.04 * tract + 0.03 * np.array([0, front, ring, -ring])
    )
    parts = [np.zeros(RATE // 10)]
    for place, vowel in enumerate(random.permutation(2 * list(VOWELS))):
        time = np.linspace(0, 1, int(RATE * SYLLABLE_S * random.uniform(0.8, 1.2)))
        contour = f0 * np.exp(0.05 - 0.012 * place + random.normal(0, 0.03) + random.normal(0, 0.05) * time)
        pulses = np.diff(np.floor(np.cumsum(contour) / RATE), prepend=0)
        source = pulses + random.normal(0, 0.008 * np.exp(0.4 * breathiness), len(time))
        sound = np.asarray(
            lfilter([1], [1, -(0.75 - 0.15 * np.tanh(brightness / 2))], source - source.mean())
        )
        for frequency, bandwidth in zip(VOWELS[vowel] * scale, BANDWIDTHS, strict=True):
            radius = np.exp(-np.pi * bandwidth / RATE)
            poles = [1, -2 * radius * np.cos(2 * np.pi * frequency / RATE), radius**2]
            sound = np.asarray(lfilter([1], poles, sound))
        parts += [sound / sound.std() * np.sqrt(np.abs(np.sin(np.pi * time))), np.zeros(RATE // 40)]
    samples = np.concatenate([*parts, parts[0]])
    return 0.5 * samples / np.abs(samples).max() + random.normal(0, 3e-4, len(samples))
