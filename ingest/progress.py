"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with the number of things that were just finished."""
    if sys.stderr.isatty():
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        # Without its refreshing thread, which could hold a lock as a worker is forked.
        with Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
            row = bar.add_task(title.replace("[", r"\["), total=total)
            yield lambda count: bar.update(row, advance=count, refresh=True)
        return

    done, started = 0, time.monotonic()
    printed = started

    def advance(count: int) -> None:
        nonlocal done, printed
        done += count
        now = time.monotonic()
        if done == total or now - printed > SECONDS_BETWEEN_LINES:
            printed = now
            spent = timedelta(seconds=round(now - started))
            print(f"{title}: {done:,} of {total:,} in {spent}", file=sys.stderr, flush=True)

    yield advance
