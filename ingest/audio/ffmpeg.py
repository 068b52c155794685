"""Files whose length only decoding tells: MP3, M4A, WebM, shorten, and those with no length in the header."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import av.logging
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.error import FFmpegError, InvalidDataError

from ...analysis.acoustics.samples import Samples
from .sound import CUT_OFF, DAMAGED, BadAudio

# FFmpeg tells of some faults only in its log, which each thread captures for itself.
av.logging.set_level(av.logging.WARNING)
av.logging.set_skip_repeated(False)
_ENDED_EARLY = re.compile("File ended prematurely|partial file")
_GUESSED_LENGTH = "Estimating duration from bitrate"

#: Others, such as playlists, can name further files and addresses for FFmpeg to open.
CONTAINERS = "mov,matroska,mp3,aac,asf,flac,nistsphere"
# By how many samples a whole file may fall short of the length in its header, where that counts samples.
_SHORTFALL = {"mp3": 1152, "asf": 4096, "flac": 0, "nistsphere": 0}
# Kilobits a second of an MP3 frame, for MPEG 2 and then MPEG 1 (ISO 13818-3 and 11172-3).
_MP3_RATES = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)
_AAC_FRAME = 2048  # samples, at most
_SECONDS_WORTH_A_SEEK = 30
_SECONDS_BETWEEN_LANDMARKS = 5


class _Landmark(NamedTuple):
    """A packet's first sample, counted by decoding, with its time stamp and its place in the file."""

    sample: int
    stamp: int
    place: int


class Streamed:
    """A `Sound` that is decoded from its start, or from a place that an earlier decoding has counted.

    Time stamps are not trusted to find a sample: WebM rounds them, and an MP3's are guessed.
    """

    def __init__(self, path: str, containers: str = CONTAINERS) -> None:
        self._path, self._containers = path, containers
        self._open()
        self.rate, self.channels = self._stream.rate, self._stream.channels
        self._frames: Iterator[av.AudioFrame] | None = None
        # This counts the samples decoded so far. The queue holds the latest of them.
        self._decoded = 0
        self._queue = av.AudioFifo()

    def length(self) -> int:
        return self.survey()[0]

    def survey(self) -> tuple[int, list[_Landmark]]:
        """Decode the whole file, for its length and a landmark every few seconds."""
        samples, landmarks, last = 0, [], None
        numbered = self._container.format.name == "flac"
        with _logged() as log:
            for packet in self._packets():
                due = samples >= (len(landmarks) + 1) * _SECONDS_BETWEEN_LANDMARKS * self.rate
                # Several packets may share one position in the file, and a seek lands on the first of them.
                if due and packet.pos and packet.pts is not None and last and packet.pos != last.pos:
                    landmarks.append(_Landmark(samples, packet.pts, packet.pos))
                for frame in self._decode(packet):
                    # FFmpeg passes over a damaged FLAC frame, but each frame carries its own number.
                    if numbered and frame.pts != samples + (self._stream.start_time or 0):
                        raise BadAudio(DAMAGED)
                    samples += frame.samples
                last = packet if packet.size else last
        container, stated = self._container.format.name, self._stated_samples()
        said = " ".join(message for *_, message in (*self._opening_log, *log))
        if _GUESSED_LENGTH in said:
            # An ASF header always has a length, which FFmpeg sets aside if the file is too small for it.
            cut = container == "asf" or (container == "aac" and "Packet corrupt" in said)
        else:
            cut = stated - samples > _SHORTFALL.get(container, stated)
        if container == "mp3" and last:
            cut |= _is_part_of_a_frame(bytes(last), self.rate)
        if cut or _ENDED_EARLY.search(said):
            raise BadAudio(CUT_OFF)
        # AAC fills up its last frame, and an MP4 header says where the recording really ends.
        return stated if "mp4" in container and 0 < samples - stated < _AAC_FRAME else samples, landmarks

    def read(self, first: int, last: int) -> Samples:
        with _logged():
            if self._frames is None:
                self._decoded, packets = self._packets_from(first) or (0, self._packets())
                self._frames = chain.from_iterable(map(self._decode, packets))
            while self._decoded < last and (frame := next(self._frames, None)) is not None:
                self._decoded += frame.samples
                if self._decoded > first:
                    # The queue refuses frames whose timestamps do not start at 0, so they are cleared.
                    frame.pts = None
                    self._queue.write(frame)
        start = self._decoded - self._queue.samples
        if (frame := self._queue.read(last - start, partial=True)) is None:
            return np.empty((0, self.channels), np.float32)
        return _as_floats(frame)[first - start :]

    def close(self) -> None:
        self._container.close()

    def _open(self) -> None:
        options = {"format_whitelist": self._containers, "protocol_whitelist": "file"}
        with av.logging.Capture() as log:
            try:
                self._container: InputContainer = av.open(
                    f"file:{self._path}", container_options=options, metadata_errors="ignore"
                )
            except FFmpegError:
                raise BadAudio(_unreadable(self._path)) from None
        self._opening_log, self._used = log, False
        streams = self._container.streams.audio
        if len(streams) != 1 or streams[0].codec_context is None or not streams[0].rate:
            self.close()
            several = f"the file has {len(streams)} sound tracks; save the one that is meant as its own file"
            raise BadAudio(several if len(streams) > 1 else _unreadable(self._path))
        self._stream: AudioStream = streams[0]
        self._stream.codec_context.thread_count = 1  # The log is not safe to write from FFmpeg's own threads.
        if self._stream.codec_context.name == "flac":
            self._stream.codec_context.options = {"err_detect": "crccheck+explode"}

    def _stated_samples(self) -> int:
        return round((self._stream.duration or 0) * (self._stream.time_base or 0) * self.rate)

    def _decode(self, packet: av.Packet) -> list[av.AudioFrame]:
        try:
            frames = self._stream.decode(packet)
        except InvalidDataError:
            # An MP3 file may have tags between and after its frames, which do not decode.
            if self._container.format.name == "mp3":
                return []
            raise
        for frame in frames:
            if frame.rate != self.rate or frame.layout.nb_channels != self.channels:
                raise BadAudio(
                    "the sample rate or the channels change within the file; convert it with ffmpeg"
                )
        return frames

    def _packets(self) -> Iterator[av.Packet]:
        """From the start. Only a fresh opening is sure to leave out the encoder's delay."""
        if self._used:
            self.close()
            self._open()
        self._used = True
        return self._container.demux(self._stream)

    def _packets_from(self, first: int) -> tuple[int, Iterator[av.Packet]] | None:
        """The last landmark before a sample, with the packets from there on, if a seek finds it."""
        if first < _SECONDS_WORTH_A_SEEK * self.rate or self._stream.codec_context.name == "shorten":
            return None
        status = Path(self._path).stat()
        landmarks = _landmarks(self._path, self._containers, status.st_size, status.st_mtime_ns)
        if (count := bisect_right(landmarks, first, key=lambda landmark: landmark.sample)) < 2:
            return None
        earlier, wanted = landmarks[count - 2 : count]
        packets, run_up = self._packets(), 0
        with suppress(FFmpegError):
            self._container.seek(earlier.stamp, stream=self._stream)
            # A frame depends on those before it, so the decoder needs a run-up, whose sound is not used.
            for packet in packets:
                if packet.pos == wanted.place:
                    return (wanted.sample, chain([packet], packets)) if run_up > self.rate else None
                run_up += sum(frame.samples for frame in self._decode(packet))
        return None


