"""Read audio files: what a file holds, and a span of one channel at a chosen rate."""

import hashlib
import math
import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from ...analysis.acoustics.samples import Samples, resample
from .libsndfile import Indexed, knows_length
from .sound import BadAudio, Sound

#: Channels that correlate at least this well carry the same sound, and are averaged.
SAME_SOUND = 0.95
#: A channel with less than this share of the loudest one's energy (60 dB down) is unused.
UNUSED_CHANNEL = 1e-6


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
    """Find a file's true length and its checksum. Threads can call this side by side.

    Raises BadAudio for a file that is missing, unreadable, empty, cut off or not audio.
    """
    with _opened(path) as (sound, status):
        return AudioInfo(
            checksum(path),
            sound.rate,
            _length(sound),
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


def is_untouched(path: str, size_bytes: int, modified_ns: int) -> bool:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116
        return (status.st_size, status.st_mtime_ns) == (size_bytes, modified_ns)
    return False


def require_unchanged(path: str | Path, known_checksum: str, size_bytes: int, modified_ns: int) -> None:
    """Raise BadAudio if a file is gone, and ChangedAudio if it differs from when it was probed.

    The content is read only where the modification time has changed and the size has not.
    """
    with explained():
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
    centred: bool = False,
) -> Iterator[Samples]:
    """Decode a span as `read` does, in equal windows of at most `longest` seconds, one at a time.

    `centred` takes each window's mean away, before resampling can turn an offset into clicks at its ends.
    """
    with _opened(path) as (sound, _):
        first = round(start * sound.rate)
        last = _length(sound) if end is None else round(end * sound.rate)
        outside = f"the span from {start:g} to {last / sound.rate:g} s is not within the file's"
        if not 0 <= first < last:
            raise BadAudio(f"{outside} {_length(sound) / sound.rate:g} s")
        if channel is not None and not 0 <= channel < sound.channels:
            raise BadAudio(f"there is no channel {channel}: the file has {sound.channels}, counted from 0")
        windows = max(1, math.ceil((last - first) / sound.rate / longest))
        products = np.zeros((sound.channels, sound.channels))
        for edges in pairwise(np.linspace(first, last, windows + 1).round().astype(int).tolist()):
            block = sound.read(*edges)
            if len(block) < edges[1] - edges[0]:
                raise BadAudio(f"{outside} {_length(sound) / sound.rate:g} s")
            if not np.isfinite(block).all():
                raise BadAudio("the file holds samples that are not finite numbers")
            if channel is None and sound.channels > 1:
                # Summed over the windows, so that speakers who take long turns are not missed.
                moving = block - block.mean(axis=0, dtype=np.float64).astype(np.float32)
                products += moving.T @ moving
                _require_same_sound(products)
                samples = block.mean(axis=1)
            else:
                samples = np.ascontiguousarray(block[:, channel or 0])
            if centred:
                samples = samples - np.float32(samples.mean(dtype=np.float64))
            yield resample(samples, sound.rate, rate)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise BadAudio("the file is missing") from None
    except OSError as error:
        raise BadAudio(f"the file cannot be read: {error.strerror}") from None


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[Sound, os.stat_result]]:
    with explained():
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise BadAudio("the path is not a file")
        if status.st_size == 0:
            raise BadAudio("the file is empty")
        with closing(_sound(str(path), status.st_size)) as sound:
            yield sound, status


def _sound(path: str, size: int) -> Sound:
    """libsndfile opens a file several times as fast, and FFmpeg takes what it cannot read or count."""
    is_wav = False
    # libsndfile's MP3 decoder would print warnings. TypeError is its answer to a headerless .raw file.
    with suppress(soundfile.LibsndfileError, TypeError):
        if not _starts_as_mp3(path):
            if knows_length(file := soundfile.SoundFile(path)):
                return Indexed(file, path, size)
            is_wav = file.format in ("WAV", "WAVEX")
            file.close()
    from .ffmpeg import CONTAINERS, Streamed

    return Streamed(path, "wav" if is_wav else CONTAINERS)


def _starts_as_mp3(path: str) -> bool:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return file.read(3).startswith((b"ID3", b"\xff"))


def _length(sound: Sound) -> int:
    if (length := sound.length()) == 0:
        raise BadAudio("the file holds no samples, and may be cut off")
    return length


def _require_same_sound(products: NDArray[np.float64]) -> None:
    energy = np.diag(products)
    used = energy > UNUSED_CHANNEL * energy.max()
    correlation = products[np.ix_(used, used)] / np.sqrt(np.outer(energy[used], energy[used]))
    if (correlation < SAME_SOUND).any():
        raise BadAudio(
            f"its {len(energy)} channels differ, and may hold different speakers; choose one, counted "
            "from 0, with `ingest corpus --channel`"
        )
