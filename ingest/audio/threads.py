"""Looking at many files side by side."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

import polars as pl

from ..progress import progress

_FILES_PER_TASK = 200
_FILES_WORTH_A_PROGRESS_BAR = 2000


def for_each_file(
    look: Callable[..., tuple[Any, ...]], files: pl.DataFrame, columns: Mapping[str, Any]
) -> pl.DataFrame:
    """The row that `look` gives for each row of `files`, in order."""

    def look_at_part(part: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([look(*row) for row in part.iter_rows()], dict(columns), orient="row")

    frames = [pl.DataFrame(schema=dict(columns))]
    many = files.height >= _FILES_WORTH_A_PROGRESS_BAR
    # Checksums and decoders release the interpreter's lock, and a network disk rewards a few threads.
    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        with progress("files", files.height) if many else nullcontext(lambda _: None) as advance:
            for frame in pool.map(look_at_part, files.iter_slices(_FILES_PER_TASK)):
                frames.append(frame)
                advance(frame.height)
    finally:
        pool.shutdown(cancel_futures=True)
    return pl.concat(frames, rechunk=True)
