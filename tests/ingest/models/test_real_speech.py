"""The models on real recordings. The expected EER of ECAPA was computed with SpeechBrain alone."""

from contextlib import nullcontext

import numpy as np
import pytest
import soundfile
import soxr
from sklearn.metrics import roc_curve
from sklearn.preprocessing import normalize
from synthetic_speech import cosine, speechbrain_model, speechbrain_vector, stored, vectors, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def files(test_data):
    return sorted((test_data / "speech/speechocean762").rglob("*.flac"))


def eer(earwitness, model):
    """Over all pairs of the utterances that have a vector, by cosine."""
    found, utterances = vectors(earwitness, model), stored(earwitness, "utterance")
    speaker_of = dict(utterances.select("key", "speaker_id").iter_rows())
    speakers, unit = np.array([speaker_of[key] for key in found]), normalize(list(found.values()))
    a, b = np.triu_indices(len(found), 1)
    false_alarms, hits, _ = roc_curve(speakers[a] == speakers[b], (unit @ unit.T)[a, b])
    return np.interp(0, false_alarms + hits - 1, false_alarms)


def test_error_rates_over_all_pairs(speechocean):
    assert (stored(speechocean, "speaker").height, len(vectors(speechocean, "ecapa"))) == (128, 640)
    speechocean("design", "all-pairs", "--corpus", "so762", "--study", "pairs")
    speechocean("score", "--study", "pairs", "--model", "ecapa")
    assert speechocean.sql("SELECT eer, targets, nontargets FROM system_performance") == [
        {"eer": pytest.approx(0.0281, abs=0.00005), "targets": 1280, "nontargets": 203_200}
    ]
    assert eer(speechocean, "phonetic") <= 0.10


def test_ecapa_vectors_are_speechbrains_own(speechocean_store, ecapa_folder, files):
    """On 40 files, from the shortest to the longest."""
    import torch

    from earwitness.ingest.models.networks.ecapa import PackedEcapa

    model, found = speechbrain_model(ecapa_folder), vectors(speechocean_store, "ecapa")
    ordered = sorted(files, key=lambda path: soundfile.info(path).frames)
    chosen = [ordered[index] for index in np.linspace(0, 639, 40).astype(int)]
    clips = [soundfile.read(path, dtype="float32")[0] for path in chosen]
    expected = [speechbrain_vector(model, clip) for clip in clips]
    for path, vector in zip(chosen, expected, strict=True):
        assert cosine(found[path.stem], vector) >= 0.9999
        assert found[path.stem] == pytest.approx(vector, abs=0.01)
    with torch.inference_mode():
        as_on_gpu = PackedEcapa(model.mods, torch.device("cpu"), as_on_gpu=True).encode(
            clips[:8], nullcontext()
        )
    assert min(map(cosine, as_on_gpu, expected)) >= 0.9999


def test_bf16_is_a_model_of_its_own_and_nearly_exact(
    earwitness, speechocean_store, tmp_path, ecapa_folder, files
):
    import torch

    from earwitness.ingest.models.networks.device import has_bf16

    for path in files[::32]:
        write(tmp_path / f"audio/s/{path.stem}.wav", soundfile.read(path)[0])
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    command = ("embed", "--corpus", "c", "--model", ecapa_folder, "--precision", "bf16", "--device", "cpu")
    if not has_bf16(torch.device("cpu")):
        assert "bf16 does not run on cpu" in earwitness(*command, fails=True).err
        return
    earwitness(*command)
    exact, quick = vectors(speechocean_store, "ecapa"), vectors(earwitness, f"{ecapa_folder.name}-bf16")
    assert len(quick) == 20
    assert 0.9999 <= min(cosine(exact[key[2:]], vector) for key, vector in quick.items()) < 0.999999


def test_int8_is_a_model_of_its_own_and_as_accurate(speechocean):
    speechocean("embed", "--corpus", "so762", "--precision", "int8")
    exact, quick = vectors(speechocean, "ecapa"), vectors(speechocean, "ecapa-int8")
    assert 0.995 <= min(cosine(exact[key], quick[key]) for key in exact) < 0.99999
    assert eer(speechocean, "ecapa-int8") == pytest.approx(0.0281, abs=0.001)
    assert stored(speechocean, "model", name="ecapa-int8")["precision"].item() == "int8"


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_clip_has_one_vector_whatever_is_beside_it(earwitness, tmp_path, ecapa_folder, files, precision):
    joined = np.concatenate([soundfile.read(path)[0] for path in files[:12]])
    write(tmp_path / "audio/a/short.wav", joined[10000:26000])
    command = ("embed", "--corpus", "c", "--model", ecapa_folder, "--precision", precision, "--name")
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    earwitness(*command, "alone")
    write(tmp_path / "audio/b/long.wav", joined[:320000])
    write(tmp_path / "audio/b/medium.wav", joined[:33333])
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    earwitness(*command, "beside")
    earwitness(*command, "alone")
    resumed, beside = vectors(earwitness, "alone"), vectors(earwitness, "beside")
    for key in ("a/short", "b/medium", "b/long"):
        assert cosine(resumed[key], beside[key]) > 0.999999


@pytest.mark.parametrize("model", ["phonetic", "ecapa"])
def test_rates_and_formats_give_near_equal_vectors(earwitness, tmp_path, ecapa_folder, files, model):
    samples = soundfile.read(files[0])[0]
    for rate in (16000, 44100, 48000):
        for kind in ("wav", "flac", "ogg", "mp3"):
            write(tmp_path / f"audio/{kind}/{rate}.{kind}", soxr.resample(samples, 16000, rate), rate)
    write(tmp_path / "audio/wav/8000.wav", soxr.resample(samples, 16000, 8000), 8000)
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    source = ecapa_folder if model == "ecapa" else model
    outcome = earwitness("embed", "--corpus", "c", "--model", source, "--name", model)
    assert "1 of 13 utterances are narrow-band, such as 'wav/8000' at 8,000 Hz" in outcome.err
    found = vectors(earwitness, model)
    assert np.isfinite(found.pop("wav/8000")).all()
    likeness = {key: cosine(vector, found["wav/16000"]) for key, vector in found.items()}
    assert all(value > (0.99 if key.startswith(("wav", "flac")) else 0.95) for key, value in likeness.items())


def test_phonetic_holds_up_on_single_narrow_band_words(earwitness, test_data):
    folder = test_data / "speech/fsdd/recordings"
    earwitness("ingest", "corpus", folder, "--corpus", "fsdd", "--pattern", r"_(?P<speaker>[a-z]+)_")
    assert "stored 300," in earwitness("embed", "--corpus", "fsdd", "--model", "phonetic").out
    assert eer(earwitness, "phonetic") < 0.28


@pytest.mark.parametrize(("features", "most"), [("mfcc", 0.15), ("formants", 0.25)])
def test_a_trained_xvector_tells_new_speakers_apart(earwitness, test_data, features, most):
    for split in ("train", "test"):
        earwitness("ingest", "corpus", test_data / "speech/speechocean762" / split, "--corpus", split)
    rates = {}
    for name, options in (("untrained", ["--epochs", 0]), ("trained", [])):
        recipe = ("--features", features, "--jobs", 1, *options)
        earwitness("train", "xvector", "--corpus", "train", "--name", name, *recipe)
        earwitness("embed", "--corpus", "test", "--model", name)
        rates[name] = eer(earwitness, name)
    assert rates["trained"] <= min(most, rates["untrained"] - 0.03)
