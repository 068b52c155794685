"""SpeechBrain models through `embed`, with small networks of random weights."""

import os
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
import soundfile
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st
from synthetic_speech import cosine, speechbrain_model, speechbrain_vector, stored, vectors, write_model

from earwitness.ingest.models.networks import products
from earwitness.ingest.models.networks.device import choose_device, has_bf16
from earwitness.ingest.models.speechbrain import REVISIONS

EMBED = ("embed", "--corpus", "c", "--model")


@pytest.fixture(scope="module")
def small_ecapa(tmp_path_factory):
    return speechbrain_model(write_model(tmp_path_factory.mktemp("model")))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An offline hub client with an empty cache, and a function that puts a model in it."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))

    def cache(hub_id, network):
        repository = tmp_path / "cache" / f"models--{hub_id.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True)
        (repository / "refs/main").write_text("a" * 40)
        return write_model(repository / "snapshots" / REVISIONS.get(hub_id, "a" * 40), network, hub_id=hub_id)

    return cache


def packed_pass(model, device, as_on_gpu):
    from earwitness.ingest.models.networks.ecapa import (
        PackedEcapa,  # Importing SpeechBrain would slow collection.
    )

    return PackedEcapa(model.mods, torch.device(device), as_on_gpu=as_on_gpu)


def assert_as_speechbrain(found, folder, corpus, rate=16000):
    model = speechbrain_model(folder)
    assert len(found) == 6
    for key, vector in found.items():
        samples = soxr.resample(soundfile.read(corpus / f"{key}.wav", dtype="float32")[0], 16000, rate)
        assert vector == pytest.approx(speechbrain_vector(model, samples), abs=2e-4)


@pytest.mark.lengthy
@pytest.mark.parametrize(
    "kind", [{}, {"network": "xvector"}, {"std_norm": True}, {"rate": 8000}], ids=lambda kind: str(kind)
)
def test_a_folder_gives_speechbrains_own_vectors(earwitness, small_corpus, tmp_path, kind):
    folder = write_model(tmp_path / "mine", **kind)
    assert "fast pass" not in earwitness(*EMBED, folder).err
    assert_as_speechbrain(vectors(earwitness, "mine"), folder, small_corpus, kind.get("rate", 16000))


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("options", "hub_id", "network", "name"),
    [
        ([], "speechbrain/spkrec-ecapa-voxceleb", "ecapa", "ecapa"),
        (["--model", "X-Vector"], "speechbrain/spkrec-xvect-voxceleb", "xvector", "xvector"),
        (["--model", "lab/voices"], "lab/voices", "ecapa", "voices"),
    ],
)
def test_a_model_comes_from_the_hubs_cache(earwitness, small_corpus, hub, options, hub_id, network, name):
    folder = hub(hub_id, network)
    earwitness("embed", "--corpus", "c", *options)
    assert_as_speechbrain(vectors(earwitness, name), folder, small_corpus)
    assert stored(earwitness, "model").select("name", "source").row(0) == (name, hub_id)


def test_a_model_that_cannot_be_fetched_is_an_error_that_names_the_others(earwitness, small_corpus, hub):
    error = earwitness("embed", "--corpus", "c", fails=True).err
    assert "Cannot load the model speechbrain/spkrec-ecapa-voxceleb" in error
    assert "phonetic" in error
    assert stored(earwitness, "model").is_empty()


def test_damaged_weights_are_an_error(earwitness, small_corpus, tmp_path):
    (write_model(tmp_path / "mine") / "embedding_model.ckpt").write_text("version https://git-lfs")
    assert "Cannot load the model" in earwitness(*EMBED, tmp_path / "mine", fails=True).err


def test_weights_that_lack_a_layer_are_an_error(earwitness, small_corpus, tmp_path):
    path = write_model(tmp_path / "mine") / "embedding_model.ckpt"
    torch.save({name: t for name, t in torch.load(path).items() if not name.startswith("fc.")}, path)
    assert "fc.conv.weight" in earwitness(*EMBED, tmp_path / "mine", fails=True).err


def test_loading_needs_no_symlinks_and_leaves_nothing_behind(
    earwitness, small_corpus, tmp_path, hub, monkeypatch
):
    def refuse(*_, **__):
        raise PermissionError("symbolic links are not allowed")

    folder = write_model(tmp_path / "mine")
    hub("lab/voices", "ecapa")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(os, "symlink", refuse)
    earwitness(*EMBED, "../mine")
    earwitness(*EMBED, "lab/voices")
    assert stored(earwitness, "embedding").height == 12
    assert list((tmp_path / "work").iterdir()) == []
    assert len(list(folder.iterdir())) == 2


