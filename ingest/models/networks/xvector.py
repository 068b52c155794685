"""SpeechBrain's x-vector network on MFCCs or formant tracks, as `train xvector` makes it."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from speechbrain.lobes.models.Xvector import Xvector
from speechbrain.nnet.pooling import StatisticsPooling

from ....analysis.acoustics.features import FEATURES
from ..encoder import Vectors
from .device import explained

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
        with torch.inference_mode(), explained():
            return self(torch.from_numpy(filled).float().to(self.mean.device)[None])[0].cpu().numpy()

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that `of` needs to rebuild the network."""
        weights = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        return weights | {"features": np.array(self.features), "channels": np.array(self.channels)}

    @classmethod
    def of(cls, arrays: dict[str, NDArray[Any]]) -> "Network":
        network = cls(str(arrays.pop("features")), int(arrays.pop("channels")))
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return network


def without_noise(network: torch.nn.Module) -> None:
    """Replace the random 0.00001 to 0.00009 that SpeechBrain's pooling adds to means by its average."""
    for layer in network.modules():
        if isinstance(layer, StatisticsPooling):
            vars(layer)["_get_gauss_noise"] = lambda *_, mean=5 * layer.eps, **__: mean
