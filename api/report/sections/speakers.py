"""Each speaker's rates, partially pooled so that a few unlucky trials do not make anyone the hardest."""

import polars as pl

from ....analysis.pooling import rank_speakers
from ....analysis.undefined import Undefined
from ....store.quoting import literal
from .. import dot_plots, needs
from ..parts import Exhibit, Lacking
from ..study import Study, by_task
from ..wording import count, estimate

RATES = ("sensitivity", "specificity")
_UNPOOLED = pl.DataFrame(
    schema={"task": pl.String, "speaker_id": pl.Int64}
    | dict.fromkeys(("pooled", "pooled_low", "pooled_high"), pl.Float64)
    | {"below_average": pl.Boolean}
)


def ranked(study: Study) -> pl.DataFrame:
    """The speakers' counts and raw rates beside their pooled ones, from the lowest pooled sensitivity."""
    return study.snapshot.cached(("ranked speakers", study.name), lambda: _ranked(study))


def _ranked(study: Study) -> pl.DataFrame:
    speakers = study.view("speaker_sensitivity").drop_nulls("accuracy").drop("^adjusted_.*$")
    speakers = speakers.join(study.speakers, on=["corpus", "speaker"])
    for rate, is_target in zip(RATES, (True, False), strict=True):
        pooled = pl.concat([_UNPOOLED, *(_pooled(study, task, is_target) for task in set(speakers["task"]))])
        named = pooled.select("task", "speaker_id", pl.nth(range(2, pooled.width)).name.prefix(f"{rate}_"))
        speakers = speakers.join(named, on=["task", "speaker_id"], how="left")
    order = [*(pl.coalesce(f"{rate}_pooled", rate) for rate in RATES), "name"]
    return speakers.drop("speaker_id").with_columns(name=study.speaker_name()).sort(order, nulls_last=True)


def _pooled(study: Study, task: str, is_target: bool) -> pl.DataFrame:
    """What the analysis `speaker_ranking` gives, from the decisions that are read already."""
    rows = study.decisions[task].having("correct").rows.lazy().filter(is_target=is_target)
    rows = rows.join(_owners(study).lazy(), on="comparison_id")
    try:
        found = rank_speakers(
            rows.select("listener", "item", speaker="speaker_id", value="correct").collect()
        )
    except Undefined:
        return _UNPOOLED
    return found.with_columns(task=pl.lit(task), speaker_id="speaker").select(_UNPOOLED.columns)


def _owners(study: Study) -> pl.DataFrame:
    return study.snapshot.cached_frame(
        "SELECT comparison_id, CAST(speaker_id AS BIGINT) AS speaker_id FROM derived.owner "
        f"WHERE study = {literal(study.name)}"
    )


def hardest(study: Study, task: str) -> list[str]:
    """Sentences that name whoever has the lowest of each rate, of those clearly below the average."""
    own = ranked(study).filter(task=task)
    if not any(own[f"{rate}_pooled"].count() for rate in RATES):
        return []
    sentences = []
    for rate, how in zip(RATES, ("hardest to recognise", "most often mistaken for others"), strict=True):
        if (below := own.filter(f"{rate}_below_average")).height:
            row = below.sort(f"{rate}_pooled", "name").row(0, named=True)
            pooled = estimate(row, f"{rate}_pooled", rate=True)
            sentences.append(f"The {how} is {row['name']}, with a pooled {rate} of {pooled}.")
    return sentences or ["No speaker is clearly harder than the average."]


def lacking(study: Study, title: str) -> Lacking:
    """Why there are no rates by speaker."""
    why = "No decision that is right or wrong is on a trial with a known speaker."
    return needs.lacking(study, title, *needs.ACCURACY, needs.SPEAKERS, otherwise=why)


def exhibit(study: Study) -> Exhibit | Lacking:
    title, speakers = "Sensitivity and specificity by speaker", ranked(study)
    if speakers.is_empty():
        return lacking(study, title)
    parts, panels = by_task(speakers), []
    for name, rows in parts:
        series = {rate.capitalize(): _series(rows, rate) for rate in RATES}
        known = [name for name, part in series.items() if part.height]
        what = known[0] if len(known) == 1 else "Correct decisions"
        panels += dot_plots.panels(name, rows["name"].to_list(), series, what, "speaker")
    firsts = dict.fromkeys(RATES[0 if rows["sensitivity"].count() else 1] for _, rows in parts)
    reading = (
        "A speaker with low sensitivity is taken for two people, and one with low specificity is mistaken "
        "for others. Rates are partially pooled: the fewer a speaker's trials, the nearer to the average "
        "they are drawn. Intervals are 95%. "
        + dot_plots.order_note((rows.height for _, rows in parts), ", or else ".join(firsts), "speaker")
    )
    if any(
        rows.height > dot_plots.MOST_NAMED and all(map(pl.Series.count, rows[RATES])) for _, rows in parts
    ):
        reading += " There, each rate has its own order."
    if any(speakers.select(pl.col(rate).count() > pl.col(f"{rate}_pooled").count()).item() for rate in RATES):
        reading += " A dot without an interval is a raw rate, where the data are too few to pool."
    return Exhibit("speakers", title, reading, _counts(study, parts), speakers.drop("name"), panels)


def _counts(study: Study, parts: list[tuple[str, pl.DataFrame]]) -> str:
    """A response counts once here, though it can count in the rates of two speakers."""
    is_owned = pl.col("comparison_id").is_in(_owners(study)["comparison_id"].implode())
    return " ".join(
        f"{title}: {count(rows.height, 'speaker')}, "
        f"{study.decisions[rows['task'][0]].having('correct').where(is_owned).counted}."
        for title, rows in parts
    )


def _series(speakers: pl.DataFrame, rate: str) -> pl.DataFrame:
    pooled = f"{rate}_pooled"
    return dot_plots.rates(speakers.with_columns(pl.coalesce(pooled, rate)), "name", pooled)
