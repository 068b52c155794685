"""transformers' models through `embed`, against transformers' own vectors for each file alone."""

import json
import os
import shutil
import threading

import numpy as np
import pytest
import soundfile
import torch
from small_models import LARGE, transformers_outputs, write_transformer
from synthetic_speech import cosine, speech, stored, vectors, write

EMBED = ("embed", "--corpus", "c", "--model")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_transformer(tmp_path_factory.mktemp("models") / "mine")


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "mine")


def clips_of(corpus, keys):
    return [soundfile.read(corpus / f"{key}.wav", dtype="float32")[0] for key in keys]


def assert_as_transformers(found, folder, corpus, layer):
    expected = transformers_outputs(folder, clips_of(corpus, found))
    assert len(found) >= 6
    for vector, output in zip(found.values(), expected, strict=True):
        assert vector == pytest.approx(output.hidden_states[layer][0].mean(dim=0).numpy(), abs=1e-4)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.lengthy
@pytest.mark.parametrize(
    ("architecture", "settings", "layers"),
    [
        ("Wav2Vec2ForCTC", {}, [4, 0, 2]),
        ("Wav2Vec2Model", LARGE, [2]),
        ("WavLMModel", {"do_normalize": False}, [0]),
        ("WavLMForXVector", LARGE, [1, 4]),
        ("HubertModel", {}, [3]),
    ],
)
def test_each_layer_is_a_model_of_its_own(earwitness, small_corpus, tmp_path, architecture, settings, layers):
    folder = write_transformer(tmp_path / "mine", architecture, **settings)
    earwitness(*EMBED, folder, *(f"--layer={layer}" for layer in layers))
    assert stored(earwitness, "model")["dimensions"].to_list() == [32] * len(layers)
    for layer in layers:
        assert_as_transformers(vectors(earwitness, f"mine-layer{layer}"), folder, small_corpus, layer)


@pytest.mark.lengthy
@pytest.mark.parametrize("kind", ["WavLM", "Wav2Vec2", "UniSpeechSat"])
def test_a_head_gives_its_xvector_and_a_short_clip_is_repeated(earwitness, tmp_path, kind):
    architecture = f"{kind}ForXVector"
    folder = write_transformer(tmp_path / "sv", architecture, use_weighted_layer_sum=kind != "Wav2Vec2")
    for key, samples in {"a/long": speech(1.3), "a/least": speech()[:5200], "b/short": speech(0.1)}.items():
        write(tmp_path / f"audio/{key}.wav", samples)
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    earwitness(*EMBED, folder)
    long, least, short = clips_of(tmp_path / "audio", keys := ["a/long", "a/least", "b/short"])
    expected = transformers_outputs(folder, [long, least, np.tile(short, 4)[:5200]], architecture)
    for key, output in zip(keys, expected, strict=True):
        assert vectors(earwitness, "sv")[key] == pytest.approx(output.embeddings[0].numpy(), abs=1e-3)


def test_layers_come_from_one_pass_and_each_resumes(earwitness, small_corpus, folder, monkeypatch):
    from earwitness.ingest.models.networks.wav2vec import Network

    passes, embed = [], Network.embed
    monkeypatch.setattr(Network, "embed", lambda *given: passes.append(1) or embed(*given))
    earwitness(*EMBED, folder, "--layer", 1, "--name", "w")
    write(small_corpus / "s9/0.wav", speech(0.1))
    earwitness("ingest", "corpus", small_corpus, "--corpus", "c")
    said = earwitness(*EMBED, "w-layer1", "--layer", 3, "--layer", 1).out
    assert "w-layer1, w-layer3 vectors: stored 7" in said
    assert len(passes) == 6 + 7
    assert "stored 0, already had 7" in earwitness(*EMBED, "w-layer3").out
    for layer in (1, 3):
        assert_as_transformers(vectors(earwitness, f"w-layer{layer}"), folder, small_corpus, layer)


@pytest.mark.lengthy
def test_score_embeds_what_is_missing_with_the_stored_layer(earwitness, small_corpus, folder):
    earwitness(*EMBED, folder, "--layer", 1, "--layer", 2)
    write(small_corpus / "s9/0.wav", speech())
    earwitness("ingest", "corpus", small_corpus, "--corpus", "c")
    earwitness("design", "all-pairs", "--corpus", "c", "--study", "pairs")
    earwitness("score", "--study", "pairs", "--model", "mine-layer2")
    assert [len(vectors(earwitness, f"mine-layer{layer}")) for layer in (1, 2)] == [6, 7]
    assert_as_transformers(vectors(earwitness, "mine-layer2"), folder, small_corpus, 2)


def test_long_recordings_go_in_windows_and_few_at_once(earwitness, tmp_path, folder, monkeypatch):
    from transformers import Wav2Vec2Model

    monkeypatch.setattr("earwitness.ingest.models.networks.wav2vec.LONG_AT_ONCE", 1)
    monkeypatch.setattr("earwitness.ingest.models.registry._latest", {})
    halves = [np.tile(speech(1, f0), 31) for f0 in (110, 220)]
    for key, samples in {
        "s/both": np.concatenate(halves),
        "s/first": halves[0],
        "s/second": halves[1],
    }.items():
        write(tmp_path / f"audio/{key}.wav", samples)
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    forward, alone = Wav2Vec2Model.forward, threading.Lock()

    def unaccompanied(*given, **options):
        assert alone.acquire(blocking=False)
        output = forward(*given, **options)
        alone.release()
        return output

    monkeypatch.setattr(Wav2Vec2Model, "forward", unaccompanied)
    earwitness(*EMBED, folder, "--layer", 1, "--jobs", 3)
    found = vectors(earwitness, "mine-layer1")
    assert found["s/both"] == pytest.approx((found["s/first"] + found["s/second"]) / 2, abs=1e-5)


