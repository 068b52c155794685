"""The audio of one utterance, as a worker receives it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from ...analysis.acoustics.samples import Samples
from .decoding import read_windows
from .sound import BadAudio

T = TypeVar("T")

SHORTEST_SECONDS = 0.1
#: A longer utterance is analysed in equal windows, which bounds a worker's memory.
WINDOW_SECONDS = 60
#: A standard deviation 80 dB under full scale: 16-bit dither is below it, and the faintest speech above.
SILENCE = 1e-4


@dataclass(frozen=True)
class Span:
    """Where an utterance's audio is. `sample_rate` is the file's own."""

    path: str
    sample_rate: int
    start_s: float
    end_s: float
    channel: int | None

    @property
    def bandwidth(self) -> float:
        return self.sample_rate / 2

    def windows(self, rate: int, *, centred: bool = True) -> Iterator[Samples]:
        """Yield the windows that are not silent. Raises BadAudio if the audio is unusable or has none.

        A constant offset cannot be heard, so they are `centred` unless a model's maker did otherwise.
        """
        seconds = round(self.end_s - self.start_s, 6)
        if seconds < SHORTEST_SECONDS:
            raise BadAudio(
                f"too short: {seconds * 1000:.0f} ms, and {SHORTEST_SECONDS * 1000:.0f} are needed"
            )
        silent = True
        for samples in read_windows(
            self.path, rate, self.start_s, self.end_s, self.channel, longest=WINDOW_SECONDS, centred=centred
        ):
            if samples.std() >= SILENCE:
                silent = False
                yield samples
        if silent:
            raise BadAudio("the audio is silent")

    def attempt(self, analysis: Callable[[Iterator[Samples], float], T], rate: int) -> T | BadAudio:
        """The result of an analysis of the windows and the bandwidth, or the reason that there is none."""
        try:
            return analysis(self.windows(rate), self.bandwidth)
        except BadAudio as error:
            # The error is made anew, since the traceback of the first would keep the samples in memory.
            return BadAudio(error.reason)
