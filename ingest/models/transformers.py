"""Speech models in transformers' format, such as WavLM, wav2vec 2.0 and HuBERT, from the hub or a folder."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ...store.errors import UserError
from ...store.reader import Reader
from .encoder import CannotLoad, Clip, Family, ModelSpec, Vectors, loading
from .hub import Absent, at_hand, fetch, locate

#: Each `model_type`, with the start of its classes' names in transformers.
TYPES = {"wavlm": "WavLM", "wav2vec2": "Wav2Vec2", "hubert": "Hubert", "unispeech-sat": "UniSpeechSat"}


class Pretrained:
    """An `Encoder`, of the spec's layers or else of the model's x-vector head."""

    def __init__(self, spec: ModelSpec) -> None:
        with loading():
            config_file = fetch(spec.source, "config.json")
            config = _settings(config_file)
            _check(config, spec)  # before the slow download and imports
            front_file = fetch(spec.source, "preprocessor_config.json")
            weights_file = fetch(spec.source, "model.safetensors", "pytorch_model.bin")

        from .networks.device import choose_device, describe
        from .networks.wav2vec import Network

        device = choose_device(spec.device, spec.precision)
        with loading():
            kind = TYPES[config["model_type"]]
            self._network = Network(kind, config, _settings(front_file), weights_file, spec.layers, device)
        self.device, self.rate, self.dimensions = describe(device), self._network.rate, self._network.width
        self.features = "waveform"
        self.weights_hash = _checksum([config_file, front_file, weights_file])

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        # Each clip goes alone, since padding would change the statistics of a model's group normalisation.
        return np.stack([self._network.embed(clip.samples) for clip in clips])


def _check(config: dict[str, Any], spec: ModelSpec) -> None:
    if config["model_type"] not in TYPES:
        raise CannotLoad(f"its type is {config['model_type']}, and those that work are {', '.join(TYPES)}")
    if config.get("quantization_config"):
        raise CannotLoad("its weights are quantised; take the model that they were made from")
    last = config["num_hidden_layers"]
    if spec.layers and spec.layers[-1] > last:
        raise UserError(f"{spec.source} has no layer {spec.layers[-1]}. Choose --layer from 0 to {last}.")
    if not spec.layers and f"{TYPES[config['model_type']]}ForXVector" not in config.get("architectures", ()):
        raise UserError(
            f"{spec.source} has no x-vector head, so choose a --layer from 0 to {last}, or several. Early "
            f"layers usually say more about the speaker than the last does: try --layer {last // 4}."
        )


def _settings(path: Path) -> dict[str, Any]:
    return {key: value for key, value in json.loads(path.read_bytes()).items() if value is not None}


def _checksum(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _recognise(_: Reader, model: str) -> tuple[ModelSpec, str] | None:
    source, name = locate(model)
    if not source or not (Path(source).is_absolute() or find_spec("huggingface_hub")):
        return None
    with suppress(Absent), loading():
        # A SpeechBrain model that is in the cache must load without a question to the hub.
        if at_hand(source, "hyperparams.yaml") and not at_hand(source, "config.json"):
            return None
        kind = _settings(fetch(source, "config.json")).get("model_type")
        if kind:
            return ModelSpec("transformers", source), name
    return None


FAMILY = Family(
    "transformers",
    takes="the hub id or folder of a WavLM, wav2vec 2.0 or HuBERT model (with its config.json)",
    load=Pretrained,
    recognise=_recognise,
    libraries=("torch", "transformers"),
    extra="transformers",
    precisions=("float32", "tf32"),
    options=("--layer",),
)
