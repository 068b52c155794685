"""The figures' common style, and turning one into SVG."""

import io
import textwrap
import threading
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from os.path import commonprefix
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .parts import Panel

# Okabe and Ito's colours, which stay apart under colour blindness. The markers do so in greyscale.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS = ("o", "s", "^", "D", "v", "P")
INK, GREY, PALE = "#1f2328", "#8c939b", "#e4e7ea"

WIDTH_IN = 3.5
MOST_VECTOR_POINTS = 1_500  # more are drawn as a bitmap inside the SVG
LONGEST_LABEL = 22

_STYLE = {
    "font.size": 8.5,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # names are the users' text, dollar signs and all
    "svg.fonttype": "none",  # text stays editable, and the viewer's fonts draw any script
    "svg.hashsalt": "earwitness",  # the same data gives the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.5,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
}
_settings_lock = threading.Lock()


@contextmanager
def styled() -> Iterator[None]:
    """Draw inside this. Matplotlib's settings are global, so one thread draws at a time."""
    with _settings_lock, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # from the font that only measures the text
        yield


def canvas(height_in: float = 3.0) -> Axes:
    return Figure(figsize=(WIDTH_IN, height_in), layout="constrained").add_subplot()


def series_style(index: int) -> dict[str, Any]:
    """The colour and marker of the nth series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def key(name: str, **style: Any) -> Line2D:
    """A legend's entry."""
    return Line2D([], [], label=name, **{"linestyle": "none", **style})


def label(text: str, longest: int = LONGEST_LABEL) -> str:
    """Users' text, without what XML cannot hold. A long one loses its middle, as names often share an end."""
    shown = "".join(character if character.isprintable() else " " for character in text)
    return shown if len(shown) <= longest else f"{shown[: longest // 2]}…{shown[1 - longest // 2 :]}"


def labels(names: Sequence[str], longest: int = LONGEST_LABEL) -> list[str]:
    """Like `label`, but no two are alike: names that would be keep the place where they differ instead."""
    short = [label(name, longest) for name in names]
    sharing, shared = Counter(short), dict.fromkeys(names, 0)
    for pair in pairwise(sorted(names)):
        start = len(commonprefix(pair))  # noqa: RUF071 (these are not paths)
        shared |= {name: max(shared[name], start) for name in pair}
    seen, found = Counter[str](), []
    for name, text in zip(names, short, strict=True):
        if sharing[text] > 1 and len(name) > longest:
            head, end = longest // 4, min(shared[name] + 3, len(name))
            middle = name[max(head, end - (longest - head - 2)) : end]
            text = label(f"{name[:head]}…{middle}{'…' if end < len(name) else ''}", longest)
        seen[text] += 1
        found.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
    return found


def wrapped(text: str) -> str:
    """Users' text, on as many as three lines of a panel's width."""
    return textwrap.fill(label(text, 110), 42)


def finish(axes: Axes, title: str, legend: Sequence[Artist] = (), columns: int = 3) -> Panel:
    """Give the drawing its title and a legend below, and write it out."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.suptitle(wrapped(title), x=0.015, ha="left", fontsize=9, fontweight="bold")
    if legend:
        figure.legend(handles=legend, loc="outside lower center", ncols=columns)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=300, metadata={"Date": None, "Creator": None})
    return Panel(title, svg.getvalue())
