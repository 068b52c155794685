"""The networks that `train xvector` keeps in the store."""

import hashlib
import io
from collections.abc import Sequence

import numpy as np

from ...analysis.acoustics.features import frame_features
from ...analysis.acoustics.voice import RATE
from ...store import schema
from ...store.reader import Reader
from .encoder import Clip, Family, ModelSpec, Vectors


class TrainedXvector:
    """An `Encoder`."""

    rate = RATE

    def __init__(self, spec: ModelSpec) -> None:
        from .networks.device import choose_device, describe, explained
        from .networks.xvector import Network

        with np.load(io.BytesIO(spec.parameters), allow_pickle=False) as archive:
            self._network = Network.of(dict(archive))
        self.features, self.dimensions = self._network.features, self._network.channels
        self.weights_hash = hashlib.sha256(spec.parameters).hexdigest()
        device = choose_device(spec.device)
        self.device = describe(device)
        with explained():
            self._network.to(device).eval()

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        import torch

        torch.set_num_threads(1)
        vectors = np.full((len(clips), self.dimensions), np.nan, np.float32)
        for vector, clip in zip(vectors, clips, strict=True):
            if len(frames := frame_features(self.features, clip.samples, clip.bandwidth)):
                vector[:] = self._network.embed(frames)
        return vectors


def _recognise(reader: Reader, model: str) -> tuple[ModelSpec, str] | None:
    row = reader.find(schema.trained, model)
    if row and row["kind"] == "xvector":
        return ModelSpec("trained", f"trained:{model}", parameters=row["parameters"]), model
    return None


FAMILY = Family(
    "trained",
    takes="a name from `train xvector`",
    recognise=_recognise,
    load=TrainedXvector,
    libraries=("torch", "speechbrain"),
    extra="embed",
    centred=True,
    kept_in_store=True,
)
