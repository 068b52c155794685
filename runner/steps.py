"""The steps of a listener's way through a study, and the answer that their browser sends for each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Small = Annotated[int, Meta(ge=0, le=100_000)]
LONGEST_MS = 30 * 24 * 3600 * 1000


class Step(Struct, frozen=True, omit_defaults=True):
    """`sounds` are a trial's utterances, or the roles in a headphone check. Neither leaves the server.

    A trial's `number` is its place in the running order, and 0 for practice. That of a headphone step is
    its attempt, from 1. Practice that is made up for the listener has no `trial`.
    """

    kind: Literal["questions", "volume", "notice", "headphones", "trial"]
    name: str = ""  # of the questions, the notice or the task
    task: str = ""
    trial: int = 0
    sounds: tuple[int, ...] = ()
    number: int = 0
    turned: bool = False  # its sounds are those of the stored pair, the other way round


class Answer(Struct, frozen=True, forbid_unknown_fields=True):
    """`age_ms` is how long ago it was given, since the listener's clock may be wrong."""

    step: Small
    age_ms: Annotated[float, Meta(ge=0, le=LONGEST_MS)] = 0
    response: Annotated[str, Meta(max_length=20)] | None = None
    rating: int | None = None
    groups: tuple[Small, ...] = ()
    fields: dict[str, Annotated[str, Meta(max_length=2000, pattern=r"^[^\x00]*$")]] = {}
    confidence: int | None = None
    rt_ms: Annotated[float, Meta(ge=0, le=LONGEST_MS)] | None = None
    listens: tuple[Small, ...] = ()
    interruptions: Small = 0
    timed_out: bool = False
    skipped: bool = False  # the server said that the trial is gone, or this is a preview


class Refused(Exception):
    """A request that cannot be granted. The `reason` names a text of the protocol."""

    def __init__(self, reason: str, status: int = 403) -> None:
        super().__init__(reason)
        self.reason, self.status = reason, status


def require(condition: object) -> None:
    """Raises Refused for an answer that our own page would not send."""
    if not condition:
        raise Refused("failed", 400)
