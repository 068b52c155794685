"""Turn what the user gave as `--model` into a model's spec and the name of its vectors."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...store import schema
from ...store.errors import UserError
from ...store.reader import Reader
from .encoder import CannotLoad, ModelSpec, device_name
from .registry import CHOICES, FAMILIES, unloadable


@dataclass(frozen=True)
class ModelChoice:
    """The options of `embed`, as the user gave them."""

    model: str = "ecapa"
    name: str | None = None
    precision: str | None = None
    device: str = "auto"
    layers: Sequence[int] = ()
    front_end: str | None = None


def choose(reader: Reader, choice: ModelChoice) -> tuple[str, ModelSpec]:
    """The name for `outputs`, and the model. A stored model's name stands for its own source and settings.

    Raises UserError for an unknown model, and for options that it does not have.
    """
    model, precision = choice.model, choice.precision
    stored = reader.find(schema.model, model)
    if stored and stored["family"] in FAMILIES:
        spec = stored_spec(reader, stored)
        short = without_layer(model, spec)
    else:
        spec, short = _new_spec(reader, model)
    if precision and precision != spec.precision:
        short = short.removesuffix(f"-{spec.precision}") + ("" if precision == "float32" else f"-{precision}")
    spec = replace(
        spec,
        precision=precision or spec.precision,
        device=device_name(choice.device),
        layers=tuple(sorted(set(choice.layers))) or spec.layers,
        front_end=choice.front_end or spec.front_end,
    )
    _check_options(model, spec)
    name = without_layer(choice.name, spec) if choice.name else short
    kept_in_store = FAMILIES[spec.family].kept_in_store
    # Commands find a network's training speakers by the model's name.
    if kept_in_store and name != short:
        raise UserError(
            f"The vectors of {model!r} keep the name that it was trained under. Leave out --name."
        )
    for output in outputs(name, spec):
        if not kept_in_store and reader.find(schema.trained, output):
            raise UserError(
                f"The name {output!r} belongs to something that was trained here. Choose another --name."
            )
    return name, spec


def outputs(name: str, spec: ModelSpec) -> dict[str, dict[str, Any]]:
    """The name of each kind of vector that a model gives, with the settings that the name is bound to."""
    settings = {"front_end": spec.front_end} if spec.front_end else {}
    return {f"{name}-layer{layer}": settings | {"layer": layer} for layer in spec.layers} or {name: settings}


def stored_settings(model: Mapping[str, Any]) -> dict[str, Any]:
    """Those settings, from a row of the model table that `embed` made."""
    preprocessing = json.loads(model["preprocessing"])
    return {key: preprocessing[key] for key in ("front_end", "layer") if key in preprocessing}


def without_layer(name: str, spec: ModelSpec) -> str:
    return re.sub(r"-layer\d+$", "", name) if spec.layers else name


def stored_spec(reader: Reader, model: Mapping[str, Any]) -> ModelSpec:
    """The spec of a row of the model table that `embed` made."""
    spec = ModelSpec(model["family"], model["source"], model["precision"], weights_hash=model["weights_hash"])
    settings = stored_settings(model)
    layers = (settings["layer"],) if "layer" in settings else ()
    spec = replace(spec, layers=layers, front_end=settings.get("front_end"))
    if FAMILIES[spec.family].kept_in_store:
        return replace(spec, parameters=reader.named(schema.trained, model["name"])["parameters"])
    return spec


def is_built_in(name: str) -> bool:
    """Whether a name is one such as ecapa or phonetic, in any spelling."""
    return any(_folded(name) in family.built_in for family in FAMILIES.values())


def _check_options(model: str, spec: ModelSpec) -> None:
    family = FAMILIES[spec.family]
    if spec.precision not in family.precisions:
        raise UserError(f"{model!r} runs only in {' or '.join(family.precisions)}. Leave out --precision.")
    if family.cpu_only and spec.device not in ("auto", "cpu"):
        raise UserError(f"The {family.name} model runs on the CPU. Leave out --device.")
    for option, given in (("--layer", spec.layers), ("--front-end", spec.front_end)):
        if given and option not in family.options:
            takers = " and ".join(other.name for other in FAMILIES.values() if option in other.options)
            raise UserError(f"{option} is for {takers} models, and does not suit {model!r}. Leave it out.")


def _folded(name: str) -> str:
    return name.lower().replace("-", "")


def _new_spec(reader: Reader, model: str) -> tuple[ModelSpec, str]:
    for family in FAMILIES.values():
        for short, source in family.built_in.items():
            if _folded(model) == short or model == source:
                return ModelSpec(family.name, source), short
    try:
        for family in FAMILIES.values():
            if found := family.recognise(reader, model):
                return found
    except CannotLoad as error:
        raise unloadable(model, error) from None
    if Path(model).expanduser().is_dir():
        raise UserError(f"The folder {model} holds no model that earwitness knows. {CHOICES}")
    if reader.find(schema.model, model):
        raise UserError(f"The vectors of {model!r} were imported, so it cannot embed audio. {CHOICES}")
    raise UserError(f"There is no model or folder {model!r}. {CHOICES}")
