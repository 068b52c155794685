"""Whether machines agree with listeners, trial by trial, and which of them make fewer errors."""

import polars as pl
from matplotlib.ticker import PercentFormatter

from ....analysis.detection import P_TARGET
from ....store.tasks import LINEUP, ODD_ONE_OUT
from .. import drawing, needs
from ..comparisons import Comparison, comparisons
from ..parts import Answer, Exhibit, Lacking, Panel, Section, Table
from ..study import LINEUP_TRUTHS, PAIR_TRUTHS, TRIPLET_TRUTHS, Study
from ..wording import count, estimate, number, percent
from .det import det_curves
from .leaderboard import leaderboard
from .tippett import tippett_plots

MOST_POINTS = 5_000

_MEASURES = {"rating": "Mean rating", "same_rate": "Rate of “same”", "accuracy": "Accuracy"}
_TRUTHS = PAIR_TRUTHS | {"spoof": "spoofs"}
_LINEUP_SCORES = {"same": "Target's score less the best foil's", "different": "Best foil's score"}


def prepare(study: Study) -> None:
    """Compute the section's slow answers, which the snapshot keeps. This draws nothing, so any thread may."""
    if len(study.all_systems) > 1:
        study.view("system_leaderboard")
    comparisons(study)


def section(study: Study) -> Section:
    compared, picks = comparisons(study), _picks(study)
    exhibits = [
        _scatter_plots(study, compared),
        picks,
        leaderboard(study),
        det_curves(study),
        tippett_plots(study),
    ]
    if compared or picks:
        return Section("agreement", "Do machines agree?", exhibits, _answer(compared))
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


def _picks(study: Study) -> Exhibit | None:
    if (
        ODD_ONE_OUT.name not in study.decisions
        or (found := study.view("odd_one_out_agreement", order_by="-agreement")).is_empty()
    ):
        return None
    rows = [
        [row["system"], f"{row['responses']:,}", estimate(row, "agreement", rate=True)]
        for row in found.to_dicts()
    ]
    return Exhibit(
        "odd-one-out",
        "How often a system picks the listener's odd one",
        "A system picks the voice outside its most alike pair. Guessing would agree one time in three. "
        "Brackets hold 95% intervals.",
        "",
        found,
        table=Table(["System", "Responses", "Agreement"], rows),
    )


def _r(comparison: Comparison, subset: str) -> str | None:
    row = comparison.correlations.get(subset)
    return estimate(row, "r") if row and row["r"] is not None else None


def _answer(compared: list[Comparison]) -> Answer | None:
    first = next((each for each in compared if each.task.judges_pairs and _r(each, "all")), None)
    if first is None:
        return None
    trials = {subset: row["trials"] for subset, row in first.correlations.items()}
    sentences = [f"Over {count(trials['all'], 'pair')} of recordings it is {_r(first, 'all')}."]
    within = [
        f"{r} among the {trials[truth]:,} with {speakers}"
        for truth, speakers in (("same", "one speaker"), ("different", "two"))
        if (r := _r(first, truth)) and trials[truth] < trials["all"]
    ]
    if within:
        sentences.append(f"It is {', and '.join(within)}.")
    if first.ceilings["all"] is not None:
        sentences.append(f"The noise ceiling is {number(first.ceilings['all'])}.")
    measure, task = _MEASURES[first.measure].lower(), first.task.title.lower()
    meaning = f"between {first.system} and the {measure} in the {task} task"
    return Answer(f"r = {number(first.correlations['all']['r'])}", meaning, sentences)


