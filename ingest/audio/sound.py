"""An open audio file, whichever library decodes it, and why one cannot be used."""

from typing import Protocol

from ...analysis.acoustics.samples import Samples
from ...store.errors import UserError

CUT_OFF = "the file is cut off: it ends before its recording does"
DAMAGED = "the file is cut off or damaged: it cannot be decoded to the end"


class BadAudio(UserError):
    """A file or a span of it cannot be used. `reason` says why, without naming the file."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Sound(Protocol):
    rate: int
    channels: int

    def length(self) -> int:
        """The number of samples that decode. Raises BadAudio for a file that is cut off or damaged."""
        ...

    def read(self, first: int, last: int) -> Samples:
        """Samples by time and channel, and fewer if the file ends. Calls go forward through the file."""
        ...

    def close(self) -> None: ...