def test_options_that_do_not_suit_the_model_are_explained(earwitness, small_corpus, folder):
    for options, message in {
        (folder,): "no x-vector head, so choose a --layer from 0 to 4",
        (folder, "--layer", 5): "has no layer 5",
        (folder, "--layer", 1, "--front-end", "wespeaker"): "--front-end is for onnx models",
        (folder, "--layer", 1, "--precision", "int8"): "only in float32 or tf32",
        ("phonetic", "--layer", 1): "--layer is for transformers models",
    }.items():
        assert message in earwitness(*EMBED, *options, fails=True).err
    assert stored(earwitness, "model").is_empty()


def test_another_front_end_is_another_model(earwitness, small_corpus, copy):
    earwitness(*EMBED, copy, "--layer", 1)
    edit(copy / "preprocessor_config.json", do_normalize=False)
    assert "must not mix" in earwitness(*EMBED, copy, "--layer", 1, fails=True).err


def test_pickled_tensors_load_under_their_old_names_and_none_may_lack(earwitness, small_corpus, copy, folder):
    from safetensors.torch import load_file

    tensors = {
        name.replace("parametrizations.weight.original0", "weight_g").replace(
            "parametrizations.weight.original1", "weight_v"
        ): tensor
        for name, tensor in load_file(folder / "model.safetensors").items()
    }
    (copy / "model.safetensors").unlink()
    torch.save(tensors, copy / "pytorch_model.bin")
    earwitness(*EMBED, copy, "--layer", 2)
    assert_as_transformers(vectors(earwitness, "mine-layer2"), folder, small_corpus, 2)
    del tensors["encoder.layers.0.attention.q_proj.weight"]
    torch.save(tensors, copy / "pytorch_model.bin")
    assert "no weights for" in earwitness(*EMBED, copy, "--layer", 1, fails=True).err


def test_no_code_in_a_models_folder_runs(earwitness, small_corpus, copy, tmp_path):
    marker = tmp_path / "ran"

    class Code:
        def __reduce__(self):
            return os.mkdir, (str(marker),)

    (copy / "custom.py").write_text(f"import os; os.mkdir({str(marker)!r})")
    (copy / "hyperparams.yaml").write_text(f"made: !apply:os.mkdir [{marker}]")
    classes = {f"Auto{part}": "custom.Mine" for part in ("Config", "Model", "FeatureExtractor")}
    edit(copy / "config.json", auto_map=classes, _attn_implementation_internal="none of transformers' own")
    edit(copy / "preprocessor_config.json", auto_map=classes)
    assert "stored 6" in earwitness(*EMBED, copy, "--layer", 1).out
    (copy / "model.safetensors").unlink()
    torch.save({"weights": Code()}, copy / "pytorch_model.bin")
    assert "holds code" in earwitness(*EMBED, copy, "--layer", 2, fails=True).err
    edit(copy / "config.json", model_type="custom")
    assert "its type is custom" in earwitness(*EMBED, copy, "--layer", 2, fails=True).err
    assert not marker.exists()


@pytest.mark.parametrize("layers", [(), (1, 2)])
def test_the_gpu_pass_keeps_every_tensor_on_its_device(tmp_path, layers):
    """The meta device computes nothing, but refuses a tensor from the CPU as a GPU would."""
    from earwitness.ingest.models.networks.wav2vec import Network

    folder = write_transformer(tmp_path, "WavLMForXVector")
    config = json.loads((folder / "config.json").read_text())
    network = Network("WavLM", config, {}, folder / "model.safetensors", layers, torch.device("meta"))
    with pytest.raises(NotImplementedError, match="Cannot copy out of meta tensor"):
        network.embed(speech())


@pytest.mark.slow
def test_wav2vec2_from_the_hub_gives_transformers_own_vectors(earwitness, test_data, tmp_path):
    hub_id = "facebook/wav2vec2-base-960h"
    files = sorted((test_data / "speech/speechocean762").rglob("*.flac"))[::160]
    for number, path in enumerate(files):
        write(tmp_path / f"audio/s/{number}.wav", soundfile.read(path)[0])
    write(tmp_path / "audio/s/short.wav", soundfile.read(files[0])[0][16000:17600])
    earwitness("ingest", "corpus", tmp_path / "audio", "--corpus", "c")
    earwitness(*EMBED, hub_id, "--layer", 3, "--layer", 12)
    found = {layer: vectors(earwitness, f"wav2vec2-base-960h-layer{layer}") for layer in (3, 12)}
    expected = transformers_outputs(hub_id, clips_of(tmp_path / "audio", found[3]))
    assert len(expected) == 5
    for key, output in zip(found[3], expected, strict=True):
        for layer, of_layer in found.items():
            assert cosine(of_layer[key], output.hidden_states[layer][0].mean(dim=0).numpy()) >= 0.999999
