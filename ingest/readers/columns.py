"""The standard tables: their columns, and the other names that those commonly go by."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["corpus", "speakers", "listeners", "measurements", "trials", "responses", "scores"]

REALS = ("confidence", "rating", "rt_ms", "listens", "score", "start", "end")
WHOLE_NUMBERS = ("channel", "lineup_size", "target_position")
LISTENER_ATTRIBUTE = "listener."


@dataclass(frozen=True)
class Standard:
    columns: tuple[str, ...]
    needs: tuple[tuple[str, ...], ...]
    """The table must have at least one column of each of these groups."""
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    keeps_other_columns: bool = False

    @property
    def names(self) -> list[str]:
        return [*self.columns, *(alias for group in self.aliases.values() for alias in group)]


_TRIAL = (
    *("trial", "task", "condition", "item", "target", "truth"),
    *("stimulus_a", "stimulus_b", "speaker_a", "speaker_b"),
    *("probe", "lineup", "lineup_size", "target_position", "stimulus", "speaker"),
)
_ANSWER = ("listener", "sitting", "response", "rating", "group", "confidence", "rt_ms", "listens", "reason")
_NAMES_A_TRIAL = ("stimulus_a", "probe", "trial")
_SPEAKER = ("speaker_id", "spk_id", "spk", "client_id")
_PERSON = {"sex": ("gender",), "variety": ("accent", "accents")}

STANDARDS: dict[Kind, Standard] = {
    "corpus": Standard(
        (
            "utterance",
            "speaker",
            "path",
            "start",
            "end",
            "channel",
            "session",
            "text",
            "sex",
            "age",
            "variety",
        ),
        (("utterance", "path"),),
        {
            "utterance": ("utterance_id", "utt_id"),
            "speaker": _SPEAKER,
            "path": ("file", "filename"),
            **_PERSON,
        },
        keeps_other_columns=True,
    ),
    "speakers": Standard(
        ("speaker", "sex", "age", "variety"),
        (("speaker",),),
        {"speaker": (*_SPEAKER, "VoxCeleb1 ID", "VoxCeleb2 ID", "ActorID", "id"), **_PERSON},
        keeps_other_columns=True,
    ),
    "listeners": Standard(
        ("listener",), (("listener",),), {"listener": ("listener_id",)}, keeps_other_columns=True
    ),
    "measurements": Standard(("utterance", "speaker"), (("utterance", "speaker"),), keeps_other_columns=True),
    "trials": Standard(_TRIAL, (_NAMES_A_TRIAL,)),
    "responses": Standard(
        (*_ANSWER, *_TRIAL),
        (("listener",), _NAMES_A_TRIAL, ("response", "rating", "group")),
        {"listener": ("listener_id",), "rt_ms": ("RT (ms)", "reaction time (ms)", "response time (ms)")},
    ),
    "scores": Standard(
        ("stimulus_a", "stimulus_b", "score", "truth"),
        (("stimulus_a",), ("stimulus_b",), ("score",)),
        {"stimulus_a": ("enrol", "enroll"), "stimulus_b": ("test",)},
    ),
}
