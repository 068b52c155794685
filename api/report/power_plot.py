"""The plot of `earwitness power`."""

from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from ..analyses.power import voices
from .drawing import GREY, INK, WIDTH_IN, key, label, series_style, styled


def plot_power(forecasts: pl.DataFrame, title: str, wanted: float, path: Path) -> None:
    """Power and interval width against listeners, with a line for each number of voices.

    The file's ending gives its format.
    """
    with styled():
        figure = Figure(figsize=(2 * WIDTH_IN, 3.3), layout="constrained")
        power, width = figure.subplots(1, 2, sharex=True)
        counts = forecasts["listeners"].drop_nulls().unique().sort().to_list()
        beyond, legend = counts[-1] * 2.5, []
        for index, rows in enumerate(forecasts.partition_by("copies")):
            style, x = series_style(index), [*counts, beyond]
            for axes, values in ((power, rows["power"].to_list()), (width, rows["interval_width"].to_list())):
                axes.plot(counts, values[:-1], clip_on=False, **style)
                axes.plot(x[-2:], values[-2:], linestyle=":", clip_on=False, **style)
            if rows["power_low"].count():
                ends = rows["power_low"], rows["power_high"]
                power.fill_between(x, *ends, color=style["color"], alpha=0.13, linewidth=0)
            legend.append(key(voices(rows), **style))
        if forecasts["power_low"].count():
            legend.append(
                key("80% interval, from the pilot", color=GREY, alpha=0.4, marker="s", markersize=8)
            )
        power.axhline(wanted, color=INK, linewidth=0.6, linestyle="--")
        power.set(ylim=(0, 1), ylabel="Power", xscale="log")
        width.set(ylim=(0, None), ylabel="Width of the difference's 95% interval")
        for axes in (power, width):
            axes.set_xticks([*counts, beyond], [*map(str, counts), "no limit"])
            axes.minorticks_off()
            axes.set_xlabel("Listeners")
            axes.grid(axis="y")
        figure.suptitle(label(title, 100), x=0.015, ha="left", fontsize=9, fontweight="bold")
        figure.legend(handles=legend, loc="outside lower center", ncols=4)
        figure.savefig(path, dpi=200)
