"""An utterance's sound, found by its id alone, so that no request can name a file."""

import io
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ...store.errors import UserError

MEDIA_TYPE = "audio/flac"
LONGEST_S = 30.0
HIGHEST_RATE = 48_000


class Decoder(Protocol):
    """What playback needs of `ingest.audio`, which `api` does not import."""

    def require_unchanged(
        self, path: str, known_checksum: str, size_bytes: int, modified_ns: int
    ) -> None: ...

    def read(
        self, path: str, rate: int, start: float, end: float | None, channel: int | None
    ) -> NDArray[np.float32]: ...


def flac(folder: Path, utterance_id: int, decoder: Decoder) -> bytes:
    """The utterance's first `LONGEST_S` seconds. Raises UserError if it has no audio that can be played."""
    import soundfile

    from ...store import schema
    from ...store.folder import Store

    with Store.open(folder).reading() as reader:
        spans = reader.read(schema.utterance, id=min(utterance_id, 2**63 - 1)).drop_nulls("recording_id")
        if spans.is_empty():
            raise UserError("There is no audio for this utterance.")
        span = spans.row(0, named=True)
        file = reader.read(schema.recording, id=span["recording_id"]).row(0, named=True)
    rate, end = min(file["sample_rate"], HIGHEST_RATE), min(span["end_s"], span["start_s"] + LONGEST_S)
    try:
        decoder.require_unchanged(file["path"], file["checksum"], file["size_bytes"], file["modified_ns"])
        samples = decoder.read(file["path"], rate, span["start_s"], end, span["channel"])
    except UserError as error:
        raise UserError(f"This utterance cannot be played: {error}.") from None
    sound = io.BytesIO()
    soundfile.write(sound, samples, rate, format="FLAC", subtype="PCM_16")
    return sound.getvalue()
