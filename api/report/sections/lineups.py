"""Whether the lineups are fair, whether position matters, and what a pick of the suspect is worth."""

import polars as pl
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ....store.tasks import LINEUP
from .. import dot_plots, drawing, needs
from ..parts import Exhibit, Lacking, Section, Table
from ..study import Study
from ..wording import count, estimate, number, p_value, percent

LINEUPS_SHOWN = 15
_ACCURACY = "Confidence against the accuracy of suspect picks"
_BOTH_KINDS = "This needs picks with a confidence, and lineups both with and without the target."
_INNOCENT = {
    "designated": "The innocent suspect is the one that each target-absent lineup names.",
    "estimated": "No innocent suspect is named, so each false pick counts as one over the lineup's size.",
    "both": "Where no innocent suspect is named, each false pick counts as one over the lineup's size.",
}


def section(study: Study) -> Section:
    exhibits = []
    if lineups := study.decisions.get(LINEUP.name):
        if lineups.rows["correct"].count():
            exhibits = [_fairness(study), _positions(study), _suspect_accuracy(study), _roc(study)]
        else:
            why = "No lineup is known to hold its target or to lack it. Load a column `target_position`."
            exhibits = [
                needs.lacking(study, "Lineups", needs.IDENTITY, otherwise=why, command=needs.LOAD_ANSWERS)
            ]
    return Section("lineups", "Are the lineups fair, and what is a pick worth?", exhibits)


def _fairness(study: Study) -> Exhibit | Lacking:
    fairness = study.analysis("lineup_fairness")
    sizes = fairness.sizes().drop_nulls("tredoux_e")
    if sizes.is_empty():
        return Lacking("Lineup fairness", "Nobody picked a voice in a lineup without the target.")
    each = pl.format("{}: {}", "member", "picks").sort_by("picks", descending=True, maintain_order=True)
    ranked = pl.col("picks").sort(descending=True).cast(pl.String)
    picks = fairness.picks().group_by("lineup").agg(of_each=each.str.join("; "), ranked=ranked.str.join(", "))
    sizes = sizes.join(picks, on="lineup").sort(pl.col("tredoux_e") / pl.col("fair_tredoux_e"), "lineup")
    shown, has_suspects = sizes.head(LINEUPS_SHOWN), bool(sizes["bias"].count())
    rows = [
        [
            row["lineup"] + (f" (target {row['target']})" if row["target"] else ""),
            row["ranked"],
            f"{row['members']}",
            number(row["tredoux_e"], 1),
            number(row["fair_tredoux_e"], 1),
            number(row["effective_size"], 1),
            *([estimate(row, "bias", rate=True), number(row["functional_size"], 1)] if has_suspects else []),
        ]
        for row in shown.iter_rows(named=True)
    ]
    header = ["Lineup", "Picks of each member", "Members", "Tredoux's E", "E if fair", "Effective size"]
    return Exhibit(
        "lineup-fairness",
        "Lineup fairness",
        "These are the picks of witnesses in target-absent lineups, who cannot have recognised anyone. A "
        "fair lineup spreads them evenly, so that its sizes come near its number of members. With few picks "
        "they fall short even so, as “E if fair” shows. The lineup that is furthest below that comes first."
        + (" Bias is the innocent suspect's share of picks." if has_suspects else ""),
        f"{shown.height} of {count(sizes.height, 'lineup')}, with {count(shown['picks'].sum(), 'pick')}.",
        sizes.drop("ranked"),
        table=Table(header + ["Bias", "Functional size"] * has_suspects, rows, labels=2),
    )


def _positions(study: Study) -> Exhibit | Lacking:
    positions = study.analysis("lineup_positions")
    rates = positions.rates().drop_nulls("position")
    if rates.is_empty():
        return Lacking("Picks by position", "No lineup has a known position for its target.")
    named = rates.with_columns(name=pl.format("Position {}", "position"))
    series = {
        "The target is there": dot_plots.rates(named, "name", "hit_rate"),
        "A foil is there": dot_plots.rates(named, "name", "foil_pick_rate"),
    }
    series = {name: rows for name, rows in series.items() if rows.height}
    trend = positions.trend().row(0, named=True)
    reading = "Each dot is how often the voice at that position was picked. Lines are 95% intervals."
    if trend["p"] is not None:
        reading += (
            f" The {count(trend['responses'], 'wrong pick')} fell {estimate(trend, 'shift')} positions later "
            f"than chance would put them ({p_value(trend['p'])}). Below 0 is earlier."
        )
    return Exhibit(
        "lineup-positions",
        "Picks by position",
        reading,
        f"{count(rates['responses'][0], 'response')}.",
        rates,
        [
            drawing.finish(
                dot_plots.named(named["name"].to_list(), series, "Picked"),
                LINEUP.title,
                dot_plots.legend(series),
            )
        ],
    )


