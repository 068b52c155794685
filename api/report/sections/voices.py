"""Which voices a system finds alike: the zoo plot and the heat map."""

from contextlib import suppress

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from ....store.errors import UserError
from ... import questions
from ...machines.error_rates import MOST_PAIRS
from ...machines.neighbours import speaker_distances
from .. import drawing, needs
from ..heat_maps import MOST_IN_A_MAP, heat_map, most_alike
from ..parts import Exhibit, Lacking, Panel, Section
from ..study import Study
from ..wording import count

FEW_SPEAKERS = 40
MOST_NAMES = 20
SEXES = {"f": ": female speakers", "m": ": male speakers"}
ANIMALS = ("dove", "worm", "chameleon", "phantom")


def section(study: Study) -> Section:
    return Section("voices", "Which voices do machines confuse?", [_zoo(study), _heat_maps(study)])


def _zoo(study: Study) -> Exhibit | Lacking:
    found = (study.analysis("speaker_error_rates", system=system) for system in study.systems)
    parts = [
        rows for each in found if (rows := each.drop_nulls(["target_mean", "nontarget_mean"])).height > 1
    ]
    if not parts:
        why = "This needs two speakers who were each scored against themselves and against others."
        return needs.lacking(study, "Zoo plot", needs.SCORES, needs.SPEAKERS, otherwise=why)
    return Exhibit(
        "zoo",
        "Zoo plot",
        "Each point is a speaker, and those in an outer quarter on both axes are named as animals. Doves "
        "match themselves and nobody else, worms do the opposite, chameleons match everybody, and phantoms "
        "nobody.",
        " ".join(f"{rows['system'][0]}: {count(rows.height, 'speaker')}." for rows in parts),
        pl.concat(parts),
        [
            _zoo_panel(rows.with_columns(name=study.speaker_name()), study.scale(rows["system"][0]))
            for rows in parts
        ],
    )


def _zoo_panel(speakers: pl.DataFrame, scale: str) -> Panel:
    axes, legend = drawing.canvas(3.5), []
    few = speakers.height <= FEW_SPEAKERS
    shared = {"linestyle": "none", "ms": 4.5 if few else 2.5, "mew": 0}
    shared["rasterized"] = speakers.height > drawing.MOST_VECTOR_POINTS
    plain = speakers.filter(pl.col("animal").is_null())
    axes.plot(
        plain["target_mean"], plain["nontarget_mean"], marker="o", color=drawing.GREY, alpha=0.7, **shared
    )
    for index, animal in enumerate(ANIMALS):
        if (rows := speakers.filter(animal=animal)).height:
            axes.plot(rows["target_mean"], rows["nontarget_mean"], **shared, **drawing.series_style(index))
            legend.append(drawing.key(f"{animal.capitalize()}s", **drawing.series_style(index)))
    axes.set(xlabel="Mean score against themselves", ylabel="Mean score against others")
    if scale == "lr":
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set(major_formatter="{x:g}", minor_formatter="")
    else:
        axes.locator_params(nbins=5)
    axes.margins(0.1)
    _name_points(axes, speakers)
    return drawing.finish(axes, speakers["system"][0], legend, columns=2 if len(legend) == 4 else 3)


