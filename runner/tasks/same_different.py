"""Two voices in turn, and a decision or a rating."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..protocol import Procedure
from ..steps import Answer, require
from .pieces import Pieces, Row

DECISIONS = ("same", "different")


def right_answer(trial: Mapping[str, Any]) -> str | None:
    return trial["truth"] if trial["truth"] in DECISIONS else None


def rows(answer: Answer, procedure: Procedure, _: Sequence[str]) -> list[Row]:
    first, second = answer.listens
    row: Row = {"listens": min(first, second), "listens_a": first, "listens_b": second}
    if answer.timed_out:
        return [row]
    if procedure.rating_scale:
        low, high = procedure.rating_scale
        require(answer.rating is not None and low <= answer.rating <= high)
        return [row | {"rating": answer.rating}]
    require(answer.response in DECISIONS)
    return [row | {"response": answer.response}]


def describe(procedure: Procedure) -> str:
    beep = "After a beep and 2 s of silence, two" if procedure.beep else "Two"
    asked = "said whether they were one person"
    if procedure.rating_scale:
        asked = "rated how alike they were from {} to {}".format(*procedure.rating_scale)
    orders = " Each pair's order was counterbalanced." * procedure.both_orders
    return f"{beep} voices played in turn, {procedure.gap:g} s apart, and listeners {asked}.{orders}"


PIECES = Pieces(right_answer, rows, describe)
