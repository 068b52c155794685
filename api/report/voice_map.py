"""Drawing a voice space, with names that are large enough to press."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from . import drawing
from .parts import Panel, Spot, Voice

MOST_NAMES, NAMES_IN_A_CROWD = 40, 20
LONGEST_NAME = 9
# The figure is square, and these are shares of its side. On a phone, a name is then 24 pixels high.
LEFT, BOTTOM, SIDE = 0.07, 0.07, 0.85
NAME_HEIGHT = 0.068

Points = NDArray[np.float64]


def voice_map(voices: pl.DataFrame, title: str, axis_names: list[str]) -> Panel:
    """`voices` has the columns of `positions`, each speaker's `name`, and any `playable_id`.

    With one dimension, the voices are spread out in its order.
    """
    x, y = voices["dimension_1"], voices["dimension_2"]
    points = np.column_stack([x, y if y.count() else x.rank("ordinal")])
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    # Two dimensions share one scale, so that distances can be compared by eye.
    points = 0.5 + 0.43 * points / np.abs(points).max(axis=None if y.count() else 0)

    axes = drawing.canvas(drawing.WIDTH_IN)
    axes.figure.set(layout_engine="none")
    axes.set(position=(LEFT, BOTTOM, SIDE, SIDE), xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[])
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1] if y.count() else "Rank on dimension 1")
    is_crowd = voices.height > MOST_NAMES
    named = _far_apart(points, NAMES_IN_A_CROWD) if is_crowd else list(range(voices.height))
    if is_crowd:
        is_bitmap = voices.height > drawing.MOST_VECTOR_POINTS
        axes.plot(*points.T, "o", ms=2.5, mew=0, color=drawing.GREY, alpha=0.6, rasterized=is_bitmap)
    axes.plot(*points[named].T, "o", ms=4, mew=0, color=drawing.COLOURS[0], zorder=3)

    names = drawing.labels(voices["name"].gather(named).to_list(), LONGEST_NAME)
    size = np.array([0.05 + 0.0135 * max(map(len, names)), NAME_HEIGHT])
    spots = []
    for row, name, place in zip(named, names, _beside(points[named], size / SIDE), strict=True):
        axes.plot(*np.column_stack([points[row], place]), color=drawing.GREY, lw=0.5, zorder=2)
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
        axes.text(place[0], place[1], name, ha="center", va="center", size=7, bbox=box)
        left, bottom = (LEFT, BOTTOM) + place * SIDE - size / 2
        voice = Voice(voices["name"][row], playable_id=voices["playable_id"][row])
        spots.append(Spot(left, bottom, size[0], size[1], voice))
    return replace(drawing.finish(axes, title), spots=sorted(spots, key=lambda spot: spot.left))


def _far_apart(points: Points, count: int) -> list[int]:
    """Some of the points, each the furthest from those before it."""
    chosen, gaps = [], np.linalg.norm(points - 0.5, axis=1)
    for _ in range(count):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def _beside(points: Points, size: Points) -> Points:
    """For each point, the centre of the nearest box of this size that covers no other box, and no point."""
    steps = (np.linspace(half + 0.005, 1 - half, 90) for half in size / 2)
    centres = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    hidden = (np.abs(centres[:, None] - points) < size / 2 + 0.012).all(axis=2).sum(axis=1).astype(float)
    places = np.empty_like(points)
    # Those in the thick of it choose first, since the others have room to spare.
    for row in np.argsort(np.linalg.norm(points - np.median(points, axis=0), axis=1)):
        places[row] = centres[(np.linalg.norm(centres - points[row], axis=1) + hidden).argmin()]
        hidden += 10 * (np.abs(centres - places[row]) < size + 0.004).all(axis=1)
    return places