def _scatter_plots(study: Study, compared: list[Comparison]) -> Exhibit | Lacking:
    title = "Listeners against machines"
    if not compared:
        why = "No system has scored a pair, or a choice with a right answer, that listeners answered."
        return needs.lacking(
            study, title, needs.RESPONSES, needs.SCORES, otherwise=why, command=needs.SCORES.command
        )
    systems = list(dict.fromkeys(each.system for each in compared))
    points = study.view(
        "human_machine_points", system=systems, measure=sorted({each.measure for each in compared})
    )
    counts, samples, panels, sampled = [], [], [], False
    for each in compared:
        own = points.filter(task=each.task.name, system=each.system, measure=each.measure)
        drawn = own.sample(min(own.height, MOST_POINTS), seed=0).sort("point_id")
        among = f"{drawn.height:,} of " if drawn.height < own.height else ""
        counts.append(f"{each.task.title}, {each.system}: {among}{count(own.height, 'point')}.")
        samples.append(_with_legend(each, drawn))
        sampled |= bool(among)
        if each.task is LINEUP:
            panels += [
                _scatter_plot(each, drawn.filter(truth=truth), LINEUP_TRUTHS, _LINEUP_SCORES[truth])
                for truth in LINEUP_TRUTHS
                if truth in drawn["truth"]
            ]
        elif each.task.judges_pairs:
            panels.append(_scatter_plot(each, drawn, _TRUTHS, "Score (higher is more alike)"))
        else:
            panels.append(
                _scatter_plot(each, drawn, TRIPLET_TRUTHS, "Same-speaker pair's score less the next best")
            )
    kinds = dict.fromkeys(
        "a pair of recordings in either order" if each.task.judges_pairs else "a trial" for each in compared
    )
    reading = f"Each point is {', or else '.join(kinds)}."
    if any(len(each.correlations) > 2 for each in compared):
        reading += " Read r within each truth too, since two separate clouds give a high r by themselves."
    reading += " The ceiling is the highest r that the listeners' agreement with each other allows."
    if any(each.task is LINEUP for each in compared):
        reading += " Lineups with and without the target have different scores, and so no r in common."
    if sampled:
        counts.append("Each r uses them all, and the panel and the CSV hold a random sample.")
    reading += study.likeness_note(systems)
    return Exhibit("human-machine", title, reading, " ".join(counts), pl.concat(samples), panels)


def _with_legend(comparison: Comparison, points: pl.DataFrame) -> pl.DataFrame:
    """The points, each with the numbers that the legend gives for all trials and for those of its truth."""
    numbers = pl.DataFrame(
        [
            (subset, row["r"], row["r_low"], row["r_high"], comparison.ceilings[subset])
            for subset, row in comparison.correlations.items()
        ],
        {"subset": pl.String} | dict.fromkeys(("r", "r_low", "r_high", "ceiling"), pl.Float64),
        orient="row",
    )
    for name, subset in (("all", pl.lit("all")), ("truth", pl.col("truth"))):
        named = numbers.select("subset", pl.exclude("subset").name.prefix(f"{name}_"))
        points = points.with_columns(subset=subset).join(named, "subset", "left", maintain_order="left")
    return points.drop("subset")


def _scatter_plot(comparison: Comparison, points: pl.DataFrame, truths: dict[str, str], score: str) -> Panel:
    axes, many = drawing.canvas(3.4), points.height > 300
    dots = {"linestyle": "none", "mew": 0, "ms": 2.8 if many else 4, "alpha": 0.45 if many else 0.75}
    dots["rasterized"] = points.height > drawing.MOST_VECTOR_POINTS

    def described(name: str, subset: str) -> str:
        ceiling = comparison.ceilings.get(subset)
        r = f": r = {found}" if (found := _r(comparison, subset)) else ""
        return name.capitalize() + r + (f", ceiling {number(ceiling)}" if r and ceiling else "")

    legend = []
    if comparison.task.judges_pairs:
        unknown = points.filter(pl.col("truth").is_null())
        axes.plot(unknown["likeness"], unknown["human"], marker="o", color=drawing.GREY, **dots)
        legend.append(drawing.key(described("All trials", "all")))
    for index, (truth, name) in enumerate(truths.items()):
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
    return drawing.finish(axes, f"{comparison.task.title}: {comparison.system}", legend, columns=1)
