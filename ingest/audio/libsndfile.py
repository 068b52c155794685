"""Files whose length can be confirmed without decoding them: WAV, FLAC, Ogg, AIFF, SPHERE and the like."""

import mmap
import re
from pathlib import Path

import soundfile

from ...analysis.acoustics.samples import Samples
from .sound import CUT_OFF, DAMAGED, BadAudio

# libsndfile opens most cut-off files without complaint, and compares the sizes only in its log.
_SIZES = r" *: (?P<stated>\d+)(?: \(should be (?P<found>\d+)\))?"
_SAMPLES_SIZE = re.compile(rf"^ *(?:data|SSND|Data Size|riff){_SIZES}", re.MULTILINE)
_FILE_SIZE = re.compile(rf"^(?:RIFF|RIFX|FORM){_SIZES}", re.MULTILINE)
_RF64_SAMPLES = re.compile(r"frame count (?P<found>\d+) does not match .* of (?P<stated>\d+)")
_NO_CHUNK_AFTER_SAMPLES = "Exiting parser"
# A program that writes to a pipe cannot know the length, and declares 2 or 4 GiB (less a little, in SoX).
_UNKNOWN_SIZES = (range(0x7F000000, 0x80000100), range(0xFFFFFF00, 0x100000100))
_UNKNOWN_SAMPLES = 2**63 - 1
# Some writers count the header in the size of the samples, so this much may be lacking.
_HEADER_BYTES = 64
# This many bytes after the samples may be padding or a tag.
_STRAY_BYTES = 4096
_OGG_PAGE, _OGG_FIRST, _OGG_LAST = b"OggS\x00", b"\x02", 4
# A seek into the last page of a Vorbis stream lands on another sample. A page holds at most this many.
_VORBIS_PAGE = 255 * 4096
_SAMPLES_SKIPPED_AT_ONCE = 1 << 18


def knows_length(file: soundfile.SoundFile) -> bool:
    """libsndfile guesses an MP3's length, and has none for a file whose header was never completed."""
    return not file.subtype.startswith("MPEG") and 0 < file.frames < _UNKNOWN_SAMPLES


class Indexed:
    """A `Sound` in which any sample can be found by its number."""

    def __init__(self, file: soundfile.SoundFile, path: str, size: int) -> None:
        self._file, self._path, self._size, self._position = file, path, size, 0
        self.rate, self.channels = file.samplerate, file.channels

    def length(self) -> int:
        file, log = self._file, self._file.extra_info
        # Long tags can fill the log before it reports the samples' size, so the file's size stands in.
        whole = _FILE_SIZE.search(log)
        sizes = _RF64_SAMPLES.search(log) or _SAMPLES_SIZE.search(log) or whole
        if _lacking(sizes) > _HEADER_BYTES or file.frames < self._sphere_count():
            raise BadAudio(CUT_OFF)
        if whole and _NO_CHUNK_AFTER_SAMPLES in log and self._size > int(whole["stated"]) + _STRAY_BYTES:
            raise BadAudio(
                "the file holds more than its header says, as when a recorder fails; for a WAV file, "
                "`ffmpeg -ignore_length 1 -i FILE NEW.wav` saves all of it"
            )
        if file.format == "OGG":
            _require_whole_ogg(self._path)
        if file.format == "FLAC" and not len(self.read(file.frames - 1, file.frames)):
            raise BadAudio(CUT_OFF)
        # GSM and G.721 are padded to whole blocks, and their `fact` chunk counts the real samples.
        fact = None if file.seekable() else re.search(r"^fact.*\n *frames *: (\d+)", log, re.MULTILINE)
        return int(fact[1]) if fact and 0 <= file.frames - int(fact[1]) < 1024 else file.frames

    def read(self, first: int, last: int) -> Samples:
        file = self._file
        first = min(first, file.frames)
        try:
            safe = min(first, file.frames - _VORBIS_PAGE) if file.subtype == "VORBIS" else first
            if file.seekable() and not safe <= self._position <= first:
                self._position = file.seek(max(0, safe))
            for start in range(self._position, first, _SAMPLES_SKIPPED_AT_ONCE):
                file.read(min(_SAMPLES_SKIPPED_AT_ONCE, first - start), dtype="int16")
            block = file.read(min(last, file.frames) - first, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError:
            raise BadAudio(DAMAGED) from None
        self._position = first + len(block)
        return block.astype("float32", copy=False)

    def close(self) -> None:
        self._file.close()

    def _sphere_count(self) -> int:
        """libsndfile goes by a SPHERE file's size, and ignores the count in its header."""
        if self._file.format != "NIST":
            return 0
        with Path(self._path).open("rb") as file:
            count = re.search(rb"sample_count -i (\d+)", file.read(1024))
        return int(count[1]) if count else 0


def _require_whole_ogg(path: str) -> None:
    """libsndfile passes over a last page that is incomplete, and stops after the first of several streams."""
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data.find(_OGG_PAGE + _OGG_FIRST, 1) > 0:
            raise BadAudio("the file is several Ogg streams in one; convert it with ffmpeg")
        # RFC 3533: the flags are at byte 5, and byte 26 counts the segments, whose sizes follow.
        page = data[data.rfind(_OGG_PAGE) :]
    if len(page) < 27 or not page[5] & _OGG_LAST or len(page) < 27 + page[26] + sum(page[27:][: page[26]]):
        raise BadAudio(CUT_OFF)


def _lacking(sizes: re.Match[str] | None) -> int:
    """By how much a header's claim exceeds what the file has."""
    if not sizes or not sizes["found"] or any(int(sizes["stated"]) in unknown for unknown in _UNKNOWN_SIZES):
        return 0
    return int(sizes["stated"]) - int(sizes["found"])