@lru_cache(maxsize=1024)
def _landmarks(path: str, containers: str, *_version: int) -> list[_Landmark]:
    """Kept, so that the many segments of a long recording do not each decode all that comes before them."""
    with closing(Streamed(path, containers)) as sound:
        return sound.survey()[1]


@contextmanager
def _logged() -> Iterator[list[tuple[int, str, str]]]:
    with av.logging.Capture() as log:
        try:
            yield log
        except FFmpegError:
            raise BadAudio(DAMAGED) from None


def _as_floats(frame: av.AudioFrame) -> Samples:
    values = frame.to_ndarray()
    values = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
    if values.dtype.kind == "f":
        return values.astype(np.float32, copy=False)
    full_scale = 2 ** (frame.format.bits - 1)
    return values.astype(np.float32) / full_scale - (values.dtype.kind == "u")


def _is_part_of_a_frame(data: bytes, rate: int) -> bool:
    """Whether an MP3 frame is shorter than its header says. FFmpeg decodes such a frame without a word."""
    if len(data) < 4:
        return data[0] == 0xFF
    if data[0] != 0xFF or data[1] & 0xE6 != 0xE2:  # a tag, or an MPEG layer other than III
        return False
    mpeg_1 = data[1] >> 3 & 1
    return len(data) < (144_000 if mpeg_1 else 72_000) * _MP3_RATES[mpeg_1][data[2] >> 4] // rate


def _unreadable(path: str) -> str:
    with Path(path).open("rb") as file:
        if b"law,embedded-shorten" in file.read(1024):
            return "the file is mu-law SPHERE in shorten, which FFmpeg cannot read; convert it with sph2pipe"
    return (
        "the file is cut off or damaged, or is not audio in a readable format, such as WAV, FLAC, MP3, M4A, "
        "Ogg, WebM, AIFF or SPHERE"
    )
