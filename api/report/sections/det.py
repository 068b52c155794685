"""Detection error trade-off curves: the listeners' beside the systems', and the systems' on every pair."""

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from ....analysis.detection import equal_error_rate, roc, thin
from ....store.quoting import literal
from ....store.tasks import SAME_DIFFERENT
from .. import drawing, needs
from ..decisions import Decisions
from ..parts import Exhibit, Lacking, Panel
from ..study import Study
from ..wording import count, percent

LISTENERS, DECISIONS, SYSTEM = "listeners' scale", "listeners' decisions", "system"
TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
HIGHEST = 0.96
MOST_POINTS = 500

_COLUMNS = dict.fromkeys(("kind", "name"), pl.String) | dict.fromkeys(
    ("eer", "threshold", "false_alarm_rate", "miss_rate"), pl.Float64
)


def det_curves(study: Study) -> Exhibit | Lacking:
    """The listeners are drawn only beside scores of the very trials that they heard."""
    title, curves, panels, counts = "DET curves", [], [], []
    if answers := study.decisions.get(SAME_DIFFERENT.name):
        heard = _heard(study, answers.having("correct" if study.asks_likeness else "is_target"))
        if any(rows.height > 1 for rows in heard.values()):
            points = pl.concat(heard.values())
            curves.append(points.with_columns(pairs=pl.lit("heard")))
            panels.append(_panel("The same/different trials", points, study.systems))
            counts += heard
    performance = study.view("system_performance", order_by="eer").drop_nulls("eer")
    if systems := performance.filter(pl.col("system").is_in(study.systems)).to_dicts():
        points = pl.concat(
            _curve(SYSTEM, row["system"], row["eer"], study.analysis("det_points", system=row["system"]))
            for row in systems
        )
        curves.append(points.with_columns(pairs=pl.lit("all")))
        panels.append(_panel("All the study's pairs", points, study.systems))
        counts += [
            f"{row['system']}, in all: {row['targets']:,} same-speaker and "
            f"{row['nontargets']:,} different-speaker pairs."
            for row in systems
        ]
    if not panels:
        why = "A curve needs scores, ratings or confidence, on both same-speaker and different-speaker pairs."
        return needs.lacking(study, title, needs.IDENTITY, needs.SCORES, needs.SPEAKERS, otherwise=why)
    drawn = pl.concat(curves)
    return Exhibit(
        "det",
        title,
        "A curve nearer the lower left makes fewer errors, and meets the diagonal at its equal error rate "
        "(EER). Rates of 0 and 100% lie off these axes."
        + (" The ring marks the listeners' decisions." if DECISIONS in drawn["kind"] else "")
        + (" Their curve passes through the steps of their scale." if LISTENERS in drawn["kind"] else ""),
        " ".join(counts),
        drawn,
        panels,
    )


def _curve(kind: str, name: str | None, eer: float | None, points: pl.DataFrame) -> pl.DataFrame:
    named = points.with_columns(kind=pl.lit(kind), name=pl.lit(name), eer=pl.lit(eer))
    return named.select(pl.col(name).cast(dtype) for name, dtype in _COLUMNS.items()).drop_nulls("miss_rate")


def _swept(
    kind: str, name: str | None, values: pl.Series, is_target: pl.Series, sign: int = 1
) -> pl.DataFrame:
    """The errors at each threshold of the values, of which `sign` times the highest is the most alike."""
    whole = roc(sign * values.to_numpy(), is_target.to_numpy())
    curve = thin(whole, MOST_POINTS + 1)
    points = pl.DataFrame(
        {
            "threshold": sign * curve.thresholds,
            "false_alarm_rate": curve.false_alarm_rates,
            "miss_rate": curve.miss_rates,
        }
    )
    # The last point, at infinity, accepts nothing.
    return _curve(kind, name, equal_error_rate(whole) if points.height else None, points.head(-1))


def _heard(study: Study, answers: Decisions) -> dict[str, pl.DataFrame]:
    """The curves of the same/different task, each under a sentence that counts what it rests on."""
    measure = "rating" if answers.rows["rating"].count() else "similarity"
    scaled, decided = answers.having(measure), answers.having("correct")
    wrong = ~pl.col("correct")
    point = decided.rows.select(
        threshold=None,
        false_alarm_rate=wrong.filter(~pl.col("is_target")).mean(),
        miss_rate=wrong.filter("is_target").mean(),
    ).drop_nulls("false_alarm_rate")
    curves = {
        f"Listeners' curve: {scaled.counted}.": _swept(
            LISTENERS, None, scaled.rows[measure], scaled.rows["is_target"]
        ),
        f"Their decisions: {decided.counted}.": _curve(DECISIONS, None, None, point),
    }
    trials = answers.rows.select(pl.col("comparison_id").unique())
    for system in study.systems:
        scores = study.snapshot.frame(
            "SELECT comparison_id, score, is_target FROM derived.pair_score "
            f"WHERE study = {literal(study.name)} AND system = {literal(system)} AND score IS NOT NULL"
        ).join(trials, on="comparison_id")
        sign = -1 if study.scale(system) == "distance" else 1
        curve = _swept(SYSTEM, system, scores["score"], scores["is_target"], sign)
        curves[f"{system}, of those heard: {count(scores.height, 'trial')}."] = curve
    return {counted: curve for counted, curve in curves.items() if curve.height}


def _deviate(rates: ArrayLike) -> NDArray[np.float64]:
    return ndtri(np.clip(rates, 1e-9, 1 - 1e-9))


def _panel(title: str, curves: pl.DataFrame, systems: list[str]) -> Panel:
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
        if kind != DECISIONS:
            text += f", EER {percent(rows['eer'][0], 1)}"
        if kind == LISTENERS:  # a line to a corner at infinity would be invented
            rows = rows.filter(
                pl.all_horizontal(pl.col("false_alarm_rate", "miss_rate").is_between(0, 1, "none"))
            )
        axes.plot(_deviate(rows["false_alarm_rate"]), _deviate(rows["miss_rate"]), **style)
        legend.append(drawing.key(text, **style))
    fine = (curves["eer"] < 0.1).any()
    limits = _deviate([0.0005 if fine else 0.005, HIGHEST]).tolist()
    axes.plot(limits, limits, color=drawing.GREY, linewidth=0.6, zorder=1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(_deviate(TICKS), [f"{100 * tick:g}" for tick in TICKS])
    axes.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)")
    axes.grid()
    return drawing.finish(axes, title, legend, columns=1)
