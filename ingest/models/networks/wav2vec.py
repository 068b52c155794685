"""wav2vec 2.0 and its relatives, built by transformers from nothing but a model's sizes and tensors."""

import pickle
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.utils import parametrize

from ....analysis.acoustics.samples import Samples
from ....store.errors import examples
from ..encoder import CannotLoad, Vectors
from .device import explained
from .products import Product, product, suits_onednn

#: Weights that only training needs.
UNUSED = ("masked_spec_embed", "objective.", "classifier.")
#: A minute's clip takes up to 2 GB as it passes, so a machine with many cores works on few long ones at once.
LONG_SECONDS, LONG_AT_ONCE = 20, 4


class Network:
    """A model up to the last of `layers`, or without them up to its x-vector. `kind` is such as WavLM."""

    def __init__(
        self,
        kind: str,
        settings: Mapping[str, Any],
        front_settings: Mapping[str, Any],
        weights: Path,
        layers: Sequence[int],
        device: torch.device,
    ) -> None:
        config = _config(kind, settings)
        if layers:
            config.num_hidden_layers = max(1, *layers)
        self._model = _built(kind + ("Model" if layers else "ForXVector"), config, _tensors(weights))
        self._front = transformers.Wav2Vec2FeatureExtractor(
            **{key: front_settings[key] for key in ("sampling_rate", "do_normalize") if key in front_settings}
        )
        self._layers, self._device = layers, device
        self._turn = threading.Lock() if device.type == "cuda" else nullcontext()
        self._long = threading.Semaphore(LONG_AT_ONCE)
        self._shortest = _least_samples(config, head=not layers)
        self.rate: int = self._front.sampling_rate
        self.width: int = config.hidden_size * len(layers) if layers else config.xvector_output_dim
        with explained():
            self._model.to(device)
        if suits_onednn(device):
            _use_onednn(self._model)

    def embed(self, samples: Samples) -> Vectors:
        """The x-vector, or the layers' means side by side. A clip that is too short for them is repeated."""
        samples = np.resize(samples, max(len(samples), self._shortest))
        wave = self._front(samples, sampling_rate=self.rate, return_tensors="pt")["input_values"]
        torch.set_num_threads(1)
        room = self._long if len(samples) > LONG_SECONDS * self.rate else nullcontext()
        with room, self._turn, torch.inference_mode(), explained():
            if not self._layers:
                return self._model(wave.to(self._device)).embeddings[0].cpu().numpy()
            states = self._model(wave.to(self._device), output_hidden_states=True).hidden_states
            return torch.cat([states[layer][0].mean(dim=0) for layer in self._layers]).cpu().numpy()


def _config(kind: str, settings: Mapping[str, Any]) -> Any:
    """Only the architecture's own settings are taken, because the general ones can name code to fetch."""
    config_class = getattr(transformers, f"{kind}Config")
    own = config_class().to_dict().keys() - transformers.PreTrainedConfig().to_dict().keys()
    return config_class(**{key: settings[key] for key in own & settings.keys()})


def _tensors(path: Path) -> dict[str, Tensor]:
    if path.suffix == ".safetensors":
        return load_file(path)
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise CannotLoad(f"{path.name} is damaged, or holds code as well as tensors") from None


def _built(class_name: str, config: Any, tensors: dict[str, Tensor]) -> Any:
    def used(name: str) -> bool:
        return not any(part in name for part in UNUSED)

    # transformers would list the layers that are left out on purpose, and only warn of missing ones.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, report = getattr(transformers, class_name).from_pretrained(
        None,
        config=config,
        state_dict={name: tensor for name, tensor in tensors.items() if used(name)},
        dtype=torch.float32,
        use_kernels=False,  # which would come from the hub
        output_loading_info=True,
    )
    if missing := sorted(filter(used, report["missing_keys"])):
        raise CannotLoad(f"it has no weights for {examples(missing)}")
    for layer in filter(parametrize.is_parametrized, list(model.modules())):
        parametrize.remove_parametrizations(layer, "weight")  # which would be worked out for each clip
    return model.requires_grad_(False)


def _least_samples(config: Any, *, head: bool) -> int:
    """What the convolutions need for one frame, or for the two of which a head takes a deviation."""
    length = 1
    if head:
        taps = zip(config.tdnn_kernel, config.tdnn_dilation, strict=True)
        length = 2 + sum((size - 1) * dilation for size, dilation in taps)
    for size, stride in zip(config.conv_kernel[::-1], config.conv_stride[::-1], strict=True):
        length = (length - 1) * stride + size
    return length


def _use_onednn(model: Any) -> None:
    """Make the linear layers and the waveform's convolutions oneDNN's products, which are twice as fast."""
    for layer in model.base_model.encoder.modules():
        if isinstance(layer, torch.nn.Linear):
            vars(layer)["forward"] = product(layer.weight, layer.bias)
    for layer in model.base_model.feature_extractor.modules():
        if isinstance(layer, torch.nn.Conv1d):
            layer.forward = partial(_convolve, layer, product(layer.weight.mT.flatten(1), layer.bias))
        elif isinstance(layer, torch.nn.GroupNorm):
            layer.forward = partial(_normalise, layer)


def _convolve(layer: Any, multiply: Product, input: Tensor) -> Tensor:
    """Each frame's channels stay side by side in memory, so the next convolution need not transpose them."""
    taps = input.unfold(2, layer.kernel_size[0], layer.stride[0])  # by clip, channel, frame and tap
    return multiply(taps.permute(0, 2, 3, 1).flatten(2).contiguous()).mT


def _normalise(layer: Any, input: Tensor) -> Tensor:
    """A group normalisation with a group for each channel. torch's own would transpose the frames."""
    frames = input[0].T
    frames -= frames.mean(dim=0)
    scale = layer.weight * (frames.square().mean(dim=0) + layer.eps).rsqrt()
    return torch.addcmul(layer.bias, frames, scale, out=frames).T[None]
