"""Load a model once in each process, importing torch only for those that need it."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec

from ...store.errors import UserError
from .encoder import Encoder, ModelSpec

CHOICES = (
    "--model takes ecapa, xvector, a SpeechBrain hub id or folder, a name from `train xvector`, or "
    "phonetic, which is built in."
)

_lock = threading.Lock()
_latest: dict[ModelSpec, Encoder] = {}


def load(spec: ModelSpec) -> Encoder:
    """The encoder of a spec. Raises UserError if it cannot be loaded, or has other weights than it names."""
    with _lock:
        if spec not in _latest:
            encoder = _build(spec)
            if spec.weights_hash not in (None, encoder.weights_hash):
                raise UserError(
                    f"The weights in {spec.source} are not those that this model's vectors come from, and "
                    "the two must not mix. Run `earwitness embed` with another --name."
                )
            _latest.clear()
            _latest[replace(spec, weights_hash=encoder.weights_hash)] = encoder
            return encoder
        return _latest[spec]


@contextmanager
def importing_torch() -> Iterator[None]:
    """Surround imports that reach torch. Raises UserError if it is not installed."""
    if not (find_spec("torch") and find_spec("speechbrain")):
        raise UserError(
            "This needs torch and SpeechBrain: install earwitness with its `embed` extra. "
            "`embed --model phonetic` needs neither."
        )
    if "torch" in sys.modules:
        yield
        return
    # They make a million objects that live until exit. Searching those for garbage costs a second.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _build(spec: ModelSpec) -> Encoder:
    if spec.kind == "phonetic":
        from .phonetic import Phonetic

        return Phonetic()
    with importing_torch():
        if spec.kind == "trained":
            from .networks.xvector import TrainedXvector as Loaded
        else:
            from .speechbrain import Pretrained as Loaded
    return Loaded(spec)
