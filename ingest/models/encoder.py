"""What every speaker model offers, and the description from which any machine can load one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from ...analysis.acoustics.samples import Samples

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Clip:
    """Samples at an encoder's rate, from a recording that reaches up to `bandwidth` Hz."""

    samples: Samples
    bandwidth: float


@dataclass(frozen=True)
class ModelSpec:
    """A model, and how to run it. With a `weights_hash`, other weights are refused."""

    kind: Literal["phonetic", "speechbrain", "trained"]
    source: str
    precision: str = "float32"
    device: str = "auto"
    weights_hash: str | None = None
    parameters: bytes = field(default=b"", repr=False, compare=False)  # a trained model's NPZ archive


class Encoder(Protocol):
    """A loaded model. Threads may call it side by side."""

    rate: int
    dimensions: int
    weights_hash: str
    features: str
    on_gpu: bool

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        """A row for each clip, which does not depend on the others. It is NaN for a clip without speech."""
        ...
