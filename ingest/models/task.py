"""A worker's part of `embed`: from spans of files to vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..audio.sound import BadAudio
from ..audio.span import WINDOW_SECONDS, Span
from .encoder import Clip, ModelSpec, Vectors
from .registry import FAMILIES, load


@dataclass(frozen=True)
class EmbeddingTask:
    """A `Task`. A long utterance's vector is the mean of those of its windows that hold speech."""

    spec: ModelSpec
    chunk_seconds: float
    threaded: bool

    def __call__(self, spans: Sequence[Span]) -> list[Vectors | BadAudio]:
        encoder = load(self.spec)
        sums, counts = np.zeros((len(spans), encoder.dimensions)), np.zeros(len(spans))
        failed: dict[int, BadAudio] = {}
        for owners, clips in self._decoded(spans, encoder.rate, failed):
            for owner, vector in zip(owners, encoder.encode(clips), strict=True):
                if np.isfinite(vector).all() and vector.any():
                    sums[owner] += vector
                    counts[owner] += 1
        for index in np.flatnonzero(counts == 0).tolist():
            failed.setdefault(index, BadAudio("the model found no speech to embed"))
        vectors = (sums / counts.clip(1)[:, None]).astype(np.float32)
        return [failed.get(index) or vectors[index] for index in range(len(spans))]

    def _decoded(
        self, spans: Sequence[Span], rate: int, failed: dict[int, BadAudio]
    ) -> Iterator[tuple[list[int], list[Clip]]]:
        """Yield windows, and the span that each is from, about a chunk's worth at a time. Fills `failed`."""
        owners, clips, samples_held = [], [], 0
        for index, span in enumerate(spans):
            try:
                for samples in span.windows(rate, centred=FAMILIES[self.spec.family].centred):
                    owners.append(index)
                    clips.append(Clip(samples, span.bandwidth))
                    samples_held += len(samples)
                    if samples_held > (self.chunk_seconds + WINDOW_SECONDS) * rate:
                        yield owners, clips
                        owners, clips, samples_held = [], [], 0
            except BadAudio as error:
                failed[index] = BadAudio(error.reason)
        if clips:
            yield owners, clips
