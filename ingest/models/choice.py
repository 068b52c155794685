"""Turn what the user gave as `--model` into a model's spec and the name of its vectors."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...store import schema
from ...store.errors import UserError
from ...store.reader import Reader
from .encoder import ModelSpec
from .registry import CHOICES, FAMILIES


def choose(
    reader: Reader, model: str, name: str | None, precision: str | None, device: str
) -> tuple[str, ModelSpec]:
    """The name to store vectors under, and the model. A stored model's name stands for its own source.

    Raises UserError for an unknown model, and for options that it does not have.
    """
    stored = reader.find(schema.model, model)
    if stored and stored["family"] in FAMILIES:
        spec, short = stored_spec(reader, stored), model
    else:
        spec, short = _new_spec(reader, model)
    if precision and precision != spec.precision:
        short = short.removesuffix(f"-{spec.precision}") + ("" if precision == "float32" else f"-{precision}")
    spec, name = replace(spec, precision=precision or spec.precision, device=device), name or short
    family = FAMILIES[spec.family]
    if spec.precision not in family.precisions:
        raise UserError(f"{model!r} runs only in {' or '.join(family.precisions)}. Leave out --precision.")
    if family.cpu_only and device.lower() not in ("auto", "cpu"):
        raise UserError(f"The {family.name} model runs on the CPU. Leave out --device.")
    # Commands find a network's training speakers by the model's name.
    if family.kept_in_store and name != short:
        raise UserError(
            f"The vectors of {model!r} keep the name that it was trained under. Leave out --name."
        )
    if not family.kept_in_store and reader.find(schema.trained, name):
        raise UserError(
            f"The name {name!r} belongs to something that was trained here. Choose another --name."
        )
    return name, spec


def stored_spec(reader: Reader, model: Mapping[str, Any]) -> ModelSpec:
    """The spec of a row of the model table that `embed` made."""
    spec = ModelSpec(model["family"], model["source"], model["precision"], weights_hash=model["weights_hash"])
    if FAMILIES[spec.family].kept_in_store:
        return replace(spec, parameters=reader.named(schema.trained, model["name"])["parameters"])
    return spec


def is_built_in(name: str) -> bool:
    """Whether a name is one such as ecapa or phonetic, in any spelling."""
    return any(_folded(name) in family.built_in for family in FAMILIES.values())


def _folded(name: str) -> str:
    return name.lower().replace("-", "")


def _new_spec(reader: Reader, model: str) -> tuple[ModelSpec, str]:
    for family in FAMILIES.values():
        for short, source in family.built_in.items():
            if _folded(model) == short or model == source:
                return ModelSpec(family.name, source), short
        if found := family.recognise(reader, model):
            return found
    if Path(model).expanduser().is_dir():
        raise UserError(f"The folder {model} holds no model that earwitness knows. {CHOICES}")
    if reader.find(schema.model, model):
        raise UserError(f"The vectors of {model!r} were imported, so it cannot embed audio. {CHOICES}")
    raise UserError(f"There is no model or folder {model!r}. {CHOICES}")
