import hashlib
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic_speech import speech, write

from earwitness.ingest.audio.decoding import (
    ChangedAudio,
    probe,
    read,
    read_windows,
    require_unchanged,
)
from earwitness.ingest.audio.sound import BadAudio


def test_a_probe_gives_the_header_and_the_checksum(tmp_path):
    path = write(tmp_path / "é.flac", np.full((4410, 2), 0.1), 44100)
    info = probe(path)
    assert (info.sample_rate, info.samples, info.channels) == (44100, 4410, 2)
    assert info.checksum == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (info.size_bytes, info.modified_ns) == (path.stat().st_size, path.stat().st_mtime_ns)


@pytest.mark.parametrize("declared", [0xFFFFFFFF, 0x7FFFF000])
def test_a_wav_that_was_written_to_a_pipe_is_whole(tmp_path, declared):
    path = write(tmp_path / "a.wav", speech(1))
    content = path.read_bytes()
    path.write_bytes(content[:40] + declared.to_bytes(4, "little") + content[44:])
    assert len(read(path, 16000)) == 16000


@pytest.mark.parametrize("picture_bytes", [0, 60_000])
def test_an_mp3_without_a_length_header_is_whole(tmp_path, picture_bytes):
    path = write(tmp_path / "a.mp3", speech(4), bitrate_mode="CONSTANT", compression_level=0.5)
    size = bytes(picture_bytes >> shift & 127 for shift in (21, 14, 7, 0))
    tag = b"ID3\3\0\0" + size + bytes(picture_bytes) if picture_bytes else b""
    path.write_bytes(tag + path.read_bytes().replace(b"Info", bytes(4), 1))
    assert probe(path).samples == pytest.approx(64000, abs=2500)
    assert len(read(path, 16000)) == pytest.approx(64000, abs=2500)


@pytest.mark.parametrize(("content", "reason"), [(b"", "empty"), (b"some words" * 50, "not audio")])
@pytest.mark.parametrize("name", ["a.wav", "a.raw"])
def test_what_is_not_audio_is_refused(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadAudio, match=reason):
        probe(tmp_path / name)


def test_samples_that_are_not_finite_are_refused(tmp_path):
    with pytest.raises(BadAudio, match="not finite"):
        read(write(tmp_path / "a.wav", [0.1, np.nan, 0.2], subtype="FLOAT"), 16000)


def test_resampling_keeps_a_tone_and_drops_what_would_alias(tmp_path):
    def tone(hz, rate):
        return 0.4 * np.sin(2 * np.pi * hz * np.arange(rate) / rate)

    found = read(write(tmp_path / "a.wav", tone(1000, 44100) + tone(15000, 44100), 44100), 16000)
    assert found[200:-200] == pytest.approx(tone(1000, 16000)[200:-200], abs=1e-3)


@given(first=st.integers(0, 44100), length=st.integers(1, 44100), longest=st.floats(0.05, 2))
def test_windows_join_up_to_exactly_the_span(tmp_path, first, length, longest):
    ramp = np.arange(first + length, dtype=np.float32) / 2**17
    path = write(tmp_path / "a.wav", ramp, 44100, subtype="FLOAT")
    parts = list(read_windows(path, 44100, first / 44100, (first + length) / 44100, longest=longest))
    assert np.array_equal(np.concatenate(parts), ramp[first:])
    assert max(map(len, parts)) <= longest * 44100 + 1


def test_speakers_who_take_long_turns_on_two_channels_are_not_mixed(tmp_path):
    turn, rest = speech(1), np.zeros(16000)
    path = write(tmp_path / "a.wav", np.c_[np.r_[turn, rest], np.r_[rest, speech(1, 200)]])
    with pytest.raises(BadAudio, match="channels differ"):
        list(read_windows(path, 16000, longest=1))
    assert read(path, 16000, 0, 1, channel=0) == pytest.approx(turn, abs=1e-4)


@pytest.mark.parametrize("gain", [0, 0.5, 1])
def test_channels_with_one_sound_are_averaged(tmp_path, gain):
    samples = speech(1)
    found = read(write(tmp_path / "a.wav", np.c_[samples, gain * samples]), 16000)
    assert found == pytest.approx(samples * (1 + gain) / 2, abs=1e-4)


def test_a_touched_file_is_unchanged_and_an_edited_one_is_not(tmp_path):
    path = write(tmp_path / "a.wav", speech(1))
    info = probe(path)
    os.utime(path, (1, 1))
    require_unchanged(path, info.checksum, info.size_bytes, info.modified_ns)
    os.utime(write(path, speech(1, 200)), (2, 2))
    with pytest.raises(ChangedAudio):
        require_unchanged(path, info.checksum, info.size_bytes, info.modified_ns)
