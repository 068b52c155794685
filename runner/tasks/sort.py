"""Recordings to put into groups, one for each speaker."""

from collections.abc import Sequence

from ..protocol import Procedure
from ..steps import Answer, require
from .pieces import Pieces, Row


def rows(answer: Answer, _: Procedure, names: Sequence[str]) -> list[Row]:
    """Group 0 is none, for what was not placed when the time ran out."""
    require(len(answer.groups) == len(names) and (answer.timed_out or all(answer.groups)))
    return [
        {"stimulus": name, "group": str(group) if group else None, "stimulus_listens": listens}
        for name, group, listens in zip(names, answer.groups, answer.listens, strict=True)
    ]


def describe(_: Procedure) -> str:
    return "Listeners played recordings, shown in a random order, and put them into any number of groups."


PIECES = Pieces(lambda _: None, rows, describe)
