"""Turn what the user gave as `--model` into a model's spec and the name of its vectors."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...store import schema
from ...store.errors import UserError
from ...store.reader import Reader
from .encoder import ModelSpec
from .loading import CHOICES

HUB = {"ecapa": "speechbrain/spkrec-ecapa-voxceleb", "xvector": "speechbrain/spkrec-xvect-voxceleb"}
TRAINED = "trained:"  # starts the source of a model from `train xvector`

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def choose(
    reader: Reader, model: str, name: str | None, precision: str | None, device: str
) -> tuple[str, ModelSpec]:
    """The name to store vectors under, and the model. A stored model's name stands for its own source.

    Raises UserError for an unknown model, and for options that it does not have.
    """
    stored = reader.find(schema.model, model)
    if stored and stored["weights_hash"]:
        spec, short = stored_spec(reader, stored), model
    else:
        spec, short = _new_spec(reader, model)
    if precision and precision != spec.precision:
        short = short.removesuffix(f"-{spec.precision}") + ("" if precision == "float32" else f"-{precision}")
    spec = replace(spec, precision=precision or spec.precision, device=device)
    if spec.kind != "speechbrain" and spec.precision != "float32":
        raise UserError(
            f"--precision {precision} is for SpeechBrain's ECAPA models, and {model!r} is not one."
        )
    if spec.kind == "phonetic" and device not in ("auto", "cpu"):
        raise UserError("The phonetic model runs on the CPU. Leave out --device.")
    name = name or short
    # Commands find a network's training speakers by the model's name.
    if spec.kind == "trained" and name != short:
        raise UserError(
            f"The vectors of {model!r} keep the name that it was trained under. Leave out --name."
        )
    if spec.kind != "trained" and reader.find(schema.trained, name):
        raise UserError(
            f"The name {name!r} belongs to something that was trained here. Choose another --name."
        )
    return name, spec


def stored_spec(reader: Reader, model: Mapping[str, Any]) -> ModelSpec:
    """The spec of a row of the model table that `embed` made."""
    source = model["source"]
    if source.startswith(TRAINED):
        spec, _ = _new_spec(reader, source.removeprefix(TRAINED))
    else:
        spec = ModelSpec("phonetic" if source == "phonetic" else "speechbrain", source)
    if spec.weights_hash not in (None, model["weights_hash"]):
        raise UserError(f"{model['name']!r} was trained again since it made its vectors. Undo that `embed`.")
    return replace(spec, precision=model["precision"], weights_hash=model["weights_hash"])


def is_built_in(name: str) -> bool:
    """Whether a name is ecapa, xvector or phonetic, in any spelling."""
    return _folded(name) in (*HUB, "phonetic")


def _folded(name: str) -> str:
    return name.lower().replace("-", "")


def _new_spec(reader: Reader, model: str) -> tuple[ModelSpec, str]:
    trained = reader.find(schema.trained, model)
    if trained and trained["kind"] == "xvector":
        archive = trained["parameters"]
        digest = hashlib.sha256(archive).hexdigest()
        return ModelSpec("trained", TRAINED + model, weights_hash=digest, parameters=archive), model
    if is_built_in(model):
        short = _folded(model)
        return ModelSpec("speechbrain" if short in HUB else "phonetic", HUB.get(short, short)), short
    folder = Path(model).expanduser().absolute()
    if folder.is_dir():
        if not (folder / "hyperparams.yaml").is_file():
            raise UserError(f"{folder} is not a SpeechBrain model: it has no hyperparams.yaml. {CHOICES}")
        return ModelSpec("speechbrain", str(folder.resolve())), folder.name
    if _HUB_ID.fullmatch(model):
        short_names = {source: short for short, source in HUB.items()}
        return ModelSpec("speechbrain", model), short_names.get(model, model.split("/")[1])
    if reader.find(schema.model, model):
        raise UserError(f"The vectors of {model!r} were imported, so it cannot embed audio. {CHOICES}")
    raise UserError(f"There is no model or folder {model!r}. {CHOICES}")
