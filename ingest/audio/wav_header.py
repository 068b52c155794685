"""A quick look at an ordinary WAV file. Opening one with libsndfile costs twice as much as its checksum."""

import os
import struct

from .decoding import AudioInfo, checksum

_HEAD_BYTES = 1024
_START = struct.Struct("<4s4x8sIHHI4xHH")
_CHUNK = struct.Struct("<4sI")
_PCM, _PCM_FORMAT_BYTES = 1, 16


def probe_plain_wav(path: str) -> AudioInfo | None:
    """What `probe` gives, for a PCM WAV file whose samples run exactly to its end. None for any other."""
    if not path.endswith((".wav", ".WAV")) or not os.path.isfile(path):  # noqa: PTH113
        return None
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            head, status = file.read(_HEAD_BYTES), os.fstat(file.fileno())
        riff, wave, format_bytes, encoding, channels, rate, frame_bytes, bits = _START.unpack_from(head)
        position = _START.size
        name, size = _CHUNK.unpack_from(head, position)
        if name == b"LIST":  # ffmpeg's tags
            position += _CHUNK.size + size + size % 2
            name, size = _CHUNK.unpack_from(head, position)
        is_plain = (
            (riff, wave, format_bytes, encoding, name)
            == (b"RIFF", b"WAVEfmt ", _PCM_FORMAT_BYTES, _PCM, b"data")
            and bits in (16, 24, 32)
            and 0 < channels <= 8
            and 0 < rate < 1_000_000
            and frame_bytes == channels * bits // 8
            and frame_bytes <= size == status.st_size - position - _CHUNK.size
        )
        if not is_plain:
            return None
        return AudioInfo(
            checksum(path), rate, size // frame_bytes, channels, status.st_size, status.st_mtime_ns
        )
    except (OSError, struct.error):
        return None
