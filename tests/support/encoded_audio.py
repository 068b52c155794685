"""Writes samples in each audio format that earwitness reads, as the usual programs write them."""

import io

import av
import numpy as np
import soundfile


class _Pipe(io.RawIOBase):
    """A writer cannot go back in this to state the length."""

    def __init__(self, file):
        self.write = file.write

    def writable(self):
        return True


def with_ffmpeg(container, codec, pipe=False, variable=False, **options):
    def write(path, samples, rate):
        samples = np.atleast_2d(np.asarray(samples, np.float32).T)
        layout = ("mono", "stereo")[len(samples) - 1]
        with (
            av.logging.Capture(),
            path.open("wb") as file,
            av.open(_Pipe(file) if pipe else file, "w", format=container, options=options) as output,
        ):
            quality = {"flags": "+qscale", "global_quality": "472"} if variable else {"b": "64000"}
            stream = output.add_stream(codec, rate, layout=layout, options=quality)
            frame = av.AudioFrame.from_ndarray(samples.copy(), format="fltp", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            output.mux([*stream.encode(frame), *stream.encode(None)])

    return write


def with_libsndfile(container, subtype=None):
    return lambda path, samples, rate: soundfile.write(path, samples, rate, subtype, format=container)


def m4a_with_index_first(path, samples, rate):
    """FFmpeg moves the index by reading the file again, for which it needs its name."""
    with_ffmpeg("ipod", "aac")(plain := path.with_name("plain"), samples, rate)
    with av.open(plain) as source, av.open(path, "w", "ipod", options={"movflags": "faststart"}) as output:
        stream = output.add_stream_from_template(source.streams.audio[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    plain.unlink()


def flac_of_unstated_length(path, samples, rate):
    """Its 36-bit count of samples is 0, as when it is written to a pipe."""
    soundfile.write(path, samples, rate, format="FLAC")
    content = path.read_bytes()
    path.write_bytes(content[:21] + bytes([content[21] & 0xF0, 0, 0, 0, 0]) + content[26:])


def shorten_sphere(path, samples, rate, coding="pcm"):
    """Shorten version 2 (Robinson 1994): blocks of first differences in a Rice code, behind a NIST header."""

    def rice(value, width):
        return "0" * (value >> width) + "1" + (f"{value % 2**width:0{width}b}" if width else "")

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    little_endian_16_bit, channels, block, first_difference, quit_, new_block_size = 5, 1, 256, 1, 4, 5
    bits = [number(value) for value in (little_endian_16_bit, channels, block, 0, 0, 0)]
    steps = np.diff(np.round(np.asarray(samples) * 32768).astype(int), prepend=0)
    for start in range(0, len(steps), block):
        part = steps[start : start + block].tolist()
        bits += [rice(new_block_size, 2), number(len(part))] if len(part) < block else []
        bits += [rice(first_difference, 2), rice(10, 3), *(rice(max(2 * d, ~(2 * d)), 11) for d in part)]
    text = "".join(bits) + rice(quit_, 2)
    text += "0" * (-len(text) % 32)
    header = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i {len(steps)}\nsample_rate -i {rate}\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        f"sample_coding -s{len(coding) + 23} {coding},embedded-shorten-v2.00\nend_head\n"
    )
    path.write_bytes(header.encode().ljust(1024) + b"ajkg\2" + int(text, 2).to_bytes(len(text) // 8))


# By file name: the writer, and the most samples that it adds or loses with no word of it in the file.
FORMATS = {
    "plain.wav": (with_libsndfile("WAV"), 0),
    "extensible.wav": (with_libsndfile("WAVEX", "PCM_24"), 0),
    "ulaw.wav": (with_libsndfile("WAV", "ULAW"), 0),
    "gsm.wav": (with_libsndfile("WAV", "GSM610"), 0),
    "g721.wav": (with_libsndfile("WAV", "G721_32"), 120),
    "large.rf64": (with_libsndfile("RF64"), 0),
    "sony.w64": (with_libsndfile("W64"), 0),
    "apple.aiff": (with_libsndfile("AIFF"), 0),
    "apple.caf": (with_libsndfile("CAF"), 0),
    "sun.au": (with_libsndfile("AU"), 0),
    "plain.sph": (with_libsndfile("NIST"), 0),
    "shorten.sph": (shorten_sphere, 0),
    "plain.flac": (with_libsndfile("FLAC"), 0),
    "piped.flac": (flac_of_unstated_length, 0),
    "vorbis.ogg": (with_libsndfile("OGG"), 0),
    "ogg.opus": (with_ffmpeg("ogg", "libopus"), 0),
    "lame.mp3": (with_libsndfile("MP3"), 0),
    "piped.mp3": (with_ffmpeg("mp3", "libmp3lame", pipe=True), 2304),
    "piped-variable.mp3": (with_ffmpeg("mp3", "libmp3lame", pipe=True, variable=True), 2304),
    "index-last.m4a": (with_ffmpeg("ipod", "aac"), 48),
    "index-first.m4a": (m4a_with_index_first, 48),
    "lossless.m4a": (with_ffmpeg("ipod", "alac"), 0),
    "fragments.mp4": (with_ffmpeg("mp4", "aac", True, movflags="empty_moov", frag_duration="900000"), 1024),
    "bare.aac": (with_ffmpeg("adts", "aac"), 2048),
    "finished.webm": (with_ffmpeg("webm", "libopus"), 0),
    "live.webm": (with_ffmpeg("webm", "libopus", pipe=True, live="1"), 0),
    "windows.wma": (with_ffmpeg("asf", "wmav2"), 2048),
}
