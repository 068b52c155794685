"""Looking at many files side by side."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import polars as pl

from ..cores import pool, usable_cores
from ..progress import progress

Row = tuple[Any, ...]

MANY_FILES = 2000  # enough for a progress bar, and to repay the start of processes
_FILES_PER_TASK = 200
_MOST_CORES = 8
_DIED = "A process that read audio files died, perhaps on a damaged file. Nothing was changed."


def for_each_file(look: Callable[..., Row], files: pl.DataFrame, columns: Mapping[str, Any]) -> pl.DataFrame:
    """The row that `look` gives for each row of `files`, in order. `look` is pickled for other processes."""
    frames, many = [pl.DataFrame(schema=dict(columns))], files.height >= MANY_FILES
    # On short files, threads spend more time in passing Python's lock than they gain.
    with pool(min(_MOST_CORES, usable_cores()), threaded=not many, if_one_dies=_DIED) as executor:
        parts = (part.rows() for part in files.iter_slices(_FILES_PER_TASK))
        found = executor.map(partial(_look_at_each, look), parts)  # forks before the bar starts its thread
        with progress("files", files.height) if many else nullcontext(lambda _: None) as advance:
            for rows in found:
                frames.append(pl.DataFrame(rows, dict(columns), orient="row"))
                advance(len(rows))
    return pl.concat(frames, rechunk=True)


def _look_at_each(look: Callable[..., Row], files: Sequence[Row]) -> list[Row]:
    return [look(*file) for file in files]
