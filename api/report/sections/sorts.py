"""Which recordings listeners group together, in sorts that have no right answer to score."""

import polars as pl
from scipy.cluster.hierarchy import leaves_list, linkage

from ....store.tasks import SORT
from ..heat_maps import MOST_IN_A_MAP, heat_map, most_alike
from ..parts import Exhibit
from ..study import Study
from ..wording import count


def co_grouping(study: Study) -> Exhibit | None:
    sorts = study.decisions.get(SORT.name)
    if (
        not sorts
        or sorts.rows["correct"].count()
        or (pairs := study.view("co_grouping", order_by="-rate")).is_empty()
    ):
        return None
    a, b = (
        pl.format("{} ({})", f"stimulus_{side}", f"corpus_{side}")
        if len({*pairs["corpus_a"], *pairs["corpus_b"]}) > 1
        else pl.col(f"stimulus_{side}")
        for side in "ab"
    )
    halves = [pairs.select(speaker_a=x, speaker_b=y, value="rate") for x, y in ((a, b), (b, a))]
    cells, names = pl.concat(halves), most_alike(halves[0])
    everyone = cells["speaker_a"].n_unique()
    cells = cells.filter(pl.col("speaker_a").is_in(names), pl.col("speaker_b").is_in(names))
    rates = {(first, second): rate for first, second, rate in cells.iter_rows()}
    apart = [1 - rates.get((x, y), 0) for place, x in enumerate(names) for y in names[place + 1 :]]
    names = [names[place] for place in leaves_list(linkage(apart, "average"))]
    about = {"title": SORT.title, "measure": "share of sorts that grouped the two", "darker": "high"}
    return Exhibit(
        "co-grouping",
        "Recordings that are grouped together",
        "The darker a cell, the more often the two were put in one group. Like recordings are drawn side by "
        "side, and any pair that never met in a sort is grey, as is the diagonal."
        + (f" The {MOST_IN_A_MAP} in the most alike pairs are drawn." if everyone > MOST_IN_A_MAP else ""),
        f"{len(names)} of {count(everyone, 'recording')}. "
        f"The CSV has all, from {count(sorts.responses, 'response')}.",
        pairs,
        [heat_map(cells.with_columns(**{name: pl.lit(text) for name, text in about.items()}), names)],
    )
