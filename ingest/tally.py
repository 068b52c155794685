"""The account that a writing command gives of one kind of row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol


class Counted(Protocol):
    @property
    def added(self) -> int: ...
    @property
    def updated(self) -> int: ...
    @property
    def unchanged(self) -> int: ...


@dataclass(frozen=True)
class Tally:
    """How many rows were stored, were there already, or were changed. `left_out` counts by reason."""

    what: str
    added: int
    unchanged: int
    updated: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, what: str, stored: Counted, left_out: Mapping[str, int] | None = None) -> "Tally":
        return cls(what, stored.added, stored.unchanged, stored.updated, left_out or {})
