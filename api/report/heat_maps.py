"""A square of voices against voices, darker where two are more alike."""

import numpy as np
import polars as pl

from . import drawing
from .parts import Panel

MOST_IN_A_MAP = 24


def most_alike(pairs: pl.DataFrame) -> list[str]:
    """As many voices as fit in a map, from the first rows of `speaker_a` and `speaker_b`."""
    names = pairs.select(pl.concat_list("speaker_a", "speaker_b").explode().unique(maintain_order=True))
    return names.to_series().head(MOST_IN_A_MAP).to_list()


def heat_map(cells: pl.DataFrame, names: list[str]) -> Panel:
    """`cells` has two voices and a `value`, and the map's `title`, `measure` and which end is `darker`."""
    values = np.full((len(names), len(names)), np.nan)
    for a, b, value in cells.select("speaker_a", "speaker_b", "value").drop_nulls().iter_rows():
        values[names.index(a), names.index(b)] = value
    axes, labels = drawing.canvas(3.9), drawing.labels(names, 12)
    mesh = axes.pcolormesh(values, cmap="YlGnBu_r" if cells["darker"][0] == "low" else "YlGnBu")
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, labels, rotation=90)
    axes.set_yticks(middles, labels)
    axes.tick_params(length=0, labelsize=7)
    axes.invert_yaxis()
    axes.set_facecolor("#c9cdd2")
    axes.spines[:].set_visible(False)
    bar = axes.figure.colorbar(
        mesh, location="bottom", aspect=35, pad=0.02, label=cells["measure"][0].capitalize()
    )
    bar.outline.set(visible=False)
    return drawing.finish(axes, cells["title"][0])
