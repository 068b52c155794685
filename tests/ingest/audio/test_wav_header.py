import numpy as np
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness.ingest.audio.decoding import probe
from earwitness.ingest.audio.wav_header import probe_plain_wav


@given(
    frames=st.integers(1, 50),
    channels=st.integers(1, 3),
    subtype=st.sampled_from(["PCM_16", "PCM_32"]),
    title=st.sampled_from(["", "odd", "even"]),
)
def test_an_ordinary_file_is_described_as_libsndfile_describes_it(tmp_path, frames, channels, subtype, title):
    path = str(tmp_path / "a.wav")
    with soundfile.SoundFile(path, "w", 44100, channels, subtype) as file:
        if title:
            file.title = title
        file.write(np.zeros((frames, channels)))
    assert probe_plain_wav(path) == probe(path)


@settings(max_examples=300)
@given(place=st.integers(0, 43), byte=st.integers(0, 255), cut=st.sampled_from([0, 0, 0, 1, 150, 230]))
def test_a_damaged_file_is_left_to_libsndfile_or_described_as_it_would_be(tmp_path, place, byte, cut):
    path = tmp_path / "a.wav"
    soundfile.write(path, np.zeros(100), 16000)
    content = bytearray(path.read_bytes())
    content[place] = byte
    path.write_bytes(content[: len(content) - cut])
    quick = probe_plain_wav(str(path))
    assert quick is None or quick == probe(path)
