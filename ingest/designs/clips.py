"""Cutting a long utterance down to the stretch that holds the most speech."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from ...analysis.acoustics.frames import FRAMES_PER_SECOND, Flags
from ...analysis.acoustics.speech import speech_frames
from ...store import schema
from ...store.errors import UserError
from ...store.reader import Reader
from ..audio import decoding
from ..audio.utterances import with_audio

RATE = 8000
LONGEST_CLIP = 120
WINDOW_SECONDS = 5 * LONGEST_CLIP
# A cut that falls between words is worth this share of the clip in speech.
CLEAN_CUT = 0.1


@contextmanager
def intact(utterance: Mapping[str, Any]) -> Iterator[None]:
    """Check the file of a row of `with_audio`, and name it in any error from reading it. Raises UserError."""
    try:
        decoding.require_unchanged(
            *(utterance[name] for name in ("path", "checksum", "size_bytes", "modified_ns"))
        )
        yield
    except decoding.BadAudio as error:
        raise UserError(
            f"Cannot use utterance {utterance['key']!r} ({utterance['path']}): {error.reason}. Put the file "
            f"right, or design without it: --where 'utterance!={utterance['key']}'."
        ) from None


def cut_clips(reader: Reader, utterance_ids: Sequence[int], seconds: float) -> pl.DataFrame:
    """Rows of the utterance table: a clip of each utterance with audio that is longer than `seconds`.

    Raises UserError for audio that cannot be read, or that holds no speech.
    """
    if seconds and not 0.2 <= seconds <= LONGEST_CLIP:
        raise UserError(f"--clip-seconds must be from 0.2 to {LONGEST_CLIP}, or 0 to use whole utterances.")
    frames = round(seconds * FRAMES_PER_SECOND)
    spare = pl.col("end_s") - pl.col("start_s") - frames / FRAMES_PER_SECOND
    sources = with_audio(
        reader, reader.among(schema.utterance.c.id, utterance_ids if seconds else [])
    ).filter(pl.col("path").is_not_null(), spare > 2 / FRAMES_PER_SECOND)
    offsets = []
    for source in sources.iter_rows(named=True):
        with intact(source):
            span = (source[name] for name in ("start_s", "end_s", "channel"))
            windows = decoding.read_windows(source["path"], RATE, *span, longest=WINDOW_SECONDS)
            speech = np.concatenate([speech_frames(window, RATE) for window in windows])
            if not speech.any():
                raise decoding.BadAudio("it holds no speech")
        offsets.append(best_start(speech, frames) / FRAMES_PER_SECOND)
    start = pl.col("start_s") + pl.Series(offsets, dtype=pl.Float64)
    spans = sources.with_columns(
        start_s=start, end_s=pl.min_horizontal(start + frames / FRAMES_PER_SECOND, "end_s")
    )
    keys = [f"{key}@{a:.2f}-{b:.2f}" for key, a, b in spans.select("key", "start_s", "end_s").iter_rows()]
    origins = reader.read(schema.utterance, ["id", "recording_id", "session"], id=spans["id"])
    spans = spans.join(origins, on="id", maintain_order="left")
    inherited = ("corpus_id", "speaker_id", "recording_id", "channel", "session", "start_s", "end_s")
    return spans.select(*inherited, key=pl.Series(keys, dtype=pl.String), kind=pl.lit("clip"), source_id="id")


def best_start(speech: Flags, frames: int) -> int:
    """The first frame of the stretch with the most speech, favouring cuts that fall outside a word."""
    before = np.append(0, np.cumsum(speech))
    clean = ~(np.append(False, speech) & np.append(speech, False)) * CLEAN_CUT * frames
    return int((before[frames:] - before[:-frames] + clean[:-frames] + clean[frames:]).argmax())
