"""What the exhibits need of a study, and what to run where it is missing."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from .parts import Lacking
from .study import Study


@dataclass(frozen=True)
class Need:
    """`why` is said where a study meets the need that this one `rests_on`, but not this one.

    In `command`, `{study}` and `{corpus}` stand for the names of the study and of its recordings' corpus.
    """

    is_met: Callable[[Study], object]
    why: str
    command: str | None = None
    rests_on: "Need | None" = None

    def unmet(self, study: Study) -> "Need | None":
        """The need to meet first, or None if this one is met."""
        return None if self.is_met(study) else (self.rests_on and self.rests_on.unmet(study)) or self


def lacking(study: Study, title: str, *needs: Need, otherwise: str, command: str | None = None) -> Lacking:
    """Why an exhibit has nothing to draw: the first of its needs that is not met, or else `otherwise`."""
    if unmet := next(filter(None, (need.unmet(study) for need in needs)), None):
        otherwise, command = unmet.why, unmet.command
    names = {"study": study.name, "corpus": study.a_corpus or "CORPUS"}
    quoted = {kind: shlex.quote(name) for kind, name in names.items()}
    return Lacking(title, otherwise, command and command.format(**quoted))


def _any(column: str) -> Callable[[Study], bool]:
    return lambda study: any(each.rows[column].count() for each in study.decisions.values())


LOAD_ANSWERS = "ingest responses ANSWERS.csv --study {study}"
_LOAD_SPEAKERS = "ingest corpus UTTERANCES.csv --corpus {corpus}"

RESPONSES = Need(
    lambda study: study.decisions, "The study has no answer from a listener who counts.", LOAD_ANSWERS
)
RECORDINGS = Need(
    lambda study: study.a_corpus,
    "The trials do not say which recordings were played. Load answers that name them, as a new study.",
    "ingest responses ANSWERS.csv --study NEW",
)
SPEAKERS = Need(
    lambda study: study.corpora,
    "The recordings' speakers are not known. Load a table of each `utterance` and its `speaker`.",
    _LOAD_SPEAKERS,
    RECORDINGS,
)
IDENTITY = Need(
    lambda study: not study.asks_likeness,
    "Listeners were asked how alike the voices are, and such an answer is neither right nor wrong.",
)
TRUTH = Need(
    _any("is_target"),
    "No trial is known to hold one speaker or two. Load a table of each `utterance` and its `speaker`.",
    _LOAD_SPEAKERS,
    RESPONSES,
)
ACCURACY = (IDENTITY, TRUTH)
CONFIDENCE = Need(
    _any("confidence"),
    "No response has a confidence. Load the answers with a column `confidence`, and give its scale.",
    f"{LOAD_ANSWERS} --confidence-scale LOW:HIGH",
    RESPONSES,
)
SCORES = Need(
    lambda study: study.systems,
    "No system has scored this study. Score it with a model, or load scores with `ingest scores`.",
    "score --study {study} --model MODEL",
    RECORDINGS,
)
