"""Simulated speech of known pitch, formants and timing, and small SpeechBrain models with random weights."""

import numpy as np
import soundfile
from scipy.signal import lfilter

from earwitness.store import schema
from earwitness.store.folder import Store

RATE = 16000
NEUTRAL = (500, 1500, 2500, 3500, 4500)


def vowel(seconds=1.0, f0=120.0, formants=NEUTRAL, rate=RATE):
    """Harmonics that fall by 6 dB an octave, through a resonator for each formant."""
    time = np.arange(round(seconds * rate)) / rate
    samples = sum(np.sin(2 * np.pi * f0 * k * time) / k for k in range(1, int(rate / 2 / f0)))
    for hz in formants:
        radius = np.exp(-np.pi * 90 / rate)
        samples = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / rate), radius**2], samples)
    return (0.3 * samples / np.abs(samples).max()).astype(np.float32)


def speech(seconds=1.0, f0=120.0, tract=1.0, pause=0.0, seed=0):
    """Four syllables a second over faint noise, with a pause at each end."""
    samples = vowel(seconds, f0, [hz * tract for hz in NEUTRAL])
    samples = samples * (0.6 - 0.4 * np.cos(2 * np.pi * 4 * np.arange(len(samples)) / RATE))
    samples = np.pad(samples, round(pause * RATE))
    return (samples + np.random.default_rng(seed).normal(0, 3e-4, len(samples))).astype(np.float32)


def write(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_corpus(folder, speakers=3, utterances=2):
    """Files s0/0.wav and so on. Speaker s speaks at about 100 + 30 s Hz."""
    for s in range(speakers):
        for u in range(utterances):
            samples = speech(1 + 0.13 * u + 0.05 * s, 100 + 30 * s + u % 3, 1 + 0.04 * s, 0.2, seed=u)
            write(folder / f"s{s}" / f"{u}.wav", samples)
    return folder


def stored(commands, table, **equal):
    """Rows of the system of record, with the `key` of their utterance where they have one."""
    with Store.open(commands.folder).reading() as reader:
        rows = reader.read(getattr(schema, table), **equal)
        keys = reader.read(schema.utterance, ["id", "key"]).rename({"id": "utterance_id"})
    return rows.join(keys, on="utterance_id") if "utterance_id" in rows.columns else rows


def vectors(commands, model):
    rows = stored(commands, "embedding", model_id=stored(commands, "model", name=model)["id"])
    return {key: np.frombuffer(blob, "<f4") for key, blob in rows.select("key", "vector").iter_rows()}


def measurements(commands):
    found = {}
    for key, name, value in stored(commands, "measurement").select("key", "name", "value").iter_rows():
        found.setdefault(key, {})[name] = value
    return found


def failures(commands):
    return dict(stored(commands, "failure").select("subject", "reason").iter_rows())


def cosine(a, b):
    return float(a @ b / np.linalg.norm(a) / np.linalg.norm(b))


NETWORKS = {
    "ecapa": """!new:speechbrain.lobes.models.ECAPA_TDNN.ECAPA_TDNN
    input_size: 24
    channels: [64, 64, 64, 64, 96]
    lin_neurons: 16""",
    "xvector": """!new:speechbrain.lobes.models.Xvector.Xvector
    in_channels: 24
    tdnn_channels: [32, 32, 32, 32, 48]
    lin_neurons: 20""",
}

HYPERPARAMS = """
pretrained_path: {hub_id}
compute_features: !new:speechbrain.lobes.features.Fbank
    n_mels: 24
    sample_rate: {rate}
mean_var_norm: !new:speechbrain.processing.features.InputNormalization
    norm_type: sentence
    std_norm: {std_norm}
embedding_model: {network}
modules:
    compute_features: !ref <compute_features>
    mean_var_norm: !ref <mean_var_norm>
    embedding_model: !ref <embedding_model>
pretrainer: !new:speechbrain.utils.parameter_transfer.Pretrainer
    loadables:
        embedding_model: !ref <embedding_model>
    paths:
        embedding_model: !ref <pretrained_path>/embedding_model.ckpt
"""


def write_model(folder, network="ecapa", seed=0, hub_id="example/absent", rate=RATE, std_norm=False):
    """A folder laid out as SpeechBrain publishes a model."""
    import torch
    from hyperpyyaml import load_hyperpyyaml

    text = HYPERPARAMS.format(hub_id=hub_id, rate=rate, std_norm=std_norm, network=NETWORKS[network])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "hyperparams.yaml").write_text(text)
    torch.manual_seed(seed)
    weights = load_hyperpyyaml(text)["embedding_model"].state_dict()
    for name, tensor in weights.items():
        if "norm." in name and tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5) if name.endswith(("var", "weight")) else tensor.normal_(0, 0.3)
    torch.save(weights, folder / "embedding_model.ckpt")
    return folder


def speechbrain_model(folder):
    from speechbrain.inference.classifiers import EncoderClassifier

    overrides = {"pretrained_path": str(folder)}
    return EncoderClassifier.from_hparams(str(folder), overrides=overrides, run_opts={"device": "cpu"})


def speechbrain_vector(model, samples):
    import torch

    return model.encode_batch(torch.tensor(samples, dtype=torch.float32)).ravel().numpy()
