"""What each listening platform's export looks like, so that a mapping need not say."""

from collections.abc import Callable
from dataclasses import dataclass

from ..mapping import Mapping
from ..table import Table
from .gorilla import gorilla
from .jspsych import jspsych
from .pcibex import pcibex
from .praat import praat
from .preset import Preset
from .psychopy import psychopy
from .qualtrics import qualtrics


@dataclass(frozen=True)
class Platform:
    prepare: Callable[[Table, Mapping], Preset]
    marks: tuple[str, ...]
    """Columns by which its exports are recognised."""


PRESETS = {
    "gorilla": Platform(gorilla, ("Participant Private ID", "Trial Number")),
    "jspsych": Platform(jspsych, ("trial_type", "trial_index")),
    "psychopy": Platform(psychopy, ("expName", "psychopyVersion")),
    "praat": Platform(praat, ("stimulus", "response", "reactionTime")),
    "qualtrics": Platform(qualtrics, ("ResponseId", "Finished")),
    "pcibex": Platform(pcibex, ("PennElementName", "Parameter", "Value")),
}


def recognise_platform(table: Table) -> str | None:
    return next((name for name, platform in PRESETS.items() if all(map(table.find, platform.marks))), None)
