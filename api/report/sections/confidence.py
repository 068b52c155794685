"""How confident listeners are, how alike they find the voices, and whether confidence tracks accuracy."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .. import dot_plots, drawing, needs
from ..decisions import Decisions, per_task
from ..parts import Answer, Exhibit, Lacking, Panel, Section
from ..study import CONDITION_NAME, Study, by_task
from ..wording import count, estimate, number
from .sorts import co_grouping

MOST_CONDITIONS = 12
MOST_LEVELS = 21  # a finer scale, such as a slider's, is drawn in bins
ACCURACY_BINS = 10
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
        " Similarity is confidence above the scale's minimum, negative for “different” or “absent”.",
    ),
    "rating": _Measure("Rating (higher is more alike)", "rating_mean", ""),
}


def section(study: Study) -> Section:
    given = [name for name in _MEASURES if any(each.rows[name].count() for each in study.decisions.values())]
    scale = "rating" if given == ["rating"] else "confidence"
    distributions: list[Exhibit | Lacking] = [_distribution(study, name) for name in given]
    if "confidence" not in given:
        distributions.append(
            needs.lacking(study, "Confidence in each condition", needs.CONFIDENCE, otherwise="")
        )
    is_about_likeness = scale == "rating" or (not given and study.asks_likeness)
    return Section(
        "confidence",
        "How alike do they find the voices?" if is_about_likeness else "How confident are they?",
        [*distributions, _calibration(study), co_grouping(study)],
        _answer(study, scale) if given else None,
    )


def _with(decisions: Decisions, measure: str) -> Decisions:
    """A row for each value of a measure in each condition. A sort has one confidence for all its pairs."""
    having = decisions.having(measure)
    return having.whole("condition") if measure == "confidence" else having


def _answer(study: Study, scale: str) -> Answer:
    first = next(part for each in study.decisions.values() if (part := _with(each, scale)).responses)
    means = first.means(scale, "mean", "condition").with_columns(CONDITION_NAME).sort("mean", "condition")
    low, high = (means.row(end, named=True) for end in (0, -1))
    bounds = study.sizes[f"{scale}_min"], study.sizes[f"{scale}_max"]
    meaning = f"mean {scale} in the {first.task.title.lower()} task"
    meaning += "" if None in bounds else ", on a scale of {:g} to {:g}".format(*bounds)
    digits = 2 if abs(high["mean"]) <= 1 or 0 < high["mean"] - low["mean"] < 0.1 else 1
    if means.height == 1:
        sentence = f"Over {count(low['responses'], 'response')} it is {estimate(low, 'mean')}."
        return Answer(number(low["mean"], digits), meaning, [sentence])
    sentences = [
        f"It is {end} for “{row['condition']}”, at {estimate(row, 'mean')} "
        f"over {count(row['responses'], 'response')}."
        for end, row in (("lowest", low), ("highest", high))
    ]
    return Answer(f"{number(low['mean'], digits)} to {number(high['mean'], digits)}", meaning, sentences)


def _distribution(study: Study, name: str) -> Exhibit:
    measure, keys = _MEASURES[name], ["task", "condition"]
    centres = study.view("confidence_by_condition").select(*keys, measure.centre)
    shares = pl.concat(_shares(each, name) for each in study.decisions.values())
    shares = shares.join(centres, keys, nulls_equal=True)
    panels, counts, many = [], [], False
    for title, rows in by_task(shares):
        conditions = rows.unique("condition").sort("condition")
        drawn, among = study.decisions[rows["task"][0]].having(name), ""
        if conditions.height > MOST_CONDITIONS:
            evenly = np.linspace(0, conditions.height - 1, MOST_CONDITIONS).round().astype(int)
            among, many = f"{MOST_CONDITIONS} of {count(conditions.height, 'condition')}, with ", True
            conditions = conditions.sort(measure.centre, "condition")[evenly]
            drawn = drawn.where(
                pl.col("condition").is_in(conditions["condition"].implode(), nulls_equal=True)
            )
        counts.append(f"{title}: {among}{(drawn.whole() if name == 'confidence' else drawn).counted}.")
        panels.append(
            _violins(title, measure, *(each.with_columns(CONDITION_NAME) for each in (rows, conditions)))
        )
    binned = any(rows["value"].n_unique() > MOST_LEVELS for _, rows in by_task(shares))
    return Exhibit(
        f"{name}-distribution",
        f"{name.capitalize()} in each condition",
        "The thickness of each bar is the share of the condition's responses that gave that value, and the "
        f"white dot is the {measure.centre.rpartition('_')[2]}.{measure.reading}"
        + (f" A fine scale is cut into {MOST_LEVELS - 1} equal bins." if binned else "")
        + (
            " The conditions are chosen evenly from the lowest to the highest. The CSV has all."
            if many
            else ""
        ),
        " ".join(counts),
        shares.sort(*keys, "value"),
        panels,
    )


def _shares(decisions: Decisions, measure: str) -> pl.DataFrame:
    """The rows of the view `response_distribution` for one measure."""
    counts = _with(decisions, measure).rows.group_by("task", "condition", value=measure).len("responses")
    return counts.with_columns(share=pl.col("responses") / pl.sum("responses").over("condition"))


def _violins(title: str, measure: _Measure, shares: pl.DataFrame, shown: pl.DataFrame) -> Panel:
    """Bars in a violin's shape: a smooth outline would put weight between a scale's points."""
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
    axes.xaxis.set_major_locator(MaxNLocator(11, integer=True) if step == 1 else MaxNLocator(5))
    axes.grid(False)
    return drawing.finish(axes, title)


def _calibration(study: Study) -> Exhibit | Lacking:
    title = "Confidence against accuracy"
    parts = [
        part for each in study.decisions.values() if (part := each.having("confidence", "correct")).responses
    ]
    if not parts:
        why = "No decision that is right or wrong has a confidence."
        return needs.lacking(study, title, needs.CONFIDENCE, *needs.ACCURACY, otherwise=why)
    levels = pl.concat(_levels(study, part) for part in parts)
    binned = (levels["confidence_from"] != levels["confidence_to"]).any()
    return Exhibit(
        "confidence-accuracy",
        title,
        "Where accuracy rises with it, listeners' confidence in an answer is a guide to whether it is right. "
        "Whiskers are 95% intervals."
        + (
            f" A fine scale is cut into {ACCURACY_BINS} equal bins, each drawn at its middle."
            if binned
            else ""
        ),
        per_task(parts),
        levels,
        [_calibration_panel(name, rows) for name, rows in by_task(levels)],
    )


def _levels(study: Study, decisions: Decisions) -> pl.DataFrame:
    """The accuracy of each decision at each confidence, or in each bin, which holds its lower end."""
    given, start, width = decisions.rows["confidence"], pl.col("confidence"), 0.0
    if given.n_unique() > ACCURACY_BINS + 1:
        bounds = pl.Series([study.sizes["confidence_min"], study.sizes["confidence_max"]], dtype=pl.Float64)
        low, high = np.quantile(bounds.drop_nulls().append(given), [0, 1]).tolist()
        width = (high - low) / ACCURACY_BINS
        start = low + width * ((start - low) / width).round(9).floor().clip(0, ACCURACY_BINS - 1)
    levels = decisions.adding(confidence_from=start).means(
        "correct", "accuracy", "decision", "confidence_from"
    )
    return levels.insert_column(3, (pl.col("confidence_from") + width).alias("confidence_to"))


def _calibration_panel(title: str, levels: pl.DataFrame) -> Panel:
    axes, legend = drawing.canvas(2.8), []
    levels = levels.with_columns(middle=pl.mean_horizontal("confidence_from", "confidence_to"))
    span = np.ptp(levels["middle"].to_numpy())
    for index, decision in enumerate(name for name in DECISIONS if name in levels["decision"]):
        rows, style = levels.filter(decision=decision), drawing.series_style(index)
        x = rows["middle"].to_numpy() + (index - 0.5) * 0.02 * span  # so that whiskers do not overlap
        low, high = rows["accuracy_low"].to_numpy(), rows["accuracy_high"].to_numpy()
        axes.vlines(x, low, high, color=style["color"], linewidth=0.9)
        axes.plot(x, rows["accuracy"], **style)
        legend.append(drawing.key(DECISIONS[decision], **style))
    axes.set(xlabel="Confidence", ylabel="Accuracy", ylim=(-0.03, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator(11, integer=span >= 1, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    return drawing.finish(axes, title, legend)