def test_vectors_of_other_weights_never_mix(earwitness, small_corpus, tmp_path):
    earwitness(*EMBED, write_model(tmp_path / "mine"))
    assert "must not mix" in earwitness(*EMBED, write_model(tmp_path / "mine", seed=1), fails=True).err
    assert "must not mix" in earwitness(*EMBED, "phonetic", "--name", "mine", fails=True).err


@pytest.mark.lengthy
def test_a_stored_name_finds_its_folder_even_after_a_move(earwitness, small_corpus, tmp_path):
    earwitness(*EMBED, write_model(tmp_path / "old"), "--name", "mine")
    shutil.move(tmp_path / "old", tmp_path / "new")
    earwitness("ingest", "corpus", small_corpus, "--corpus", "d")
    assert "already had 6" in earwitness(*EMBED, tmp_path / "new", "--name", "mine").out
    assert "mine vectors: stored 6" in earwitness("embed", "--corpus", "d", "--model", "mine").out


def test_an_xvector_is_the_same_in_every_run(earwitness, small_corpus, tmp_path):
    folder = write_model(tmp_path / "mine", "xvector")
    earwitness(*EMBED, folder)
    earwitness(*EMBED, folder, "--name", "again")
    first, second = vectors(earwitness, "mine"), vectors(earwitness, "again")
    assert all(np.array_equal(first[key], second[key]) for key in first)


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        ("ecapa", ["--device", "cuda:99"], "no device cuda:99"),
        ("ecapa", ["--device", "gpu"], "Choose auto, cpu, cuda"),
        ("ecapa", ["--device", "cpu", "--precision", "tf32"], "tf32 for GPUs"),
        ("xvector", ["--precision", "int8"], "for ECAPA models"),
    ],
)
def test_an_impossible_device_or_precision_is_explained(
    earwitness, small_corpus, tmp_path, network, options, message
):
    assert message in earwitness(*EMBED, write_model(tmp_path / "mine", network), *options, fails=True).err


def test_tf32_is_off_although_speechbrain_turns_it_on():
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = True
    choose_device("auto")
    assert not torch.backends.cuda.matmul.allow_tf32
    assert not torch.backends.cudnn.allow_tf32


@pytest.mark.lengthy
@pytest.mark.parametrize("as_on_gpu", [False, True])
@given(lengths=st.lists(st.integers(1600, 12000), min_size=1, max_size=5))
def test_packed_clips_of_any_lengths_give_the_vectors_of_each_alone(small_ecapa, as_on_gpu, lengths):
    rng = np.random.default_rng(lengths)
    # Loudest at the very end, where a slot's spare frames could hear it.
    clips = [(rng.normal(size=n) * np.geomspace(1e-6, 1, n)).astype(np.float32) for n in lengths]
    with torch.inference_mode():
        packed = packed_pass(small_ecapa, "cpu", as_on_gpu)
        for clip, vector in zip(clips, packed.encode(clips, nullcontext()), strict=True):
            assert vector == pytest.approx(speechbrain_vector(small_ecapa, clip), abs=2e-4)


def test_the_gpu_pass_keeps_every_tensor_on_its_device(small_ecapa):
    """The meta device computes nothing, but refuses a tensor from the CPU as a GPU would."""
    clips = [np.zeros(n, np.float32) for n in (9000, 8990, 3000)]
    with torch.inference_mode():
        packed = packed_pass(small_ecapa, "meta", True)
        with pytest.raises(NotImplementedError, match="Cannot copy out of meta tensor"):
            packed.encode(clips, nullcontext())


@pytest.mark.parametrize("onednn", [True, False])
@pytest.mark.parametrize(
    ("precision", "least", "most"),
    [("float32", 0.999999, 2), ("bf16", 0.99999, 0.999999), ("int8", 0.999, 0.99999)],
)
def test_a_wide_product_is_the_matrix_product_and_ignores_other_clips(
    monkeypatch, precision, least, most, onednn
):
    if precision == "bf16" and not has_bf16(torch.device("cpu")):
        onednn = False
    if not onednn:  # as on a GPU
        monkeypatch.setattr(products, "suits_onednn", lambda _: False)
    torch.manual_seed(0)
    frames, weights, bias = torch.randn(48, 1024) + 1, torch.randn(1088, 1024), 10 * torch.randn(1088)
    product = products.product(weights, bias, precision, relu=True)
    found = product(frames).numpy()
    expected = (frames.double().numpy() @ weights.numpy().T + bias.numpy()).clip(0)
    assert least < min(map(cosine, found, expected)) < most
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected), rel=0.001)
    frames[24:] *= 1000
    assert np.array_equal(product(frames)[:24], found[:24])
