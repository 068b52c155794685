"""GPUs that fail, simulated on a CPU by raising the errors that torch raises for them."""

import warnings
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from synthetic_speech import speechbrain_model, speechbrain_vector, vectors, write_model

from earwitness.ingest.models.networks import device
from earwitness.store.errors import UserError

NO_KERNEL = torch.AcceleratorError(
    "CUDA error: no kernel image is available for execution on the device\nFor debugging consider…"
)
NO_MEMORY = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 1.32 GiB.")
NO_WORKSPACE = RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("models") / "mine")


@pytest.fixture
def embed(earwitness, small_corpus, folder):
    return lambda *options, **how: earwitness("embed", "--corpus", "c", "--model", folder, *options, **how)


@pytest.fixture
def cards(monkeypatch):
    """Pretend to have these cards: each is the error that it gives when it computes, or None."""

    def install(*errors):
        def try_out(card):
            if errors[card.index]:
                raise errors[card.index]

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(errors))
        monkeypatch.setattr(device, "_try_out", try_out)

    return install


@pytest.fixture
def passes(monkeypatch):
    """The padded frames of each forward pass. One of more than `most` raises `error`."""
    from earwitness.ingest.models.networks.ecapa import PackedEcapa

    class Passes(list):
        most, error = np.inf, NO_MEMORY

    sizes, forward = Passes(), PackedEcapa._forward

    def limited(self, waves, packing):
        sizes.append(packing.groups[-1].rows.stop)
        if sizes[-1] > sizes.most:
            raise sizes.error
        return forward(self, waves, packing)

    monkeypatch.setattr(PackedEcapa, "_forward", limited)
    return sizes


def as_on_gpu(folder):
    from earwitness.ingest.models.networks.ecapa import PackedEcapa

    model = speechbrain_model(folder)
    return model, PackedEcapa(model.mods, torch.device("cpu"), as_on_gpu=True)


def test_the_trial_of_a_device_passes_where_it_computes():
    assert device._try_out(torch.device("cpu")) is None
    with pytest.raises(RuntimeError):
        device._try_out(torch.device("meta"))


def test_auto_takes_the_first_card_that_works(cards):
    cards(NO_KERNEL, NO_MEMORY, None)
    assert device.choose_device("auto") == torch.device("cuda:2")


def test_bf16_needs_a_card_from_ampere_on_and_is_summed_in_float32(cards, monkeypatch):
    cards(None, None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda card: [(7, 5), (8, 0)][card.index])
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Tesla T4")
    with pytest.raises(UserError, match=r"bf16 does not run on cuda:0 \(Tesla T4\)"):
        device.choose_device("cuda:0", "bf16")
    assert device.choose_device("cuda:1", "bf16") == torch.device("cuda:1")
    assert not torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction


def test_a_card_without_kernels_is_refused_by_name_and_passed_over_by_auto(embed, cards):
    cards(NO_KERNEL)
    assert "no kernel image" in embed("--device", "cuda", fails=True).err
    said = embed().err
    assert "no GPU can be used (cuda:0: CUDA error: no kernel image" in said and "Embedding on cpu" in said


def test_a_driver_that_is_too_old_is_named(embed, monkeypatch):
    def is_available():
        warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    assert "driver on your system is too old" in embed("--device", "cuda:0", fails=True).err


def test_packs_are_sized_by_their_padded_frames_and_by_free_memory(folder, passes, monkeypatch):
    monkeypatch.setattr("earwitness.ingest.models.networks.ecapa.GPU_FRAMES", 1000)
    _, packed = as_on_gpu(folder)
    tenths = [np.ones(1600, np.float32)] * 62  # 11 frames each, in slots of 32
    with torch.inference_mode():
        packed.encode(tenths, nullcontext())
        assert passes == [992, 992]
        packed.fit_into(1_000_000)
        packed.encode(tenths, nullcontext())
    assert sum(passes[2:]) == 62 * 32 and max(passes[2:]) * 96 * 6 * 4 < 1_000_000


@pytest.mark.parametrize("error", [NO_MEMORY, NO_WORKSPACE])
def test_running_out_of_memory_halves_the_packs_and_changes_no_vector(folder, passes, error):
    model, packed = as_on_gpu(folder)
    passes.most, passes.error = 150, error
    clips = list(np.random.default_rng(0).normal(size=(16, 4000)).astype(np.float32))
    with torch.inference_mode():
        found = packed.encode(clips, nullcontext())
        assert np.allclose(found, [speechbrain_vector(model, clip) for clip in clips], atol=2e-4)
    assert passes == [512, 256, 128, 128, 128, 128]


@pytest.mark.parametrize(
    ("error", "message"), [(NO_MEMORY, "ran out of memory"), (NO_KERNEL, "The GPU failed (CUDA error: no")]
)
def test_a_failure_during_the_work_is_a_message_and_the_next_run_goes_on(
    earwitness, embed, passes, error, message
):
    passes.most, passes.error = 100, error
    assert message in embed(fails=True).err
    passes.most = np.inf
    embed()
    assert len(vectors(earwitness, "mine")) == 6
