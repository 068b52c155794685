"""Every format decodes to its true length, sample for sample, and is refused when it is cut off."""

import av
import numpy as np
import pytest
import soundfile
from encoded_audio import FORMATS, shorten_sphere, with_ffmpeg
from scipy.signal import correlate
from synthetic_speech import speech, write

from earwitness.ingest.audio import ffmpeg
from earwitness.ingest.audio.decoding import probe, read, read_windows
from earwitness.ingest.audio.sound import BadAudio

# Nothing in these says how long the encoder's delay is, so it stays at the start.
DELAYED = ("piped.mp3", "piped-variable.mp3", "fragments.mp4", "bare.aac", "windows.wma")


def sweep(rate, seconds=8):
    """No stretch of it is like another, so samples from the wrong place show."""
    time = np.arange(rate * seconds + 123) / rate
    return (0.3 * np.sin(2 * np.pi * (200 + 40 * time) * time) * (0.6 + 0.4 * np.sin(7 * time))).astype("f4")


@pytest.fixture(scope="module", params=FORMATS)
def encoded(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / request.param
    rate = 48000 if path.suffix in (".webm", ".opus") else 16000
    FORMATS[path.name][0](path, sweep(rate), rate)
    return path, rate, sweep(rate)


@pytest.mark.lengthy
def test_a_whole_file_has_the_length_and_the_sound_that_were_written(encoded):
    path, rate, written = encoded
    info, found = probe(path), read(path, rate)
    assert (info.sample_rate, info.channels, info.samples) == (rate, 1, len(found))
    assert abs(len(found) - len(written)) <= FORMATS[path.name][1]
    delay = correlate(found, written).argmax() - len(written) + 1 if path.name in DELAYED else 0
    middle = np.arange(2048, len(written) - 2048)
    assert np.std(found[middle + delay] - written[middle]) < 0.1 * np.std(written)


@pytest.mark.parametrize("seeking", [False, True])
def test_a_span_is_that_part_of_the_whole(encoded, seeking, monkeypatch):
    path, rate, _ = encoded
    if seeking:
        monkeypatch.setattr(ffmpeg, "_SECONDS_WORTH_A_SEEK", 0)
        monkeypatch.setattr(ffmpeg, "_SECONDS_BETWEEN_LANDMARKS", 1.5)
    whole = read(path, rate)
    for first in (1, 4 * rate + 1, 6 * rate - 7, len(whole) - 3000):
        parts = read_windows(path, rate, first / rate, (first + 3000) / rate, longest=1100 / rate)
        # One sample's shift would be an error of 0.01 or more.
        assert np.allclose(np.concatenate(list(parts)), whole[first : first + 3000], atol=2e-3)


def test_a_cut_off_file_is_refused(encoded, tmp_path):
    path, *_ = encoded
    content = path.read_bytes()
    for share in (0.011, 0.13, 0.37, 0.501, 0.77, 0.93):
        cut = int(len(content) * share)
        # A stream that states no length, and is cut just before a frame, is a whole and shorter one.
        (tmp_path / path.name).write_bytes(content[: cut + (content[cut] == 0xFF)])
        with pytest.raises(BadAudio, match="cut off"):
            probe(tmp_path / path.name)


@pytest.mark.parametrize("name", ["vorbis.ogg", "ogg.opus", "plain.flac", "lame.mp3", "index-first.m4a"])
def test_the_loss_of_the_last_few_bytes_is_noticed(tmp_path, name):
    FORMATS[name][0](path := tmp_path / name, sweep(48000, 1), 48000)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(BadAudio, match="cut off"):
        probe(path)


@pytest.mark.lengthy
@pytest.mark.parametrize("name", ["piped-variable.mp3", "index-last.m4a"])
def test_segments_of_a_long_file_do_not_each_decode_all_before_them(tmp_path, name, monkeypatch):
    FORMATS[name][0](path := tmp_path / name, np.tile(sweep(16000), 15), 16000)
    decode, packets = ffmpeg.Streamed._decode, []
    monkeypatch.setattr(ffmpeg.Streamed, "_decode", lambda *given: packets.append(1) or decode(*given))
    probe(path)
    in_all = len(packets)
    for start in range(100, 110):
        read(path, 16000, start, start + 1)
    assert len(packets) < 4 * in_all


def test_variable_rate_mp3s_from_a_pipe_are_whole_however_they_begin(tmp_path):
    random = np.random.default_rng(0)
    for loudness in (0, 0.01, 0.3):
        samples = np.r_[random.normal(0, loudness, 4410), sweep(44100, 2)]
        FORMATS["piped-variable.mp3"][0](path := tmp_path / "a.mp3", samples, 44100)
        assert 0 <= probe(path).samples - len(samples) <= 2304


def test_joined_mp3s_are_read_past_the_length_in_the_first_header(tmp_path):
    path = write(tmp_path / "a.mp3", speech(2))
    path.write_bytes(2 * path.read_bytes() + b"TAG".ljust(128))
    assert probe(path).samples == pytest.approx(64000, abs=2304)


def test_an_mp3_is_as_libsndfile_decodes_it(tmp_path):
    path = write(tmp_path / "a.mp3", np.c_[sweep(44100, 1), sweep(44100, 1)[::-1]], 44100)
    assert np.allclose(read(path, 44100, channel=1), soundfile.read(path)[0][:, 1], atol=1e-5)


@pytest.mark.parametrize("name", ["lossless.m4a", "piped.flac"])
def test_each_channel_of_a_lossless_file_is_exact(tmp_path, name):
    samples = np.random.default_rng(0).integers(-9000, 9000, (5000, 2)) / 32768
    FORMATS[name][0](path := tmp_path / name, samples, 16000)
    for channel in (0, 1):
        assert np.allclose(read(path, 16000, channel=channel), samples[:, channel], atol=2e-5)


def test_a_flac_of_unstated_length_with_a_damaged_frame_is_refused(tmp_path):
    FORMATS["piped.flac"][0](path := tmp_path / "a.flac", speech(3), 16000)
    content = path.read_bytes()
    for place in range(1000, len(content) - 8, 1777):
        path.write_bytes(content[:place] + b"damaged!" + content[place + 8 :])
        with pytest.raises(BadAudio, match="damaged"):
            probe(path)


def test_a_wav_whose_header_was_never_completed_is_whole(tmp_path):
    path = write(tmp_path / "a.wav", speech(1))
    content = path.read_bytes()
    path.write_bytes(content[:4] + (36).to_bytes(4, "little") + content[8:40] + bytes(4) + content[44:])
    assert read(path, 16000) == pytest.approx(speech(1), abs=1e-4)


def test_a_file_that_would_be_read_only_in_part_is_refused_with_the_remedy(tmp_path):
    wav, ogg = write(tmp_path / "a.wav", speech(2)), write(tmp_path / "a.ogg", speech(1))
    wav.write_bytes(write(tmp_path / "start.wav", speech(1)).read_bytes()[:44] + wav.read_bytes()[44:])
    ogg.write_bytes(2 * ogg.read_bytes())
    for path, remedy in ((wav, "-ignore_length"), (ogg, "several Ogg streams")):
        with pytest.raises(BadAudio, match=remedy):
            probe(path)


def test_a_cut_off_wav_is_refused_behind_tags_that_fill_libsndfiles_log(tmp_path):
    content = write(tmp_path / "a.wav", speech(1)).read_bytes()
    body = content[8:36] + 300 * (b"JUNK" + (2).to_bytes(4, "little") + bytes(2)) + content[36:]
    (tmp_path / "a.wav").write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body[:-5000])
    with pytest.raises(BadAudio, match="cut off"):
        probe(tmp_path / "a.wav")


