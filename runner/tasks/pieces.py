"""What the runner needs to know of a task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..protocol import Procedure
from ..steps import Answer

Row = dict[str, Any]


@dataclass(frozen=True)
class Pieces:
    # The `response` that would be right, from a row of the view `trials`.
    right_answer: Callable[[Mapping[str, Any]], str | None]
    # An answer's own columns in the standard table, given the stimuli's names as presented. Raises Refused.
    rows: Callable[[Answer, Procedure, Sequence[str]], list[Row]]
    # How a trial went, for a paper's methods.
    describe: Callable[[Procedure], str]
