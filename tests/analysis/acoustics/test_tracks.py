import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from synthetic_speech import speech, vowel

from earwitness.analysis.acoustics.snr import amplitude_sums, wada_snr
from earwitness.analysis.acoustics.speech import speech_frames
from earwitness.analysis.acoustics.summary import summarise
from earwitness.ingest.models.encoder import Clip
from earwitness.ingest.models.phonetic import Phonetic


@given(f0=st.floats(62, 580))
def test_f0_is_that_of_the_source(f0):
    assert summarise([vowel(0.3, f0)], 8000)["f0_median"] == pytest.approx(f0, rel=0.015)


@pytest.mark.parametrize(
    "formants", [(300, 2300, 3000, 3800), (730, 1100, 2450, 3500), (450, 900, 2400, 3400)]
)
def test_formants_are_those_of_the_filter(formants):
    values = summarise([vowel(0.5, 100, (*formants, 4600))], 8000)
    assert [values[f"f{n}_mean"] for n in (1, 2, 3, 4)] == pytest.approx(formants, rel=0.06)


def test_narrow_band_speech_gives_the_same_low_formants():
    narrow = soxr.resample(soxr.resample(vowel(0.5, 100), 16000, 8000), 8000, 16000)
    values = summarise([narrow], 4000)
    assert [values[f"f{n}_mean"] for n in (1, 2, 3)] == pytest.approx([500, 1500, 2500], rel=0.06)


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.02, 0), (1, 0.2)])
def test_speech_is_found_where_it_is_at_any_rate_and_level(rate, gain, offset):
    samples = soxr.resample(speech(1, pause=0.5), 16000, rate) * gain + offset
    found = np.flatnonzero(speech_frames(samples, rate))
    assert (found[0], found[-1], len(found)) == pytest.approx((50, 149, 100), abs=3)


def test_pauses_count_in_neither_net_speech_nor_syllable_rate():
    values = summarise([speech(2, pause=0.5), speech(1, pause=1)], 8000)
    assert values["net_speech"] == pytest.approx(3, abs=0.06)
    assert values["syllable_rate"] == pytest.approx(4, abs=0.1)


def test_a_click_is_not_speech():
    samples = speech(1, pause=1)
    samples[4000:4010] = 0.9
    assert not speech_frames(samples, 16000)[:90].any()


def test_noise_has_no_f0_or_formants():
    noise = np.random.default_rng(0).normal(0, 0.1, 32000).astype(np.float32)
    assert set(summarise([noise], 8000)) == {"net_speech", "snr"}


@pytest.mark.parametrize("snr", [0, 5, 10, 18, 24, 35, 50])
def test_wada_recovers_the_snr_of_its_own_model(snr):
    rng = np.random.default_rng(snr)
    clean = rng.gamma(0.4, 1, 400_000) * rng.choice([-1, 1], 400_000)
    noisy = clean + rng.normal(0, clean.std() / 10 ** (snr / 20), len(clean))
    padded = np.pad(noisy, 50_000).astype(np.float32)
    assert wada_snr(amplitude_sums(padded)) == pytest.approx(snr, abs=1)


@given(
    length=st.integers(1600, 6000),
    seed=st.integers(0, 99),
    gain=st.floats(1e-4, 30000),
    sparsity=st.floats(0, 0.999),
    bandwidth=st.sampled_from([1000, 4000, 5512.5, 24000]),
)
@pytest.mark.filterwarnings("error")
def test_any_signal_gives_finite_numbers_or_none(length, seed, gain, sparsity, bandwidth):
    rng = np.random.default_rng(seed)
    source = vowel(length / 16000) if seed % 2 else rng.normal(size=length)
    samples = (gain * source * (rng.random(length) >= sparsity)).astype(np.float32)
    assert np.isfinite(list(summarise([samples], bandwidth).values())).all()
    (vector,) = Phonetic().encode([Clip(samples, bandwidth)])
    assert np.isfinite(vector).all() or np.isnan(vector).all()