def _suspect_accuracy(study: Study) -> Exhibit | Lacking:
    bands = study.analysis("suspect_accuracy").drop_nulls("accuracy")
    if bands.is_empty():
        return needs.lacking(study, _ACCURACY, needs.CONFIDENCE, otherwise=_BOTH_KINDS)
    names = [
        f"{low:g}" if low == high else f"{low:g} to {high:g}"
        for low, high in bands.select("confidence_from", "confidence_to").iter_rows()
    ]
    axes, style = drawing.canvas(2.8), drawing.series_style(0)
    ends = (bands[f"accuracy_{end}"].to_numpy() for end in ("low", "high"))
    axes.vlines(range(len(names)), *ends, color=style["color"], linewidth=0.9)
    axes.plot(bands["accuracy"], **style)
    axes.set_xticks(range(len(names)), names)
    axes.set(
        xlabel="Confidence", ylabel="Suspects who are guilty", xlim=(-0.5, len(names) - 0.5), ylim=(0, 1.03)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    return Exhibit(
        "suspect-accuracy",
        _ACCURACY,
        "Each dot is the chance that a suspect who is picked with that confidence is guilty, if half of all "
        f"lineups hold the target. Upright lines are 95% intervals. "
        f"{_INNOCENT[bands['innocent_suspect'][0]]}",
        f"With a confidence: {count(bands['guilty_picks'].sum(), 'pick')} of the target, and "
        f"{round(bands['innocent_picks'].sum(), 1):,g} of the innocent suspect.",
        bands,
        [drawing.finish(axes, LINEUP.title)],
    )


def _roc(study: Study) -> Exhibit | Lacking:
    """A curve for each condition, where each has lineups with and without the target."""
    roc = study.analysis("lineup_roc")
    scored = study.decisions[LINEUP.name].having("correct").rows
    truths = scored.group_by("condition").agg(pl.n_unique("is_target"))["is_target"]
    if 1 < len(truths) <= len(drawing.COLOURS) and (truths == 2).all():
        roc = study.analysis("lineup_roc", by="condition")
    points = roc.points().drop_nulls("hit_rate")
    if points.is_empty():
        return needs.lacking(study, "Lineup ROC", needs.CONFIDENCE, otherwise=_BOTH_KINDS)
    areas = roc.areas().drop_nulls("partial_auc").rows_by_key("group", named=True, unique=True)
    axes, legend = drawing.canvas(3.0 + 0.17 * points["group"].n_unique()), []
    curves = points.partition_by("group")
    labels = drawing.labels([rows["group"][0] or "All lineups" for rows in curves])
    for index, rows in enumerate(curves):
        name, style = rows["group"][0], drawing.series_style(index)
        axes.plot([0, *rows["false_id_rate"]], [0, *rows["hit_rate"]], markevery=slice(1, None), **style)
        area = f": partial AUC {estimate(areas[name], 'partial_auc', digits=3)}" if name in areas else ""
        legend.append(drawing.key(labels[index] + area, **style))
    axes.axline((0, 0), slope=1, color=drawing.GREY, linewidth=0.6, zorder=1)
    axes.set(xlabel="Innocent suspects picked", ylabel="Guilty suspects picked", xlim=0, ylim=(0, 1))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=None))
    reading = (
        "Each point adds the picks of the next lower confidence. A higher curve tells guilty from innocent "
        f"suspects better, and the grey line is guessing. {_INNOCENT[points['innocent_suspect'][0]]}"
    )
    if limit := next((area["up_to"] for area in areas.values()), None):
        axes.axvline(limit, color=drawing.GREY, linewidth=0.6, linestyle="--", zorder=1)
        reading += f" Area is measured up to the dashed line, at {percent(limit, 1)}."
    if points["confidence"].has_nulls():
        reading += " Picks without a confidence make a last point."
    tests = [
        [row["first"], row["second"], estimate(row, "estimate", digits=3), p_value(row["p"])]
        for row in roc.differences().drop_nulls("estimate").iter_rows(named=True)
    ]
    return Exhibit(
        "lineup-roc",
        "Lineup ROC",
        reading,
        f"{count(points.unique('group')['responses'].sum(), 'response')}.",
        pl.concat([points, roc.areas(), roc.differences().drop_nulls("estimate")], how="diagonal"),
        [drawing.finish(axes, LINEUP.title, legend, columns=1)],
        Table(["First", "Second", "Partial AUC, first less second", "Test"], tests, labels=2)
        if tests
        else None,
    )
