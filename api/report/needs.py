"""What the exhibits need of a study, and what to run where it is missing."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from .parts import Lacking
from .study import Study


@dataclass(frozen=True)
class Need:
    """`why` is said where the study does not meet it. The study's name stands for `{study}` in `command`."""

    is_met: Callable[[Study], object]
    why: str
    command: str | None = None


def _counted(study: Study, column: str) -> int:
    return int(study.view("confidence_by_condition")[column].sum())


def lacking(study: Study, title: str, *needs: Need, otherwise: str, command: str | None = None) -> Lacking:
    """Why an exhibit has nothing to draw: the first of its needs that is not met, or else `otherwise`."""
    if unmet := next((need for need in needs if not need.is_met(study)), None):
        otherwise, command = unmet.why, unmet.command
    return Lacking(title, otherwise, command and command.format(study=shlex.quote(study.name)))


RESPONSES = Need(
    lambda study: study.sizes["included_response_count"],
    "The study has no responses that count.",
    "ingest responses ANSWERS.csv --study {study}",
)
TRUTH = Need(
    lambda study: _counted(study, "scored_responses"),
    "No decision can be marked right or wrong, since the trials' speakers are not known.",
    "ingest corpus UTTERANCES.csv --corpus CORPUS",
)
SPEAKERS = Need(
    lambda study: study.corpora,
    "The recordings' speakers are not known. Load a table of `utterance` and `speaker`.",
    "ingest corpus UTTERANCES.csv --corpus CORPUS",
)
SCORES = Need(
    lambda study: study.systems,
    "No system has scored this study. Score it with a model, or load scores with `ingest scores`.",
    "score --study {study} --model MODEL",
)
