"""Read audio files: what a file holds, and a span of one channel at a chosen rate."""

import hashlib
import math
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from ...analysis.acoustics.samples import Samples, resample
from ...store.errors import UserError

#: Channels that correlate at least this well carry the same sound, and are averaged.
SAME_SOUND = 0.95
#: A channel with less than this share of the loudest one's energy (60 dB down) is unused.
UNUSED_CHANNEL = 1e-6

# libsndfile opens a cut-off WAV, AIFF or Ogg file without complaint, and says so only in its log.
_SHORT_CHUNK = re.compile(r"^ *(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNFINISHED_OGG = "Last page lacks an end-of-stream bit"
# A program that writes to a pipe cannot know the length, and declares 2 or 4 GiB (less a little, in SoX).
_UNKNOWN_LENGTH = 0x7F000000


class BadAudio(UserError):
    """A file or a span of it cannot be used. `reason` says why, without naming the file."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class ChangedAudio(BadAudio):
    """A file is no longer the one that was ingested."""


@dataclass(frozen=True)
class AudioInfo:
    """What the store keeps of a recording. `checksum` is the file's SHA-256, in hexadecimal."""

    checksum: str
    sample_rate: int
    samples: int
    channels: int
    size_bytes: int
    modified_ns: int


def probe(path: str | Path) -> AudioInfo:
    """Read a file's header and checksum, without decoding it. Threads can call this side by side.

    Raises BadAudio for a file that is missing, unreadable, empty, cut off or not audio.
    """
    with _opened(path) as (sound, status):
        return AudioInfo(
            checksum(path),
            sound.samplerate,
            _length(sound, path),
            sound.channels,
            status.st_size,
            status.st_mtime_ns,
        )


def checksum(path: str | Path) -> str:
    """The SHA-256 of a file, in hexadecimal. Raises OSError."""
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path per file slows a scan of small ones)
        while block := file.read(1 << 17):
            digest.update(block)
    return digest.hexdigest()


def require_unchanged(path: str | Path, known_checksum: str, size_bytes: int, modified_ns: int) -> None:
    """Raise BadAudio if a file is gone, and ChangedAudio if it differs from when it was probed.

    The content is read only where the modification time has changed and the size has not.
    """
    with _explained():
        status = os.stat(path)  # noqa: PTH116
        if status.st_size != size_bytes or (
            status.st_mtime_ns != modified_ns and checksum(path) != known_checksum
        ):
            raise ChangedAudio(
                "the file has changed since it was ingested; restore it, or run `ingest corpus --replace`"
            )


