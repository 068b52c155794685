"""Each speaker's rates, partially pooled so that a few unlucky trials do not make anyone the hardest."""

import polars as pl

from .. import dot_plots
from ..parts import Exhibit
from ..study import Study, by_task
from ..wording import count, estimate

RATES = ("sensitivity", "specificity")
_SPEAKER = ["task", "corpus", "speaker"]


def ranked(study: Study) -> pl.DataFrame:
    """The speakers' counts and raw rates beside their pooled ones, from the lowest pooled sensitivity."""
    speakers = study.view("speaker_sensitivity").drop_nulls("accuracy").drop("^adjusted_.*$")
    for rate in RATES:
        pooled = study.analysis("speaker_ranking", measure=rate).select(
            *_SPEAKER,
            pl.col("^pooled.*$", "below_average").name.map(lambda name, rate=rate: f"{rate}_{name}"),
        )
        speakers = speakers.join(pooled, on=_SPEAKER, how="left")
    order = [*(f"{rate}_pooled" for rate in RATES), *RATES, "name"]
    return speakers.with_columns(name=study.speaker_name()).sort(order, nulls_last=True)


def hardest(speakers: pl.DataFrame, task: str) -> list[str]:
    """Sentences that name whoever has the lowest of each rate, of those clearly below the average."""
    own = speakers.filter(task=task) if speakers.height else speakers
    if own.height < 2 or not any(own[f"{rate}_pooled"].count() for rate in RATES):
        return []
    sentences = []
    for rate, how in zip(RATES, ("hardest to recognise", "most often mistaken for others"), strict=True):
        if (below := own.filter(f"{rate}_below_average")).height:
            row = below.sort(f"{rate}_pooled", "name").row(0, named=True)
            pooled = estimate(row, f"{rate}_pooled", rate=True)
            sentences.append(f"The {how} is {row['name']}, with a pooled {rate} of {pooled}.")
    return sentences or ["No speaker is clearly harder than the average."]


def exhibit(speakers: pl.DataFrame) -> Exhibit | None:
    if speakers.is_empty():
        return None
    parts, panels = by_task(speakers), []
    for title, rows in parts:
        series = {rate.capitalize(): _series(rows, rate) for rate in RATES}
        known = [name for name, part in series.items() if part.height]
        what = known[0] if len(known) == 1 else "Correct decisions"
        panels += dot_plots.panels(title, rows["name"].to_list(), series, what, "speaker")
    reading = (
        "A speaker with low sensitivity is taken for two people, and one with low specificity is mistaken "
        "for others. Rates are partially pooled: the fewer a speaker's trials, the nearer to the average "
        "they are drawn. Intervals are 95%. Named speakers start from the lowest "
        f"{'sensitivity' if speakers['sensitivity'].count() else 'specificity'}."
    )
    if max(rows.height for _, rows in parts) > dot_plots.MOST_NAMED:
        reading += " In a panel of all speakers, each rate has its own rank order."
    if any(speakers.select(pl.col(rate).count() > pl.col(f"{rate}_pooled").count()).item() for rate in RATES):
        reading += " A dot without an interval is a raw rate, where the data are too few to pool."
    decisions = (pl.col("target_responses") + pl.col("nontarget_responses")).sum()
    counts = (
        f"{title}: {count(rows.height, 'speaker')}, {count(rows.select(decisions).item(), 'decision')}."
        for title, rows in parts
    )
    return Exhibit(
        "speakers",
        "Sensitivity and specificity by speaker",
        reading,
        f"{' '.join(counts)} A pair can count for both its speakers.",
        speakers.drop("name"),
        panels,
    )


def _series(speakers: pl.DataFrame, rate: str) -> pl.DataFrame:
    pooled = f"{rate}_pooled"
    return dot_plots.rates(speakers.with_columns(pl.coalesce(pooled, rate)), "name", pooled)
