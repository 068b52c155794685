"""Tippett plots: how strong each system's likelihood ratios are, and how often they mislead."""

import polars as pl
from matplotlib.ticker import PercentFormatter

from .. import drawing, needs
from ..parts import Exhibit, Lacking, Panel
from ..study import MOST_SYSTEMS, PAIR_TRUTHS, Study
from ..wording import count, number

TITLE = "Tippett plots"

_SHARES = {f"{truth}_share": name for truth, name in (PAIR_TRUTHS | {"spoof": "spoofs"}).items()}


def tippett_plots(study: Study) -> Exhibit | Lacking:
    systems = study.view("system_performance", order_by="cllr").drop_nulls("cllr")
    if systems.is_empty():
        otherwise = "No system gives likelihood ratios for both same-speaker and different-speaker pairs."
        command = "calibrate --study {study} --from SYSTEM"
        return needs.lacking(study, TITLE, needs.SCORES, otherwise=otherwise, command=command)
    shown = systems.head(MOST_SYSTEMS).to_dicts()
    curves = [study.analysis("tippett_points", system=row["system"]) for row in shown]
    counts = [
        f"{row['system']}: {row['targets']:,} same-speaker and {row['nontargets']:,} different-speaker pairs"
        + (f", and {count(row['spoofs'], 'spoof')}." if row["spoofs"] else ".")
        for row in shown
    ]
    if systems.height > MOST_SYSTEMS:
        counts.append(f"These are the {MOST_SYSTEMS} of {systems.height} systems with the lowest Cllr.")
    return Exhibit(
        "tippett",
        TITLE,
        "Each curve is the share of its pairs whose likelihood ratio is at least this high. The further "
        "apart the curves, the stronger the evidence. A ratio misleads where a same-speaker pair lies left "
        "of 0, or a different-speaker pair right of it. Cllr is 0 for a perfect system, and 1 for one that "
        "says nothing.",
        " ".join(counts),
        pl.concat(curves).select("system", "log10_lr", *_SHARES),
        [_panel(row["system"], row["cllr"], points) for row, points in zip(shown, curves, strict=True)],
    )


def _panel(system: str, cllr: float, points: pl.DataFrame) -> Panel:
    axes, legend = drawing.canvas(), []
    for index, (column, name) in enumerate(_SHARES.items()):
        if points[column].count():
            style = {"color": drawing.series_style(index)["color"], "linestyle": ("-", "--", ":")[index]}
            axes.plot(points["log10_lr"], points[column], drawstyle="steps-pre", **style)
            legend.append(drawing.key(name.capitalize(), **style))
    axes.axvline(0, color=drawing.GREY, linewidth=0.6, zorder=1)
    axes.set(ylim=(-0.03, 1.03), xlabel="Likelihood ratio (log₁₀)", ylabel="Pairs at or above it")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    return drawing.finish(axes, f"{system}: Cllr {number(cllr, 3)}", legend, columns=2)
