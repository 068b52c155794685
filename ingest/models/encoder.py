"""What every speaker model offers, and the description from which any machine can load one."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ...analysis.acoustics.samples import Samples
from ...store.errors import UserError
from ...store.reader import Reader

Vectors = NDArray[np.float32]

#: The family of vectors that were extracted elsewhere, which no model here can add to.
IMPORTED = "imported"


@dataclass(frozen=True)
class Clip:
    """Samples at an encoder's rate, from a recording that reaches up to `bandwidth` Hz."""

    samples: Samples
    bandwidth: float


@dataclass(frozen=True)
class ModelSpec:
    """A model, and how to run it. With a `weights_hash`, other weights are refused."""

    family: str
    source: str
    precision: str = "float32"
    device: str = "auto"
    weights_hash: str | None = None
    layers: tuple[int, ...] = ()  # in rising order. Each gives vectors of its own.
    front_end: str | None = None
    parameters: bytes = field(default=b"", repr=False, compare=False)  # a trained model's NPZ archive


class Encoder(Protocol):
    """A loaded model. Threads may call it side by side."""

    rate: int
    dimensions: int  # of all the spec's layers together, whose vectors lie side by side in a row
    weights_hash: str
    features: str
    device: str  # for users to read. A GPU's starts with `cuda`.

    def encode(self, clips: Sequence[Clip]) -> Vectors:
        """A row for each clip, which does not depend on the others. It is NaN for a clip without speech."""
        ...


class CannotLoad(Exception):
    """A model's files are missing or wrong. The message is the cause, without the model's name."""


@contextmanager
def loading() -> Iterator[None]:
    """Surround a library's reading of a model, whose files can make it raise anything. Raises CannotLoad."""
    try:
        yield
    except (CannotLoad, UserError):
        raise
    except Exception as error:
        raise CannotLoad(f"{type(error).__name__}: {first_line(error)}") from None


def device_name(given: str) -> str:
    """`--device` in lower case. Raises UserError if it is no device's name."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name := given.lower()):
        raise UserError(
            f"There is no device {name!r}. Choose auto, cpu, cuda, or a numbered one such as cuda:1."
        )
    return name


def first_line(error: Warning | Exception | str) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


@dataclass(frozen=True)
class Family:
    """A kind of model. Its file imports its `libraries` only inside the functions that use them."""

    name: str  # as the store records it
    takes: str  # what `--model` may be, for messages
    load: Callable[[ModelSpec], Encoder]
    built_in: Mapping[str, str] = field(default_factory=dict)  # short names for sources
    # For any other `--model` of this family: its spec, and the usual name of its vectors.
    recognise: Callable[[Reader, str], tuple[ModelSpec, str] | None] = lambda *_: None
    libraries: tuple[str, ...] = ()
    extra: str = ""  # which installs the libraries
    precisions: tuple[str, ...] = ("float32",)
    options: tuple[str, ...] = ()  # which of --layer and --front-end it has
    centred: bool = False  # each clip's mean is taken away, which a model's maker may not have done
    cpu_only: bool = False
    threaded: bool = True  # it releases Python's lock, so threads can share one loaded model
    kept_in_store: bool = False  # its weights are in the table `trained`, under the model's name
