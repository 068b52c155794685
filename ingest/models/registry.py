"""The model families, and loading a model once in each process."""

import atexit
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec

from ...store.errors import UserError
from . import onnx, phonetic, speechbrain, trained, transformers
from .encoder import CannotLoad, Encoder, Family, ModelSpec

#: The first that recognises a `--model` takes it. SpeechBrain's is last, because its models can run code.
FAMILIES = {file.FAMILY.name: file.FAMILY for file in (trained, phonetic, onnx, transformers, speechbrain)}
CHOICES = f"--model takes {'; or '.join(family.takes for family in FAMILIES.values())}."

_lock = threading.Lock()
_latest: dict[ModelSpec, Encoder] = {}


def load(spec: ModelSpec) -> Encoder:
    """The encoder of a spec. Raises UserError if it cannot be loaded, or has other weights than it names."""
    with _lock:
        if spec in _latest:
            return _latest[spec]
        try:
            with importing(FAMILIES[spec.family]):
                encoder = FAMILIES[spec.family].load(spec)
        except CannotLoad as error:
            raise unloadable(spec.source, error) from None
        if spec.weights_hash not in (None, encoder.weights_hash):
            raise UserError(
                f"The weights in {spec.source} are not those that this model's vectors come from, and "
                "the two must not mix. Run `earwitness embed` with another --name."
            )
        _latest.clear()
        _latest[replace(spec, weights_hash=encoder.weights_hash)] = encoder
        return encoder


def unloadable(model: str, cause: CannotLoad) -> UserError:
    return UserError(f"Cannot load the model {model} ({cause}). {CHOICES}")


@contextmanager
def importing(family: Family) -> Iterator[None]:
    """Surround code that imports a family's libraries. Raises UserError if one is not installed."""
    if not all(map(find_spec, family.libraries)):
        raise UserError(
            f"This needs {' and '.join(family.libraries)}: install earwitness with its `{family.extra}` "
            "extra. `embed --model phonetic` needs no extra."
        )
    if all(library in sys.modules for library in family.libraries):
        yield
        return
    # torch makes a million objects that live until exit. Searching those for garbage costs a second.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.unfreeze)  # Some bindings would report their frozen objects as leaked.
