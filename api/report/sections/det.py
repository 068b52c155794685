"""Detection error trade-off curves: the listeners' beside the systems', and the systems' on every pair."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from ....store.tasks import SAME_DIFFERENT
from .. import drawing
from ..parts import Exhibit, Panel
from ..study import Study
from ..wording import count, percent

TASK = SAME_DIFFERENT.name
LISTENERS, DECISIONS = "listeners' scale", "listeners' decisions"
TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
HIGHEST = 0.96

_MISS = (1 - pl.col("hit_rate")).alias("miss_rate")


def det_curves(study: Study) -> Exhibit | None:
    """The listeners are drawn only beside scores of the very trials that they heard."""
    performance = (
        study.view("system_performance", order_by="eer")
        .drop_nulls("eer")
        .filter(pl.col("system").is_in(study.systems))
    )
    decided = study.view("task_performance", task=TASK).drop_nulls(["sensitivity", "specificity"])
    curves, panels, counts = [], [], []
    if decided.height:
        heard, eers = _heard(study, decided)
        if heard.height > 1:
            curves.append(heard.with_columns(pairs=pl.lit("heard")))
            panels.append(_panel("The same/different trials", heard, eers, study.systems))
            decisions = decided["target_responses"][0] + decided["nontarget_responses"][0]
            counts.append(f"Listeners: {count(decisions, 'decision')}.")
    if performance.height:
        points = pl.concat(
            _curve(study.analysis("det_points", system=system), pl.col("system"), "system")
            for system in performance["system"]
        )
        curves.append(points.with_columns(pairs=pl.lit("all")))
        eers = dict(performance.select("system", "eer").iter_rows())
        panels.append(_panel("All the study's pairs", points, eers, study.systems))
        counts += [
            f"{system}, in all: {targets:,} same-speaker and {nontargets:,} different-speaker pairs."
            for system, targets, nontargets in performance.select(
                "system", "targets", "nontargets"
            ).iter_rows()
        ]
    if not panels:
        return None
    drawn = pl.concat(curves)
    return Exhibit(
        "det",
        "DET curves",
        "A curve nearer the lower left makes fewer errors, and meets the diagonal at its equal error rate "
        "(EER). Rates of 0 and 100% lie off these axes."
        + (" The ring marks the listeners' decisions." if DECISIONS in drawn["kind"] else "")
        + (" Their curve has a point for each step of their scale." if LISTENERS in drawn["kind"] else ""),
        " ".join(counts),
        drawn,
        panels,
    )


def _curve(points: pl.DataFrame, name: pl.Expr, kind: str) -> pl.DataFrame:
    return points.select(
        pl.lit(kind).alias("kind"), name.alias("name"), "threshold", "false_alarm_rate", "miss_rate"
    ).drop_nulls("miss_rate")


def _heard(study: Study, decided: pl.DataFrame) -> tuple[pl.DataFrame, dict[str | None, float | None]]:
    """The curves of the same/different task, and the EERs by system, with the listeners' under None."""
    scale, nobody = study.view("human_roc", task=TASK).with_columns(_MISS), pl.lit(None, pl.String)
    scale = scale.filter(measure="rating" if "rating" in scale["measure"] else "similarity")
    point = decided.select(
        threshold=pl.lit(None, pl.Float64),
        false_alarm_rate=1 - pl.col("specificity"),
        miss_rate=1 - pl.col("sensitivity"),
    )
    curves = [_curve(scale, nobody, LISTENERS), _curve(point, nobody, DECISIONS)]
    for system in study.systems:
        roc = study.analysis("system_roc", system=system, task=TASK)
        curves.append(_curve(roc.with_columns(_MISS), pl.col("system"), "system"))
    rates = study.analysis("discrimination", task=TASK)
    eers = rates.select(
        "system", pl.when(pl.col("system").is_null()).then("human_eer").otherwise("system_eer")
    )
    return pl.concat(curves), dict(eers.iter_rows())


def _deviate(rates: ArrayLike) -> NDArray[np.float64]:
    return ndtri(np.clip(rates, 1e-9, 1 - 1e-9))


def _panel(
    title: str, curves: pl.DataFrame, eers: dict[str | None, float | None], systems: list[str]
) -> Panel:
    groups = curves.partition_by("kind", "name", as_dict=True)
    axes, legend = drawing.canvas(3.45 + 0.17 * sum(1 + len(name or "") // 42 for _, name in groups)), []
    for (kind, name), rows in groups.items():
        if kind == DECISIONS:
            text, style = "Listeners' decisions", {"marker": "o", "ms": 9, "mfc": "none", "linestyle": "none"}
        elif kind == LISTENERS:
            text, style = (
                "Listeners",
                {"marker": "o" if rows.height <= 25 else "", "ms": 3.5, "linestyle": "--"},
            )
        else:
            text = drawing.wrapped(name)
            style = {"linestyle": "-", "color": drawing.series_style(systems.index(name))["color"]}
        style = {"color": drawing.INK, **style}
        if kind != DECISIONS and eers.get(name) is not None:
            text += f", EER {percent(eers[name], 1)}"
        if kind == LISTENERS:  # a line to a corner at infinity would be invented
            rows = rows.filter(
                pl.all_horizontal(pl.col("false_alarm_rate", "miss_rate").is_between(0, 1, "none"))
            )
        axes.plot(_deviate(rows["false_alarm_rate"]), _deviate(rows["miss_rate"]), **style)
        legend.append(drawing.key(text, **style))
    fine = min((eer for eer in eers.values() if eer is not None), default=1) < 0.1
    limits = _deviate([0.0005 if fine else 0.005, HIGHEST]).tolist()
    axes.plot(limits, limits, color=drawing.GREY, linewidth=0.6, zorder=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviate(TICKS), [f"{100 * tick:g}" for tick in TICKS])
    axes.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)")
    axes.grid()
    return drawing.finish(axes, title, legend, columns=1)
