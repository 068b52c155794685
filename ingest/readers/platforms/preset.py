"""What a preset says of an export, and the pieces that presets are made from."""

from dataclasses import dataclass, field

import polars as pl

from ..mapping import Source
from ..table import Table, column

FILE_NAME, FOLDER_NAME = "(file)", "(folder)"


@dataclass(frozen=True)
class Preset:
    """One export, as its platform lays it out. Each expression is about a row of `table`."""

    table: Table
    defaults: dict[str, Source] = field(default_factory=dict)
    time_unit: str = "ms"
    never: dict[str, pl.Expr] = field(default_factory=dict)
    """Rows that are no data at all, by reason."""
    answered: pl.Expr | None = None
    """The row holds an answer. None: every row is an answer or a non-answer."""
    timed_out: pl.Expr | None = None
    trial: tuple[str, ...] = ()
    """Columns that the rows of one trial share, where the platform has such."""
    screen: tuple[str, ...] = ()
    """Columns that tell one screen of a trial from another."""
    control: tuple[str, ...] = ()
    """Columns that tell one button set or slider of a screen from another."""
    part: tuple[str, ...] = ()
    """Columns that tell apart the buttons of one set, and also those of two."""
    plugin: pl.Expr | None = None
    """The kind of a screen, where screens have no names and those that ask nothing run out too."""
    button: pl.Expr | None = None
    """The row's `buttons` columns hold a button's index from 0."""
    buttons: tuple[str, ...] = ()
    counter: pl.Expr | None = None
    """The platform's number for the trial, from 1."""
    clock: pl.Expr | None = None
    """A number that grows through a listener's run."""

    @property
    def used_columns(self) -> set[str]:
        tests = (*self.never.values(), self.answered, self.timed_out, self.button, self.counter, self.clock)
        tested = (name for test in tests if test is not None for name in test.meta.root_names())
        return {*tested, *self.trial, *self.screen, *self.control, *self.buttons}


def present(table: Table, *names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found for name in names if (found := table.find(name))))


def sources(**columns: str | None) -> dict[str, Source]:
    return {name: Source((found,)) for name, found in columns.items() if found}


def lowered(table: Table, *names: str) -> pl.Expr:
    found = table.find(*names)
    return column(found).str.to_lowercase().fill_null("") if found else pl.lit("")


def numbers(table: Table, *names: str) -> pl.Expr | None:
    found = table.find(*names)
    return column(found).str.replace(",", ".").cast(pl.Float64, strict=False) if found else None
