"""SpeechBrain's x-vector network on MFCCs or formant tracks, as `train xvector` makes it."""

import hashlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from speechbrain.lobes.models.Xvector import Xvector

from ....analysis.acoustics.features import FEATURES, frame_features
from ....analysis.acoustics.voice import RATE
from ..encoder import Clip, ModelSpec, Vectors
from ..speechbrain import without_noise
from .device import choose_device

#: The frames that one output of the network's convolutions sees.
CONTEXT = 15


class Network(torch.nn.Module):
    """Standardised features in, centred vectors out. Both statistics come from the training set."""

    mean: torch.Tensor
    deviation: torch.Tensor
    centre: torch.Tensor

    def __init__(self, features: str, channels: int) -> None:
        super().__init__()
        self.features, self.channels = features, channels
        inputs = FEATURES[features]
        # At 512 channels, these are the published sizes (Snyder et al. 2018).
        widths = [channels] * 4 + [channels * 1500 // 512]
        self.xvector = Xvector(in_channels=inputs, tdnn_channels=widths, lin_neurons=channels)
        without_noise(self.xvector)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("deviation", torch.ones(inputs))
        self.register_buffer("centre", torch.zeros(channels))

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.xvector((frames - self.mean) / self.deviation).squeeze(1) - self.centre

    def embed(self, frames: NDArray[np.floating]) -> Vectors:
        """The vector of one utterance's frames. A few frames are repeated to fill the context."""
        filled = np.tile(frames, (-(-CONTEXT // len(frames)), 1))
        with torch.inference_mode():
            return self(torch.from_numpy(filled).float().to(self.mean.device)[None])[0].cpu().numpy()

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that `TrainedXvector` needs to rebuild the network."""
        weights = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        return weights | {"features": np.array(self.features), "channels": np.array(self.channels)}


class TrainedXvector:
    """An `Encoder` for a network that the store keeps."""

    rate = RATE

    def __init__(self, spec: ModelSpec) -> None:
        with np.load(io.BytesIO(spec.parameters), allow_pickle=False) as archive:
            arrays = dict(archive)
        self.features, self.dimensions = str(arrays.pop("features")), int(arrays.pop("channels"))
        self.weights_hash = hashlib.sha256(spec.parameters).hexdigest()
        device = choose_device(spec.device)
        self.on_gpu = device.type == "cuda"
        self._network = Network(self.features, self.dimensions)
        self._network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        self._network.to(device).eval()

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        torch.set_num_threads(1)
        vectors = np.full((len(clips), self.dimensions), np.nan, np.float32)
        for vector, clip in zip(vectors, clips, strict=True):
            if len(frames := frame_features(self.features, clip.samples, clip.bandwidth)):
                vector[:] = self._network.embed(frames)
        return vectors
