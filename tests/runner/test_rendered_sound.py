"""The samples that the page's own scheduling renders in Chromium, against the files and the papers."""

from base64 import b64decode, b64encode

import numpy as np
import pytest
import running
from running import SECONDS, Listener, in_process
from scipy.signal import resample_poly

from earwitness.runner.site import PAGE

pytestmark = pytest.mark.slow

RATES = (44_100, 48_000, 96_000)
RENDER = """async ([rate, seconds, files, timing]) => {
    const { schedule } = await import("./sound.js");
    const target = new OfflineAudioContext(2, rate * seconds, rate);
    const decode = (file) => target.decodeAudioData(Uint8Array.fromBase64(file).buffer);
    schedule(target, await Promise.all(files.map(decode)), 0, timing);
    const rendered = await target.startRendering();
    return [0, 1].map((channel) => new Uint8Array(rendered.getChannelData(channel).buffer).toBase64());
}"""


@pytest.fixture
def render(page):
    """Gives the left and right samples of one of a listener's steps."""
    page.route("**/*.js", lambda route: route.fulfill(path=PAGE / route.request.url.rpartition("/")[2]))
    page.route("http://127.0.0.1/", lambda route: route.fulfill(content_type="text/html", body=""))
    page.goto("http://127.0.0.1/")

    def rendered(listener, step, rate, seconds, **timing):
        places = range(listener.joined["steps"][step]["sounds"])
        files = [b64encode(listener.sound(step, place).content).decode() for place in places]
        channels = page.evaluate(RENDER, [rate, seconds, files, timing])
        return np.array([np.frombuffer(b64decode(each), np.float32) for each in channels], dtype=float)

    return rendered


def during(samples, rate, start, seconds):
    return samples[..., round(start * rate) : round((start + seconds) * rate)]


def strongest_hertz(samples, rate):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


def test_a_pair_is_a_beep_and_its_two_voices_in_order_with_silence_between(runnable, lab_inputs, render):
    with in_process(runnable, "preset = 'obrien'") as client:
        listener = Listener(client)
        pairs = listener.joined["protocol"]["procedures"]["same_different"]
        found = {rate: render(listener, 2, rate, 4, beep=pairs["beep"], gap=pairs["gap"]) for rate in RATES}
        listener.go(3)
    (names,) = runnable.sql(
        "SELECT t.stimulus_a, t.stimulus_b FROM responses JOIN trials AS t USING (trial_id)"
    )
    for rate, (left, right) in found.items():
        assert np.array_equal(left, right)
        assert strongest_hertz(during(left, rate, 0, 0.8), rate) == 500
        for name, start in zip(names.values(), (2.8, 2.8 + SECONDS + 0.5), strict=True):
            voice, own_rate = running.source(lab_inputs, name)
            expected = resample_poly(voice, rate, own_rate)
            assert np.corrcoef(during(left, rate, start, SECONDS), expected)[0, 1] > 0.97
        for start, seconds in ((0.801, 1.998), (2.801 + SECONDS, 0.498), (3.301 + 2 * SECONDS, 1)):
            assert not during(left, rate, start, seconds).any()


def check_sounds(earwitness, render, test, gap):
    """For each rate, the middles of the three sounds of one trial of a headphone check."""
    with in_process(earwitness, f"[headphones]\ntest = '{test}'") as client:
        listener = Listener(client)
        for step, rate in enumerate(RATES, 2):
            samples = render(listener, step, rate, 5, gap=listener.joined["protocol"]["headphone_gap"])
            assert not any(during(samples, rate, start + 0.001, gap - 0.002).any() for start in (1, 2 + gap))
            yield rate, [during(samples, rate, place * (1 + gap), 1) for place in range(3)]


def test_woodss_tones_are_a_standard_one_6_db_softer_and_one_in_antiphase(runnable, render):
    for rate, tones in check_sounds(runnable, render, "woods", gap=0.5):
        assert {strongest_hertz(channel, rate) for tone in tones for channel in tone} == {200}
        loudest = max(tone.std() for tone in tones)
        found = [
            (round(20 * np.log10(each.std() / loudest), 1), round(np.corrcoef(each)[0, 1])) for each in tones
        ]
        assert sorted(found) == [(-6, 1), (0, -1), (0, 1)]


def test_one_of_milnes_noises_has_one_ear_turned_within_6_percent_of_600_hz(runnable, render):
    for _, noises in check_sounds(runnable, render, "milne", gap=1):
        spectra = [np.fft.rfft(noise) for noise in noises]  # of 1 s, so a bin is a hertz
        turned = [np.flatnonzero((left * right.conj()).real[:8000] < 0) for left, right in spectra]
        *plain, answer = sorted(turned, key=len)
        assert list(map(len, plain)) == [0, 0]
        assert np.isin(range(564, 637), answer).mean() > 0.9
        assert np.isin(answer, range(564, 637)).mean() > 0.8