def test_mu_law_shorten_is_named_for_what_it_is(tmp_path):
    shorten_sphere(tmp_path / "a.sph", speech(1), 8000, coding="ulaw")
    with pytest.raises(BadAudio, match="sph2pipe"):
        probe(tmp_path / "a.sph")


def test_one_of_several_sound_tracks_is_not_chosen_in_silence(tmp_path):
    with av.open(tmp_path / "a.mka", "w") as output:
        for stream in [output.add_stream("flac", 16000, layout="mono") for _ in range(2)]:
            frame = av.AudioFrame.from_ndarray(speech(1)[None], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 16000, 0
            output.mux([*stream.encode(frame), *stream.encode(None)])
    with pytest.raises(BadAudio, match="2 sound tracks"):
        probe(tmp_path / "a.mka")


def test_a_playlist_does_not_lead_to_another_file(tmp_path):
    with_ffmpeg("ipod", "aac")(tmp_path / "a.m4a", speech(1), 16000)
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile a.m4a\n")
    with pytest.raises(BadAudio, match="not audio"):
        probe(tmp_path / "list.m4a")


RECORD = """async type => {
    const audio = new AudioContext(), sink = audio.createMediaStreamDestination(), parts = [];
    const tone = new OscillatorNode(audio, {frequency: 440});
    tone.connect(sink);
    tone.start();
    await audio.resume();
    const recorder = new MediaRecorder(sink.stream, {mimeType: type});
    recorder.ondataavailable = ({data}) => {
        parts.push(data);
        if (audio.currentTime > 2 && recorder.state == "recording") recorder.stop();
    };
    await new Promise(stopped => { recorder.onstop = stopped; recorder.start(250); });
    return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
}"""


@pytest.mark.slow
@pytest.mark.parametrize("container", ["webm", "mp4"])
def test_what_a_browser_records_is_read(page, tmp_path, container):
    page.mouse.click(1, 1)  # A page makes no sound until it has been touched.
    content = bytes(page.evaluate(RECORD, f"audio/{container}"))
    (path := tmp_path / f"a.{container}").write_bytes(content)
    samples = read(path, 16000)
    assert len(samples) > 8000
    assert np.abs(np.fft.rfft(samples)).argmax() * 16000 / len(samples) == pytest.approx(440, abs=3)
    path.write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(BadAudio, match="cut off"):
        probe(path)
