"""The standard tables: their columns, and the other names that those commonly go by."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["corpus", "speakers", "listeners", "measurements", "trials", "responses", "scores"]

_LISTENS = ("listens", "listens_a", "listens_b", "listens_probe", "stimulus_listens")
REALS = ("confidence", "rating", "rt_ms", *_LISTENS, "trial_number", "score", "start", "end")
WHOLE_NUMBERS = ("channel", "lineup_size", "target_position", "suspect_position")
STIMULI = ("stimulus_a", "stimulus_b", "probe", "lineup", "voices", "stimulus")
JOINED = ("lineup", "listens_lineup", "voices", "listens_voices")  # lists, joined by `|`
KEYS = (
    *("listener", "speaker", "speaker_a", "speaker_b", "target", "utterance", "path", "session", *STIMULI),
    *("trial", "condition", "item", "sitting"),
)
ANSWERS = ("response", "rating", "group")
ATTRIBUTES = LISTENER_ATTRIBUTE, TRIAL_ATTRIBUTE, RESPONSE_ATTRIBUTE = "listener.", "trial.", "response."

# Headers that say what a score is. `LLR` does not: its base is e in NIST's evaluations, and 10 in forensics.
SCORE_HEADERS = {
    **dict.fromkeys(("log10LR", "log10(LR)", "log10LLR"), "log10_lr"),
    **dict.fromkeys(("lnLR", "ln(LR)"), "llr"),
    **dict.fromkeys(("LR", "likelihood ratio"), "lr"),
    "distance": "distance",
}


@dataclass(frozen=True)
class Standard:
    columns: tuple[str, ...]
    needs: tuple[tuple[str, ...], ...]
    """The table must have at least one column of each of these groups."""
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    keeps_other_columns: bool = False
    attributes: tuple[str, ...] = ()
    """How the names of the user's own columns begin, in a table that keeps no others."""

    @property
    def names(self) -> list[str]:
        return [*self.columns, *(alias for group in self.aliases.values() for alias in group)]


_TRIAL = (
    *("trial", "task", "condition", "item", "target", "truth", "question"),
    *("stimulus_a", "stimulus_b", "speaker_a", "speaker_b"),
    *("probe", "lineup", "lineup_size", "target_position", "suspect_position"),
    *("voices", "stimulus", "speaker"),
)
_ANSWER = (
    *("listener", "sitting", "response", "rating", "group", "confidence", "rt_ms", "reason"),
    *(*_LISTENS, "listens_lineup", "listens_voices", "trial_number", "answered_at"),
)
NAMES_A_TRIAL = ("stimulus_a", "probe", "voices", "trial")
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
    "trials": Standard(_TRIAL, (NAMES_A_TRIAL,), attributes=(TRIAL_ATTRIBUTE,)),
    "responses": Standard(
        (*_ANSWER, *_TRIAL),
        (("listener",), NAMES_A_TRIAL, ("response", "rating", "group")),
        {
            "listener": ("listener_id",),
            "rt_ms": ("RT (ms)", "reaction time (ms)", "response time (ms)"),
            "trial_number": (
                "trial no",
                "trial nr",
                "running order",
                "presentation order",
                "trial order",
                "order",
            ),
            "answered_at": ("responded at", "timestamp", "datetime"),
        },
        attributes=ATTRIBUTES,
    ),
    "scores": Standard(
        ("stimulus_a", "stimulus_b", "score", "truth"),
        (("stimulus_a",), ("stimulus_b",), ("score",)),
        {
            "stimulus_a": ("enrol", "enroll"),
            "stimulus_b": ("test",),
            "score": (*SCORE_HEADERS, "LLR", "logLR"),
        },
    ),
}
