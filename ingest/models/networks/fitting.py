"""Fit an x-vector network, by classifying the speakers of random excerpts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from .xvector import Network

BATCH = 64
#: Frames in an excerpt: the median utterance's share that keeps excerpts varied, within these bounds.
EXCERPT_SHARE, SHORTEST_EXCERPT, LONGEST_EXCERPT = 0.25, 20, 300
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
# An additive-margin softmax trains for the cosine that `score` uses (Wang et al. 2018).
MARGIN, SCALE = 0.2, 15
STATISTICS_FROM = 2000  # utterances, at most


@dataclass(frozen=True)
class Examples:
    """Utterances' frames end to end, perhaps on disk, with each one's start, length and speaker from 0."""

    frames: NDArray[np.floating]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    speakers: NDArray[np.int64]

    @property
    def excerpt(self) -> int:
        return int(np.clip(np.median(self.lengths) * EXCERPT_SHARE, SHORTEST_EXCERPT, LONGEST_EXCERPT))

    def steps(self, epochs: int) -> int:
        """The batches in which the frames are seen `epochs` times, on average."""
        return epochs * math.ceil(self.lengths.sum() / (BATCH * self.excerpt))

    def excerpts(self, chosen: NDArray[np.int64], length: int, rng: np.random.Generator) -> torch.Tensor:
        """A random stretch of each chosen utterance. One that is too short repeats."""
        lengths = self.lengths[chosen, None]
        offsets = rng.integers((lengths - length).clip(0) + 1) + np.arange(length)
        return torch.from_numpy(self.frames[self.starts[chosen, None] + offsets % lengths].astype(np.float32))


def fit(
    examples: Examples,
    features: str,
    channels: int,
    steps: int,
    seed: int,
    device: torch.device,
    advance: Callable[[int], None],
) -> Network:
    """Train a network for `steps` batches, calling `advance` after each."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.backends.cudnn.deterministic = True
    network = Network(features, channels).to(device)
    prototypes = torch.randn(int(examples.speakers.max()) + 1, channels).to(device).requires_grad_()
    sample = rng.permutation(len(examples.starts))[:STATISTICS_FROM]
    excerpt = examples.excerpt
    frames = examples.excerpts(sample, 4 * excerpt, rng).flatten(0, 1)
    network.mean[:], network.deviation[:] = frames.mean(dim=0), frames.std(dim=0).clamp(min=1e-6)

    head = torch.nn.BatchNorm1d(channels, affine=False).to(device)
    optimiser = torch.optim.AdamW([*network.parameters(), prototypes], weight_decay=WEIGHT_DECAY)
    # Every speaker is drawn equally often, and their utterances by length.
    weights = examples.lengths / np.bincount(examples.speakers, examples.lengths)[examples.speakers]
    bounds = np.cumsum(weights)
    for step in range(steps):
        done = (step + 1) / (steps + 1)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(10 * done, 1 - done)
        chosen = np.searchsorted(bounds, rng.uniform(0, bounds[-1], BATCH))
        truth = torch.from_numpy(examples.speakers[chosen]).to(device)
        vectors = head(network(examples.excerpts(chosen, excerpt, rng).to(device)))
        cosines = functional.normalize(vectors) @ functional.normalize(prototypes).T
        margins = MARGIN * functional.one_hot(truth, len(prototypes))
        optimiser.zero_grad()
        functional.cross_entropy(SCALE * (cosines - margins), truth).backward()
        optimiser.step()
        advance(1)

    network.eval()
    spans = zip(examples.starts[sample], examples.lengths[sample].clip(max=10 * LONGEST_EXCERPT), strict=True)
    vectors = [network.embed(examples.frames[start : start + length]) for start, length in spans]
    network.centre[:] = torch.from_numpy(np.mean(vectors, axis=0))
    return network