def _name_points(axes: Axes, speakers: pl.DataFrame) -> None:
    """Name the animals first and the outermost first, leaving out a name that would overlap another."""
    to_axes = axes.transData + axes.transAxes.inverted()
    axes.autoscale_view()
    spots = to_axes.transform(speakers.select("target_mean", "nontarget_mean").to_numpy())
    order = np.lexsort((-np.hypot(*(spots - np.median(spots, axis=0)).T), speakers["animal"].is_null()))
    taken: list[tuple[float, float, float]] = []
    names = drawing.labels(speakers["name"].to_list(), 12)
    for index in order.tolist():
        name, (x, y) = names[index], spots[index]
        reach = 0.013 * len(name)  # half its width, as a share of the axes'
        if all(abs(x - x2) > reach + reach2 or abs(y - y2) > 0.05 for x2, y2, reach2 in taken):
            axes.text(
                np.clip(x, reach, 1 - reach), y + 0.02, name, transform=axes.transAxes, ha="center", size=7
            )
            taken.append((x, y, reach))
        if len(taken) == (MOST_NAMES if speakers.height <= FEW_SPEAKERS else MOST_NAMES // 4):
            return


def _heat_maps(study: Study) -> Exhibit | Lacking:
    parts = [cells for system in study.systems if (cells := _cells(study, system)).height]
    if not parts:
        why = "No pair of two known speakers has a score."
        return needs.lacking(study, "Distances between speakers", needs.SCORES, needs.SPEAKERS, otherwise=why)
    is_full = any(cells["speaker_a"].n_unique() >= MOST_IN_A_MAP for cells in parts)
    return Exhibit(
        "heat-map",
        "Distances between speakers",
        "The darker a cell, the more alike the two speakers are. The diagonal compares each with their own "
        "other recordings, and any pair that was not compared is grey."
        + (f" The {MOST_IN_A_MAP} speakers in the most alike pairs are drawn." if is_full else ""),
        " ".join(
            f"{cells['system'][0]}: {count(cells['speaker_a'].n_unique(), 'speaker')}." for cells in parts
        ),
        pl.concat(parts).drop("darker").rename({"title": "panel"}),
        [
            heat_map(part, part["speaker_a"].unique().sort().to_list())
            for cells in parts
            for part in cells.sort("title").partition_by("title")
        ],
    )


def _cells(study: Study, system: str) -> pl.DataFrame:
    """Cosine distances fill the whole map. Any other scores fill the pairs that the study compares."""
    snapshot = study.snapshot
    pairs = study.analysis("speaker_pair_scores", system=system, first=MOST_PAIRS)
    apart = pairs.filter(
        (pl.col("speaker_a") != pl.col("speaker_b")) | (pl.col("corpus_a") != pl.col("corpus_b"))
    )
    if apart.is_empty():
        return apart
    chosen = most_alike(apart)
    about = questions.view(snapshot, "systems", system=system).row(0, named=True)
    corpora = {*apart["corpus_a"], *apart["corpus_b"]}
    if about["backend"] == "cosine" and len(corpora) == 1:
        with suppress(UserError):  # no vectors: a copy of the snapshot, or speakers with only clips
            distances = speaker_distances(snapshot, corpora.pop(), about["model"], speakers=chosen)
            return _by_sex(system, distances)
    half = study.analysis("speaker_pair_scores", system=system, speakers=chosen)
    a, b = study.speaker_name("_a"), study.speaker_name("_b")
    rest = {"measure": pl.lit("mean score"), "value": pl.col("score")}
    if study.scale(system) == "lr":  # one huge ratio would take up the whole colour scale
        rest = {"measure": pl.lit("mean base-10 log ratio"), "value": pl.col("score").log10()}
    cells = pl.concat(half.select("system", speaker_a=x, speaker_b=y, **rest) for x, y in ((a, b), (b, a)))
    return cells.unique(maintain_order=True).with_columns(
        darker=pl.lit("low" if study.scale(system) == "distance" else "high"), title="system"
    )


def _by_sex(system: str, cells: pl.DataFrame) -> pl.DataFrame:
    """A map for each sex, since the gap between them would take up most of the colour scale."""
    sexes = cells.filter(pl.col("speaker_a") == pl.col("speaker_b"))["sex_a"].to_list()
    split = set(sexes) == set(SEXES) and min(map(sexes.count, SEXES)) > 1
    return (cells.filter(pl.col("sex_a") == pl.col("sex_b")) if split else cells).select(
        pl.lit(system).alias("system"),
        "speaker_a",
        "speaker_b",
        measure=pl.lit("1 − cosine"),
        value="distance",
        darker=pl.lit("low"),
        title=pl.lit(system) + (pl.col("sex_a").replace(SEXES) if split else ""),
    )
