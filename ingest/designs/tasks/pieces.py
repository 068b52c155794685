"""What a task must supply, so that it can be designed, exported and answered by the demo's listeners."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from ..simulated_listener import Listener, Row
from ..spreadsheets import Export


@dataclass(frozen=True)
class Pieces:
    stem: str  # a designed trial's key is this and a number
    places: Callable[[Sequence[int]], Row]  # the columns of a trial, from its stimuli in the order heard
    spreadsheets: Callable[[Export], dict[str, pl.DataFrame]]  # by file name
    mapping: Callable[[Export], str]  # reads the results of those spreadsheets
    simulate: Callable[[Listener, int, Row], Iterable[Row]]  # the results for a listener's nth trial
    simulated_file: str  # holds those rows
    simulated_mapping: str | None = None  # reads that file, unless it is a standard table