def read(
    path: str | Path, rate: int, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> Samples:
    """Decode the span from `start` to `end` seconds of one channel (counted from 0) at `rate` Hz.

    Without a `channel`, channels that carry the same sound are averaged. Raises BadAudio where they
    differ, where the file cannot be decoded, and where the span or the channel is not in the file.
    """
    (samples,) = read_windows(path, rate, start, end, channel, longest=math.inf)
    return samples


def read_windows(
    path: str | Path,
    rate: int,
    start: float = 0.0,
    end: float | None = None,
    channel: int | None = None,
    *,
    longest: float,
) -> Iterator[Samples]:
    """Decode a span as `read` does, in equal windows of at most `longest` seconds, one at a time."""
    with _opened(path) as (sound, _):
        first = round(start * sound.samplerate)
        last = _length(sound, path) if end is None else round(end * sound.samplerate)
        if not 0 <= first < last <= sound.frames:
            raise BadAudio(
                f"the span from {start:g} to {last / sound.samplerate:g} s is not within the file's "
                f"{sound.frames / sound.samplerate:g} s"
            )
        if channel is not None and not 0 <= channel < sound.channels:
            raise BadAudio(f"there is no channel {channel}: the file has {sound.channels}, counted from 0")
        windows = max(1, math.ceil((last - first) / sound.samplerate / longest))
        products = np.zeros((sound.channels, sound.channels))
        for edges in pairwise(np.linspace(first, last, windows + 1).round().astype(int).tolist()):
            block = _decode(sound, *edges)
            if channel is None and sound.channels > 1:
                # Summed over the windows, so that speakers who take long turns are not missed.
                centred = block - block.mean(axis=0, dtype=np.float64).astype(np.float32)
                products += centred.T @ centred
                _require_same_sound(products)
                samples = block.mean(axis=1)
            else:
                samples = np.ascontiguousarray(block[:, channel or 0])
            yield resample(samples, sound.samplerate, rate)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise BadAudio("the file is missing") from None
    except OSError as error:
        raise BadAudio(f"the file cannot be read: {error.strerror}") from None


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[soundfile.SoundFile, os.stat_result]]:
    with _explained():
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise BadAudio("the path is not a file")
        if status.st_size == 0:
            raise BadAudio("the file is empty")
        try:
            sound = soundfile.SoundFile(path)
        except (soundfile.LibsndfileError, TypeError):  # TypeError is its answer to a headerless .raw file
            checksum(path)  # Raises the OSError, where that is the cause.
            raise BadAudio(
                "the file is not audio in a readable format (WAV, FLAC, Ogg, MP3, AIFF or uncompressed "
                "SPHERE); convert others, such as M4A, with ffmpeg"
            ) from None
        with sound:
            if _is_cut_off(sound.extra_info):
                raise BadAudio("the file is cut off: it is shorter than its header says")
            if sound.frames <= 0:
                raise BadAudio("the file holds no samples")
            try:
                yield sound, status
            except soundfile.LibsndfileError:
                raise BadAudio("the file is cut off or damaged: it cannot be decoded to the end") from None


def _is_cut_off(log: str) -> bool:
    if chunk := _SHORT_CHUNK.search(log):
        declared, present = map(int, chunk.groups())
        # Some writers count the header in the data's length.
        return present + 64 < declared < _UNKNOWN_LENGTH
    return _UNFINISHED_OGG in log


def _length(sound: soundfile.SoundFile, path: str | Path) -> int:
    """The number of samples. For an MP3 without a Xing header, libsndfile only guesses it from the size."""
    if sound.format != "MP3":
        return sound.frames
    with Path(path).open("rb") as file:
        tag = file.read(10)
        tag_size = sum(byte << shift for byte, shift in zip(tag[6:], (21, 14, 7, 0), strict=False))
        file.seek(10 + tag_size if tag.startswith(b"ID3") else 0)
        if re.search(b"Xing|Info", file.read(64)):
            return sound.frames
    length = 0
    while count := len(sound.read(1 << 16, dtype="float32")):
        length += count
    return length


def _decode(sound: soundfile.SoundFile, first: int, last: int) -> Samples:
    # An MP3 frame borrows bits from earlier ones, so the first few after a seek can be wrong.
    lead = min(first, sound.samplerate // 2) if sound.format == "MP3" else 0
    if sound.tell() != first - lead:
        sound.seek(first - lead)
    block = sound.read(lead + last - first, dtype="float32", always_2d=True)[lead:]
    if len(block) < last - first:
        raise BadAudio("the file is cut off: it is shorter than its header says")
    if not np.isfinite(block).all():
        raise BadAudio("the file holds samples that are not finite numbers")
    return block.astype(np.float32, copy=False)


def _require_same_sound(products: NDArray[np.float64]) -> None:
    energy = np.diag(products)
    used = energy > UNUSED_CHANNEL * energy.max()
    correlation = products[np.ix_(used, used)] / np.sqrt(np.outer(energy[used], energy[used]))
    if (correlation < SAME_SOUND).any():
        raise BadAudio(
            f"its {len(energy)} channels differ, and may hold different speakers; choose one, counted "
            "from 0, with `ingest corpus --channel`"
        )
