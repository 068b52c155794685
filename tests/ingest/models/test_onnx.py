"""ONNX models through `embed`, against two other filterbanks and ONNX's reference evaluator."""

import subprocess
import sys

import kaldi_native_fbank
import numpy as np
import onnx
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator
from small_models import write_onnx
from synthetic_speech import speech, stored, vectors, write

from earwitness.ingest.models.filterbank import FRONT_ENDS
from earwitness.ingest.models.onnx import CPU, CUDA

EMBED = ("embed", "--corpus", "c", "--model")
WESPEAKER = ("--front-end", "wespeaker")
#: What each toolkit passes to Kaldi's filterbank: the window, and the samples' scale.
MAKERS = {"wespeaker": ("hamming", 32768), "3d-speaker": ("povey", 1)}


def native_filterbank(samples, front_end):
    window, scale = MAKERS[front_end]
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    filterbank = kaldi_native_fbank.OnlineFbank(options)
    filterbank.accept_waveform(16000, (samples * scale).tolist())
    filterbank.input_finished()
    frames = np.array([filterbank.get_frame(index) for index in range(filterbank.num_frames_ready)])
    return frames - frames.mean(axis=0)


def torchaudio_filterbank(samples, front_end):
    import torch
    from torchaudio.compliance import kaldi

    window, scale = MAKERS[front_end]
    frames = kaldi.fbank(torch.from_numpy(samples)[None] * scale, num_mel_bins=80, window_type=window)
    return (frames - frames.mean(dim=0)).numpy()


@pytest.fixture
def model(tmp_path):
    return write_onnx(tmp_path / "models/mine.onnx")


@pytest.mark.parametrize("front_end", MAKERS)
@pytest.mark.parametrize("other", [native_filterbank, torchaudio_filterbank])
def test_a_front_end_equals_another_implementation_on_real_speech(test_data, front_end, other):
    for path in sorted((test_data / "speech/speechocean762").rglob("*.flac"))[::128]:
        samples = soundfile.read(path, dtype="float32")[0]
        np.testing.assert_allclose(FRONT_ENDS[front_end](samples), other(samples, front_end), atol=0.005)


@pytest.mark.parametrize("front_end", MAKERS)
@given(length=st.integers(1600, 4000), level=st.sampled_from([1e-5, 1e-3, 0.3]), silence=st.integers(0, 900))
def test_a_front_end_frames_and_floors_as_kaldi_does(front_end, length, level, silence):
    samples = np.random.default_rng(length).normal(level, level, length).astype(np.float32)
    samples[:silence] = 0
    expected = native_filterbank(samples, front_end)
    np.testing.assert_allclose(FRONT_ENDS[front_end](samples), expected, atol=0.005)


@pytest.mark.lengthy
@pytest.mark.parametrize(("front_end", "input"), [("wespeaker", "feats"), ("3d-speaker", "feature")])
def test_vectors_are_the_networks_own_for_each_file_alone(
    earwitness, small_corpus, tmp_path, front_end, input
):
    path = write_onnx(tmp_path / "mine.onnx", input)
    assert "Warning" not in earwitness(*EMBED, path, "--front-end", front_end).err
    write(small_corpus / "s9/short.wav", speech(0.1))  # 8 frames, which are taken twice
    earwitness("ingest", "corpus", small_corpus, "--corpus", "c")
    assert "stored 1, already had 6" in earwitness(*EMBED, "mine").out
    for key, vector in vectors(earwitness, "mine").items():
        frames = native_filterbank(soundfile.read(small_corpus / f"{key}.wav", dtype="float32")[0], front_end)
        frames = np.tile(frames, (1, 2 if key == "s9/short" else 1, 1))
        (expected,) = ReferenceEvaluator(str(path)).run(None, {input: frames})
        assert vector == pytest.approx(expected[0], abs=1e-3)


def test_the_front_end_is_asked_for_and_bound_to_the_name(earwitness, small_corpus, model):
    error = earwitness(*EMBED, model, fails=True).err
    assert "--front-end wespeaker or 3d-speaker" in error and "looks like an export of wespeaker" in error
    earwitness(*EMBED, model, *WESPEAKER)
    for source in (model, "mine"):
        assert "must not mix" in earwitness(*EMBED, source, "--front-end", "3d-speaker", fails=True).err
    said = earwitness(*EMBED, model, "--front-end", "3d-speaker", "--name", "other").err
    assert "Check that 3d-speaker trained it" in said
    assert "--front-end wespeaker" in earwitness(*EMBED, model, fails=True).err


def test_weights_beside_the_graph_are_part_of_the_model(earwitness, small_corpus, tmp_path):
    apart = {"save_as_external_data": True, "location": "weights"}
    first, second = (write_onnx(tmp_path / str(seed) / "mine.onnx", seed=seed, **apart) for seed in (0, 1))
    assert first.read_bytes() == second.read_bytes()
    earwitness(*EMBED, first, *WESPEAKER)
    assert "must not mix" in earwitness(*EMBED, second, *WESPEAKER, fails=True).err


def test_weights_outside_the_models_folder_are_refused(earwitness, small_corpus, tmp_path):
    path = write_onnx(tmp_path / "mine.onnx", save_as_external_data=True, location="weights")
    graph = onnx.load(path, load_external_data=False)
    for tensor in graph.graph.initializer:
        tensor.external_data[0].value = "../weights"
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/mine.onnx").write_bytes(graph.SerializeToString())
    assert "outside" in earwitness(*EMBED, tmp_path / "inner/mine.onnx", *WESPEAKER, fails=True).err


def test_a_model_of_another_kind_is_refused_with_the_cause(earwitness, small_corpus, tmp_path, model):
    for settings, message in [
        ({"shape": "B, 200, 80"}, "of shape [batch, frames, 80]"),
        ({"activation": "lab.Custom"}, "not a registered"),
        ({"metadata": {"sample_rate": "8000"}}, "made for 8000 Hz"),
    ]:
        assert message in earwitness(*EMBED, write_onnx(model, **settings), *WESPEAKER, fails=True).err
    model.write_text("version https://git-lfs")
    assert "Cannot load the model" in earwitness(*EMBED, model, *WESPEAKER, fails=True).err
    assert "no such file" in earwitness(*EMBED, tmp_path / "absent.onnx", fails=True).err
    assert stored(earwitness, "model").is_empty()


def test_a_gpu_that_cannot_be_used_is_refused_by_name_and_passed_over_by_auto(
    earwitness, small_corpus, model, monkeypatch
):
    """ONNX Runtime goes on with the CPU where it cannot use CUDA, as the CPU's build does here."""
    import onnxruntime

    embed = (*EMBED, model, *WESPEAKER)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CPU])
    assert "onnxruntime-gpu" in earwitness(*embed, "--device", "cuda", fails=True).err
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    with pytest.warns(UserWarning, match=CUDA):
        assert "cuda:1 cannot be used" in earwitness(*embed, "--device", "cuda:1", fails=True).err
        said = earwitness(*embed).err
    assert "no GPU can be used" in said and "Embedding on cpu" in said


@pytest.mark.lengthy
def test_onnx_needs_no_torch(earwitness, small_corpus, model):
    script = "import sys; sys.modules['torch'] = None; from earwitness.cli import main; main()"
    command = [sys.executable, "-c", script, "--store", earwitness.folder, *EMBED, model, *WESPEAKER]
    assert "stored 6" in subprocess.run(command, check=True, capture_output=True, text=True).stdout
