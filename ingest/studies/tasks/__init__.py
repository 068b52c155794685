"""What is particular to each task in checking and storing its trials and answers: a file each."""

from collections.abc import Callable, Iterator
from importlib import import_module

import polars as pl

from ....store.tasks import TASKS
from .rules import Rules

RULES: dict[str, Rules] = {name: import_module(f".{name}", __name__).RULES for name in TASKS}
STIMULUS_COLUMNS = tuple(dict.fromkeys(column for rules in RULES.values() for column in rules.stimuli))


def split_by_task(frame: pl.DataFrame) -> Iterator[tuple[Rules, pl.DataFrame]]:
    """The rows of each task that the frame has."""
    for name, rules in RULES.items():
        if (own := frame["task"] == name).any():
            yield rules, frame if own.all() else frame.filter(own)


def by_task(frame: pl.DataFrame, step: Callable[[Rules, pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """Take each task's rows through a step, and put them back in order. Rows that it gathers come last."""
    frame = frame.with_row_index("_order")
    parts = [step(rules, rows) for rules, rows in split_by_task(frame)]
    if len(parts) > 1:
        return (
            pl.concat(parts, how="diagonal")
            .sort("_order", nulls_last=True, maintain_order=True)
            .drop("_order")
        )
    return pl.concat([*parts, frame.clear()], how="diagonal").drop("_order")
