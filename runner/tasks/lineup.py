"""A target, a row of voices, and a pick or "absent"."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..protocol import Procedure
from ..steps import Answer, require
from .pieces import Pieces, Row


def right_answer(trial: Mapping[str, Any]) -> str | None:
    return None if trial["target_position"] is None else str(trial["target_position"])


def rows(answer: Answer, _: Procedure, names: Sequence[str]) -> list[Row]:
    require(answer.timed_out or answer.response in [str(place) for place in range(len(names))])
    probe, *voices = answer.listens
    listens = {
        "listens": sum(answer.listens),
        "listens_probe": probe,
        "listens_lineup": "|".join(map(str, voices)),
    }
    return [listens | {"response": None if answer.timed_out else answer.response}]


def describe(_: Procedure) -> str:
    return "Listeners played a target and a row of voices, and picked the target or said that it was absent."


PIECES = Pieces(right_answer, rows, describe)
