"""Whether machines agree with listeners, trial by trial, and which of them make fewer errors."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from matplotlib.ticker import PercentFormatter

from ....analysis.detection import P_TARGET
from ....store.tasks import LINEUP
from .. import drawing
from ..parts import Answer, Exhibit, Panel, Section
from ..study import LINEUP_TRUTHS, PAIR_TRUTHS, Study, by_task
from ..wording import count, estimate, number, percent
from .det import det_curves

MOST_POINTS = 5_000

_MEASURES = {"rating": "Mean rating", "same_rate": "Rate of “same”", "accuracy": "Accuracy"}
_TRUTHS = PAIR_TRUTHS | {"spoof": "spoofs"}
_LINEUP_SCORES = {"same": "Target's score less the best foil's", "different": "Best foil's score"}


@dataclass(frozen=True)
class _Comparison:
    """One task against one system. `correlations` and `ceilings` are by subset: `all`, or a truth."""

    title: str
    system: str
    measure: str
    points: pl.DataFrame
    correlations: dict[str, dict[str, Any]]
    ceilings: dict[str, float | None]

    @property
    def is_lineup(self) -> bool:
        return self.points["task"][0] == LINEUP.name

    def drawn(self) -> pl.DataFrame:
        return self.points.sample(min(self.points.height, MOST_POINTS), seed=0).sort("point_id")


def section(study: Study) -> Section:
    comparisons = _comparisons(study) if study.systems else []
    exhibits = [_scatter_plots(study, comparisons), det_curves(study)]
    if comparisons:
        return Section("agreement", "Do machines agree?", exhibits, _answer(comparisons))
    if study.systems:
        return Section("errors", "How well do machines tell voices apart?", exhibits, _best_system(study))
    return Section("errors", "How do listeners trade one error for the other?", exhibits)


def _best_system(study: Study) -> Answer | None:
    best = study.view("system_performance", system=study.systems[0]).row(0, named=True)
    if best["eer"] is None:
        return None
    rate = study.analysis("error_rate_intervals", system=best["system"]).row(0, named=True)
    ends = (percent(rate[f"eer_{end}"], 2) for end in ("low", "high"))
    sentences = [] if rate["eer_low"] is None else [f"Its 95% interval is {' to '.join(ends)}."]
    sentences += [
        f"Its minimum detection cost is {number(best['min_dcf'], 3)}, at a target prior of {P_TARGET}."
    ]
    if best["spoof_eer"] is not None:
        sentences.append(
            f"Against {count(best['spoofs'], 'spoof')}, its rate is {percent(best['spoof_eer'], 2)}."
        )
    if len(study.all_systems) > 1:
        sentences.append(f"No other of the {len(study.all_systems)} systems has a lower rate.")
    return Answer(percent(best["eer"], 2), f"equal error rate of {best['system']}", sentences)


def _comparisons(study: Study) -> list[_Comparison]:
    found = []
    known = study.view("human_machine_correlation", system=study.systems)
    for title, rows in by_task(known):
        task = rows["task"][0]
        # A lineup's score is the target's lead or the best foil's score, and only accuracy suits both.
        usable = ["accuracy"] if task == LINEUP.name else ["rating", "same_rate"]
        if not (measure := next((name for name in usable if name in rows["measure"]), None)):
            continue
        asked = {"task": task, "measure": measure}
        correlations = study.view("human_machine_correlation_intervals", **asked)
        whole = study.analysis("noise_ceiling", measure=measure, task=task)
        parts = study.analysis("noise_ceiling", measure=measure, task=task, group_by=["truth"])
        ceilings = {"all": whole["ceiling"][0], **dict(parts.select("truth", "ceiling").iter_rows())}
        for system in study.systems:
            if (points := study.view("human_machine_points", system=system, **asked)).height:
                subsets = correlations.filter(system=system).rows_by_key("subset", named=True, unique=True)
                found.append(_Comparison(title, system, measure, points, subsets, ceilings))
    return found


def _r(comparison: _Comparison, subset: str) -> str | None:
    row = comparison.correlations.get(subset)
    return estimate(row, "pearson_r", stem="pearson") if row and row["pearson_r"] is not None else None


def _answer(comparisons: list[_Comparison]) -> Answer | None:
    first = next((each for each in comparisons if not each.is_lineup and _r(each, "all")), None)
    if first is None:
        return None
    row = first.correlations["all"]
    sentences = [f"Over {count(row['trials'], 'trial')} it is {_r(first, 'all')}."]
    within = [f"{r} among {truth}-speaker pairs" for truth in PAIR_TRUTHS if (r := _r(first, truth))]
    if within:
        sentences.append(f"It is {', and '.join(within)}.")
    if first.ceilings["all"] is not None:
        sentences.append(f"The noise ceiling is {number(first.ceilings['all'])}.")
    meaning = (
        f"between {first.system} and the {_MEASURES[first.measure].lower()} in the {first.title.lower()} task"
    )
    return Answer(f"r = {number(row['pearson_r'])}", meaning, sentences)


def _scatter_plots(study: Study, comparisons: list[_Comparison]) -> Exhibit | None:
    if not comparisons:
        return None
    reading = (
        "Each point is a trial or, in a sort, a pair. Read r within each truth too, since two separate "
        "clouds give a high r by themselves. The ceiling is the highest r that the listeners' agreement "
        "with each other allows."
    )
    if any(each.is_lineup for each in comparisons):
        reading += " Lineups with and without the target have different scores, and so no r in common."
    counts = [f"{each.title}, {each.system}: {count(each.points.height, 'point')}." for each in comparisons]
    if any(each.points.height > MOST_POINTS for each in comparisons):
        counts.append(f"Each r uses them all, but a panel and the CSV hold a random {MOST_POINTS:,}.")
    return Exhibit(
        "human-machine",
        "Listeners against machines",
        reading + study.likeness_note(list(dict.fromkeys(each.system for each in comparisons))),
        " ".join(counts),
        pl.concat(each.drawn() for each in comparisons),
        [_scatter_plot(each, _TRUTHS) for each in comparisons if not each.is_lineup]
        + [
            _scatter_plot(each, {truth: name}, _LINEUP_SCORES[truth])
            for each in comparisons
            for truth, name in LINEUP_TRUTHS.items()
            if each.is_lineup and truth in each.points["truth"]
        ],
    )


def _scatter_plot(
    comparison: _Comparison, truths: dict[str, str], score: str = "Score (higher is more alike)"
) -> Panel:
    axes, points = drawing.canvas(3.4), comparison.drawn()
    many = points.height > 300
    dots = {"linestyle": "none", "mew": 0, "ms": 2.8 if many else 4, "alpha": 0.45 if many else 0.75}
    dots["rasterized"] = points.height > drawing.MOST_VECTOR_POINTS

    def described(name: str, subset: str) -> str:
        ceiling = comparison.ceilings.get(subset)
        r = f": r = {found}" if (found := _r(comparison, subset)) else ""
        return name.capitalize() + r + (f", ceiling {number(ceiling)}" if r and ceiling else "")

    legend = []
    if not comparison.is_lineup:
        unknown = points.filter(pl.col("truth").is_null())
        axes.plot(unknown["likeness"], unknown["human"], marker="o", color=drawing.GREY, **dots)
        legend.append(drawing.key(described("All trials", "all")))
    for truth, name in truths.items():
        index = list(_TRUTHS).index(truth)
        if (rows := points.filter(truth=truth)).height:
            axes.plot(
                rows["likeness"], rows["human"], zorder=3 - index / 10, **dots, **drawing.series_style(index)
            )
            legend.append(drawing.key(described(name, truth), **drawing.series_style(index)))
    axes.set(xlabel=score, ylabel=_MEASURES[comparison.measure])
    if comparison.measure != "rating":
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=6)
    return drawing.finish(axes, f"{comparison.title}: {comparison.system}", legend, columns=1)
