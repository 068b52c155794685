"""Three voices in turn, and a pick of the odd one."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..protocol import Procedure
from ..steps import Answer, require
from .pieces import Pieces, Row


def right_answer(trial: Mapping[str, Any]) -> str | None:
    return None if trial["target_position"] is None else str(trial["target_position"])


def rows(answer: Answer, _: Procedure, __: Sequence[str]) -> list[Row]:
    require(answer.timed_out or answer.response in ("1", "2", "3"))
    listens = {"listens": sum(answer.listens), "listens_voices": "|".join(map(str, answer.listens))}
    return [listens | {"response": None if answer.timed_out else answer.response}]


def describe(procedure: Procedure) -> str:
    return f"Three voices played in turn, {procedure.gap:g} s apart, and listeners picked the odd one out."


PIECES = Pieces(right_answer, rows, describe)
