"""A study's protocol: reading its TOML file over the defaults, checking it, and keeping it with the study."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from ..store import schema
from ..store.errors import UserError, examples, unknown
from ..store.reader import Reader
from ..store.tasks import TASKS

T = TypeVar("T")

PRESETS = Path(__file__).with_name("presets")
MOST_BYTES = 200_000
# The attributes that the runner gives a listener itself.
OWN_ATTRIBUTES = (
    "listener",
    "consented_at",
    "list",
    "order",
    "protocol",
    "headphones",
    "headphone_score",
    "completed",
)

Count = Annotated[int, Meta(ge=0, le=100_000)]
Seconds = Annotated[float, Meta(ge=0, le=3600)]
Ends = Annotated[tuple[int, ...], Meta(max_length=2)]


class Question(Struct, frozen=True, forbid_unknown_fields=True):
    """Its answer is one of the `options`, or a number in the `range`, or else free text."""

    name: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*$")]
    label: str
    options: tuple[str, ...] = ()
    range: tuple[float, float] | None = None
    required: bool = True


class Headphones(Struct, frozen=True, forbid_unknown_fields=True):
    test: Literal["none", "woods", "milne"]
    on_failure: Literal["stop", "flag"]


class Recruiting(Struct, frozen=True, forbid_unknown_fields=True):
    id_parameter: str
    personal_links: Count
    shared_computer: bool
    listeners: Count
    interval_width: Annotated[float, Meta(ge=0, lt=1)]
    idle_minutes: Annotated[float, Meta(gt=0)]
    resume_hours: Annotated[float, Meta(gt=0)]
    finished_code: str
    screened_out_code: str
    no_consent_code: str
    return_address: Annotated[str, Meta(pattern=r"^(https?://.*)?$")]


class Procedure(Struct, frozen=True, forbid_unknown_fields=True):
    """How one task is presented. A task may set only what its table in `default.toml` has."""

    instructions: str
    practice: Count
    block_size: Count
    replay: bool
    confidence: bool
    time_limit: Seconds
    beep: bool = False
    gap: Seconds = 0
    both_orders: bool = False
    rating_scale: Ends = ()


class Protocol(Struct, frozen=True, forbid_unknown_fields=True):
    language: str
    title: str
    consent: str
    volume: bool
    feedback: bool
    tasks: tuple[str, ...]
    confidence_scale: Ends
    questionnaire: tuple[Question, ...]
    closing_questions: tuple[Question, ...]
    headphones: Headphones
    recruiting: Recruiting
    procedures: dict[str, Procedure]
    texts: dict[str, str]

    def as_row(self) -> dict[str, str]:
        """The `settings` and `recruiting` of the table `protocol`."""
        settings = msgspec.to_builtins(self)
        recruiting = settings.pop("recruiting")
        return {"settings": json.dumps(settings, ensure_ascii=False), "recruiting": json.dumps(recruiting)}

    def presents_like(self, other: "Protocol") -> bool:
        """Whether the two differ at most in their recruiting."""
        return msgspec.structs.replace(self, recruiting=other.recruiting) == other


def read_protocol(name: str) -> Protocol:
    """A preset by its name, or a file. Raises UserError for a setting that is unknown or out of range."""
    settings = _read(name)
    layers = [_read("default"), _read(str(settings.pop("preset", "default")), file=False), settings]
    merged: dict[str, Any] = layers[0]
    for layer in layers[1:]:
        merged = _overlay(merged, layer, f"{name}: ")
    procedures = {task: _convert(merged.pop(task), Procedure, f"{name}: [{task}]") for task in TASKS}
    protocol = _convert(merged | {"procedures": procedures}, Protocol, name)
    _check(protocol, name)
    return protocol


def stored_protocols(reader: Reader, study_id: int) -> list[Protocol]:
    """Each protocol that the study has been run with, oldest first."""
    rows = reader.read(schema.protocol, study_id=study_id).sort("version").select("settings", "recruiting")
    default = json.dumps(_read("default")["recruiting"])  # for a study that came in a package
    return [
        msgspec.convert(json.loads(settings) | {"recruiting": json.loads(recruiting or default)}, Protocol)
        for settings, recruiting in rows.iter_rows()
    ]


def _read(name: str, *, file: bool = True) -> dict[str, Any]:
    presets = {path.stem: path for path in PRESETS.glob("*.toml")}
    if name not in presets and not (file and Path(name).is_file()):
        raise unknown("protocol file or preset" if file else "preset", name, presets)
    path = presets.get(name, Path(name))
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{name} is over {MOST_BYTES:,} bytes, the limit for a protocol.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{name} is not TOML in UTF-8: {error}.") from None


def _convert(settings: object, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(settings, kind)
    except msgspec.ValidationError as error:
        raise UserError(f"{where}: {str(error).replace('$.', '')}.") from None


def _overlay(base: Mapping[str, Any], settings: Mapping[str, Any], where: str) -> dict[str, Any]:
    merged = dict(base)
    for key, value in settings.items():
        if key not in base:
            raise UserError(f"{where}{unknown('setting', key, base)}")
        nested = isinstance(base[key], dict) and isinstance(value, dict)
        merged[key] = _overlay(base[key], value, f"{where}[{key}]: ") if nested else value
    return merged


def _check(protocol: Protocol, name: str) -> None:
    for task in protocol.tasks:
        if task not in TASKS:
            raise UserError(f"{name}: {unknown('task', task, TASKS)}")
    questions = (*protocol.questionnaire, *protocol.closing_questions)
    asked = [question.name for question in questions]
    scales = [protocol.confidence_scale, *(each.rating_scale for each in protocol.procedures.values())]
    recruiting = protocol.recruiting
    faults = {
        "tasks lists a task twice": len(set(protocol.tasks)) < len(protocol.tasks),
        "two questions have the same name": len(set(asked)) < len(asked),
        f"no question can be named {examples(OWN_ATTRIBUTES, 9)}": bool(set(asked) & set(OWN_ATTRIBUTES)),
        "a question takes options or a range from low to high, and not both": any(
            each.range and (each.options or each.range[0] > each.range[1]) for each in questions
        ),
        "return_address needs {code} where the completion code goes": (
            bool(recruiting.return_address) and "{code}" not in recruiting.return_address
        ),
        "a scale needs its low and its high end, as in [1, 5]": any(
            scale and not (len(scale) == 2 and scale[0] < scale[1]) for scale in scales
        ),
        "choose one of id_parameter, personal_links and shared_computer": (
            bool(recruiting.id_parameter) + bool(recruiting.personal_links) + recruiting.shared_computer > 1
        ),
    }
    for fault in filter(faults.get, faults):
        raise UserError(f"{name}: {fault}.")
