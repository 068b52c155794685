"""Rates with their intervals: a named row for each of a few things, or a ranking of many."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from . import drawing
from .parts import Panel
from .wording import count

MOST_NAMED = 30
NAMED_OF_MANY = 15

# Each series is a frame of `name`, `rate`, `low` and `high`, under its name in the legend.
Series = Mapping[str, pl.DataFrame]


def rates(frame: pl.DataFrame, name: str, column: str) -> pl.DataFrame:
    """A series, from the view's columns of a rate and its interval."""
    chosen = frame.select(name=name, rate=column, low=f"{column}_low", high=f"{column}_high")
    return chosen.drop_nulls("rate")


def panels(title: str, names: Sequence[str], series: Series, what: str, noun: str) -> list[Panel]:
    """One panel with every name, in order. For many, a ranking of all and a panel of the first few."""
    series = {name: rows for name, rows in series.items() if rows.height}
    keys = legend(series) if len(series) > 1 else []
    if len(names) <= MOST_NAMED:
        return [drawing.finish(named(names, series, what), title, keys)]
    return [
        drawing.finish(_ranked(series, what, noun), f"{title}: all {count(len(names), noun)}", keys),
        drawing.finish(
            named(names[:NAMED_OF_MANY], series, what),
            f"{title}: the {NAMED_OF_MANY} lowest in {next(iter(series)).lower()}",
            keys,
        ),
    ]


def legend(series: Series) -> list[Line2D]:
    return [drawing.key(name, **drawing.series_style(index)) for index, name in enumerate(series)]


def order_note(sizes: Iterable[int], rate: str, noun: str) -> str:
    """Sentences on the order in `panels` with these numbers of names, which start from the lowest rate."""
    note = f"Named {noun}s run from the lowest {rate} at the top."
    if max(sizes) > MOST_NAMED:
        note += f" A panel of all {noun}s ranks them from the lowest at the left."
    return note


def rows_for(names: Sequence[str], row_in: float) -> Axes:
    """Axes with a labelled row for each name, from the top."""
    axes = drawing.canvas(max(2.0, 1.05 + row_in * len(names)))
    axes.set_yticks(range(len(names)), drawing.labels(names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return axes


def named(names: Sequence[str], series: Series, what: str, row_in: float = 0.0) -> Axes:
    """A dot and a whisker for each name in each series."""
    axes = rows_for(names, row_in or 0.1 + 0.05 * len(series))
    places = {name: place for place, name in enumerate(names)}
    step = 0.6 / len(series)
    for index, rows in enumerate(series.values()):
        rows, style = rows.filter(pl.col("name").is_in(names)), drawing.series_style(index)
        y = np.array([places[name] for name in rows["name"]]) + step * (index - (len(series) - 1) / 2)
        axes.hlines(y, rows["low"].to_numpy(), rows["high"].to_numpy(), color=style["color"], lw=1, zorder=3)
        axes.plot(rows["rate"], y, linestyle="none", zorder=4, **style)
    if len(series) > 1:
        for place in range(1, len(names), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="#f4f6f8", linewidth=0, zorder=0)
    axes.set(xlim=(-0.03, 1.03), xlabel=what, xticks=np.linspace(0, 1, 5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _ranked(series: Series, what: str, noun: str) -> Axes:
    axes = drawing.canvas(1.05 + 0.2 * NAMED_OF_MANY)
    for index, rows in enumerate(series.values()):
        rows, colour = rows.sort("rate", "low"), drawing.series_style(index)["color"]
        ranks = np.arange(1, rows.height + 1)
        low, high = rows["low"].to_numpy(), rows["high"].to_numpy()
        axes.fill_between(ranks, low, high, step="mid", color=colour, alpha=0.18, lw=0, rasterized=True)
        axes.plot(ranks, rows["rate"], color=colour, linewidth=1.6)
    axes.set(ylim=(-0.03, 1.03), ylabel=what, xlabel=f"{noun.capitalize()}s in rank order (intervals shaded)")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    return axes
