"""Writing stimuli as WAV files that differ in nothing but their speech."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import soundfile

from ...analysis.acoustics.frames import FRAMES_PER_SECOND
from ...analysis.acoustics.samples import Samples
from ...analysis.acoustics.speech import speech_frames
from ...store.errors import UserError, examples
from ..audio import decoding
from .clips import intact

SPEECH_LEVEL_DB = -26.0
HIGHEST_PEAK_DB = -1.0
FADE_SECONDS = 0.005
PAD_SECONDS = 0.1
HIGHEST_RATE = 48_000
LONGEST_STIMULUS = 600


def write_stimuli(stimuli: pl.DataFrame, folder: Path, rate: int | None = None) -> tuple[int, float]:
    """Write each row of `with_audio` to its `file`, and return their common sample rate and speech level."""
    rate, level, sounds = levelled(stimuli, rate)
    folder.mkdir(parents=True)
    # Written in the order of their names, so that the files' times tell nothing either.
    for row, samples in sounds:
        soundfile.write(
            folder / row["file"], np.pad(samples, round(PAD_SECONDS * rate)), rate, subtype="PCM_16"
        )
    return rate, level


def levelled(
    stimuli: pl.DataFrame, rate: int | None = None
) -> tuple[int, float, Iterator[tuple[dict[str, Any], Samples]]]:
    """A common sample rate and speech level, and each row with its samples at those, in the order of `file`.

    The level is -26 dB under full scale, or less for all of them if any would otherwise clip.
    Raises UserError for a stimulus that has no audio, is too long, cannot be read or holds no speech.
    """
    if len(keys := stimuli.filter(pl.col("path").is_null())["key"]):
        raise UserError(
            f"{len(keys):,} stimuli have no audio: {examples(keys)}. Load it with `earwitness ingest corpus`."
        )
    if len(keys := stimuli.filter(pl.col("end_s") - pl.col("start_s") > LONGEST_STIMULUS)["key"]):
        raise UserError(
            f"{len(keys):,} stimuli last over {LONGEST_STIMULUS} s: {examples(keys)}. "
            "Design the study with --clip-seconds."
        )
    rate = rate or int(min(max(stimuli["sample_rate"]), HIGHEST_RATE))
    rows = stimuli.sort("file").to_dicts()
    crest = max(np.abs(_at_unit_level(row, rate)).max() for row in rows)
    level = min(SPEECH_LEVEL_DB, HIGHEST_PEAK_DB - 20 * float(np.log10(crest)))
    return rate, level, ((row, _at_unit_level(row, rate) * 10 ** (level / 20)) for row in rows)


def _at_unit_level(stimulus: Mapping[str, Any], rate: int) -> Samples:
    """The samples, scaled so that the speech has an RMS of 1, and faded so that a cut does not click."""
    with intact(stimulus):
        samples = decoding.read(
            stimulus["path"], rate, stimulus["start_s"], stimulus["end_s"], stimulus["channel"]
        )
        speech = speech_frames(samples, rate)
        if not speech.any():
            raise decoding.BadAudio("it holds no speech")
    samples = samples - samples.mean()
    frames = np.minimum(np.arange(len(samples)) * FRAMES_PER_SECOND // rate, len(speech) - 1)
    samples /= np.sqrt(np.mean(samples[speech[frames]] ** 2))
    fade = np.linspace(0, 1, round(FADE_SECONDS * rate), dtype=np.float32)
    samples[: len(fade)] *= fade
    samples[-len(fade) :] *= fade[::-1]
    return samples
