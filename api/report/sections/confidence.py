"""How confident listeners are, how alike they find the voices, and whether confidence tracks accuracy."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .. import dot_plots, drawing
from ..parts import Answer, Exhibit, Panel, Section
from ..study import CONDITION_NAME, Study, by_task
from ..wording import estimate, number, per_task
from .sorts import co_grouping

MOST_CONDITIONS = 12
MOST_LEVELS = 21  # a finer scale, such as a slider's, is drawn in bins
DECISIONS = {"same": "“Same”", "pick": "Picked a voice", "different": "“Different”", "absent": "“Absent”"}


@dataclass(frozen=True)
class _Measure:
    axis: str
    centre: str  # a column of `confidence_by_condition`
    reading: str


_MEASURES = {
    "confidence": _Measure("Confidence", "confidence_median", ""),
    "similarity": _Measure(
        "Similarity (higher is more alike)",
        "similarity_median",
        " Similarity is confidence above the scale's minimum, negative where the answer was “different”.",
    ),
    "rating": _Measure("Rating (higher is more alike)", "rating_mean", ""),
}


def section(study: Study) -> Section:
    conditions = study.view("confidence_by_condition").with_columns(CONDITION_NAME)
    shares = study.view("response_distribution")
    scale = "rating" if shares.filter(measure="confidence").is_empty() else "confidence"
    return Section(
        "confidence",
        "How confident are they?" if scale == "confidence" else "How alike do they find the voices?",
        [
            *(_distribution(measure, shares, conditions) for measure in _MEASURES),
            _calibration(study),
            co_grouping(study),
        ],
        _answer(study, conditions.drop_nulls(f"{scale}_mean"), scale),
    )


def _answer(study: Study, conditions: pl.DataFrame, scale: str) -> Answer | None:
    if conditions.is_empty():
        return None
    title, rows = by_task(conditions)[0]
    mean = f"{scale}_mean"
    means = study.view("confidence_by_condition_intervals", task=rows["task"][0])
    means = means.drop_nulls(mean).with_columns(CONDITION_NAME).sort(mean, "condition")
    low, high = (means.row(end, named=True) for end in (0, -1))
    bounds = study.sizes[f"{scale}_min"], study.sizes[f"{scale}_max"]
    meaning = f"mean {scale} in the {title.lower()} task"
    meaning += "" if None in bounds else ", on a scale of {:g} to {:g}".format(*bounds)
    if means.height == 1:
        return Answer(number(low[mean], 1), meaning, [f"With its interval, it is {estimate(low, mean)}."])
    sentences = [
        f"It is {end} for “{row['condition']}”, at {estimate(row, mean)}."
        for end, row in (("lowest", low), ("highest", high))
    ]
    return Answer(f"{number(low[mean], 1)} to {number(high[mean], 1)}", meaning, sentences)


def _distribution(name: str, shares: pl.DataFrame, conditions: pl.DataFrame) -> Exhibit | None:
    measure, shares = _MEASURES[name], shares.filter(measure=name)
    if shares.is_empty():
        return None
    parts = by_task(shares.with_columns(CONDITION_NAME))
    many = any(rows["condition"].n_unique() > MOST_CONDITIONS for _, rows in parts)
    return Exhibit(
        f"{name}-distribution",
        f"{name.capitalize()} in each condition",
        "The thickness of each bar is the share of the condition's responses that gave that value, and the "
        f"white dot is the {measure.centre.rpartition('_')[2]}.{measure.reading}"
        + (
            f" {MOST_CONDITIONS} conditions are drawn, evenly from the lowest to the highest." if many else ""
        ),
        per_task(parts, pl.col("responses").sum(), "response"),
        shares,
        [_violins(title, measure, rows, conditions.filter(task=rows["task"][0])) for title, rows in parts],
    )


def _violins(title: str, measure: _Measure, shares: pl.DataFrame, conditions: pl.DataFrame) -> Panel:
    """Bars in a violin's shape: a smooth outline would put weight between a scale's points."""
    shown = conditions.drop_nulls(measure.centre).sort("condition")
    if shown.height > MOST_CONDITIONS:
        evenly = np.linspace(0, shown.height - 1, MOST_CONDITIONS).round().astype(int)
        shown = shown.sort(measure.centre, "condition")[evenly]
    levels = shares["value"].unique().sort().to_numpy()
    if len(levels) > MOST_LEVELS:
        edges = np.linspace(levels[0], levels[-1], MOST_LEVELS)
        centres = (edges[1:] + edges[:-1]) / 2
    else:
        edges, centres = np.append(levels, np.inf), levels
    step = np.diff(centres).min() if len(centres) > 1 else 1.0
    parts = (shares.filter(condition=name) for name in shown["condition"])
    heights = np.array([np.histogram(part["value"], edges, weights=part["share"])[0] for part in parts])
    axes = dot_plots.rows_for(shown["condition"].to_list(), 0.6 if shown.height <= 4 else 0.3)
    for place, thickness in enumerate(0.9 * heights / heights.max()):
        axes.bar(centres, thickness, 0.92 * step, place - thickness / 2, color=drawing.COLOURS[0], alpha=0.85)
    axes.plot(shown[measure.centre], range(shown.height), "o", mfc="white", mec=drawing.INK, mew=0.8, ms=5)
    axes.set_xlabel(measure.axis)
    axes.xaxis.set_major_locator(MaxNLocator(11, integer=True) if step >= 1 else MaxNLocator(6))
    axes.grid(False)
    return drawing.finish(axes, title)


def _calibration(study: Study) -> Exhibit | None:
    levels = study.view("confidence_accuracy_intervals")
    if levels.is_empty():
        return None
    parts = by_task(levels)
    return Exhibit(
        "confidence-accuracy",
        "Confidence against accuracy",
        "Where accuracy rises with it, listeners' confidence in an answer is a guide to whether it is right. "
        "Whiskers are 95% intervals.",
        per_task(parts, pl.col("scored_responses").sum(), "decision"),
        levels,
        [_calibration_panel(title, rows) for title, rows in parts],
    )


def _calibration_panel(title: str, levels: pl.DataFrame) -> Panel:
    axes, legend = drawing.canvas(2.8), []
    span, fine = np.ptp(levels["confidence"].to_numpy()), levels["confidence"].n_unique() > MOST_LEVELS
    for index, decision in enumerate(name for name in DECISIONS if name in levels["decision"]):
        rows, style = levels.filter(decision=decision).sort("confidence"), drawing.series_style(index)
        x = rows["confidence"].to_numpy() + (index - 0.5) * 0.02 * span  # so that whiskers do not overlap
        low, high = rows["accuracy_low"].to_numpy(), rows["accuracy_high"].to_numpy()
        axes.vlines(x, low, high, color=style["color"], linewidth=0.9, alpha=0.25 if fine else 1)
        axes.plot(x, rows["accuracy"], linestyle="none" if fine else "-", ms=2.5 if fine else 4, **style)
        legend.append(drawing.key(DECISIONS[decision], **style))
    axes.set(xlabel="Confidence", ylabel="Accuracy", ylim=(-0.03, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator(11, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    return drawing.finish(axes, title, legend)
