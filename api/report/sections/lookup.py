"""Every speaker of the study, in tables that one box searches."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from .. import needs
from ..parts import Exhibit, Lacking, Section, Table, Voice
from ..study import Study
from ..wording import UNDEFINED, count, estimate, number, percent, share
from . import speakers

_SPEAKER = ["corpus", "speaker"]
RATES_HEADER = ("Pooled sensitivity", "Hits", "Pooled specificity", "Correct rejections", "d′")
ERRORS_HEADER = ("Miss rate", "Misses", "False-alarm rate", "False alarms")


def section(study: Study) -> Section:
    return Section("lookup", "How does each speaker fare?", [_exhibit(study)])


def rate_cells(row: dict[str, Any]) -> list[str]:
    """The cells under `RATES_HEADER` for a row of `speakers.ranked`. A rate that is not pooled is raw."""
    sensitivity, specificity = (
        percent(row[rate]) if row[f"{rate}_pooled"] is None else estimate(row, f"{rate}_pooled", rate=True)
        for rate in speakers.RATES
    )
    hits = share(row["hits"], row["target_responses"])
    rejections = share(row["correct_rejections"], row["nontarget_responses"])
    return [sensitivity, hits, specificity, rejections, number(row["d_prime"])]


def error_cells(row: dict[str, Any]) -> list[str]:
    """The cells under `ERRORS_HEADER` for a row of `speaker_error_rates`."""
    return [
        percent(row["miss_rate"], 1),
        share(row["misses"], row["targets"]),
        percent(row["false_alarm_rate"], 1),
        share(row["false_alarms"], row["nontargets"]),
    ]


def likeness_to_others(study: Study, task: str | None = None) -> pl.DataFrame:
    """The rows of `voice_likeness` from the most alike, once for each `speaker`, with the `other`."""
    pairs = study.view("voice_likeness", task=task)
    sides = (
        pairs.select(
            "task",
            "likeness",
            "responses",
            corpus=f"corpus_{own}",
            speaker=f"speaker_{own}",
            corpus_other=f"corpus_{other}",
            speaker_other=f"speaker_{other}",
        )
        for own, other in ("ab", "ba")
    )
    return pl.concat(sides).sort(-pl.col("likeness"), -pl.col("responses"), "speaker_other", "corpus_other")


def _exhibit(study: Study) -> Exhibit | Lacking:
    title = "Every speaker"
    if study.speakers.is_empty():
        return needs.lacking(study, title, needs.SPEAKERS, otherwise="")
    ranked, parts, readings = speakers.ranked(study).drop("name"), [], {}
    for name, decisions in study.decisions.items():
        if (rows := ranked.filter(task=name)).height:
            caption = f"{decisions.task.title}: listeners' rates"
            parts.append((rows, _table(study, caption, RATES_HEADER, rows, map(rate_cells, rows.to_dicts()))))
            readings["rates"] = (
                "Sensitivity and specificity are partially pooled, with 95% intervals. The counts and d′ are "
                "raw, and a decision on two speakers can count for both."
            )
        elif (rows := _nearest(study, name)).height:
            parts.append((rows, _likeness_table(study, decisions.task.title, rows)))
            readings["likeness"] = "Likeness runs from 0 to 1, and its mean is over the other speakers."
    if study.best_system and (rows := study.analysis("speaker_error_rates", system=study.best_system)).height:
        rows = rows.sort(
            "miss_rate", "false_alarm_rate", descending=True, nulls_last=True, maintain_order=True
        )
        caption = f"{study.best_system}: errors"
        parts.append((rows, _table(study, caption, ERRORS_HEADER, rows, map(error_cells, rows.to_dicts()))))
        readings["errors"] = (
            "The system's errors are at its threshold of equal errors, over all scored pairs."
        )
    others = study.speakers.select(_SPEAKER)
    for rows, _ in parts:
        others = others.join(rows, on=_SPEAKER, how="anti", maintain_order="left")
    if others.height:
        caption = "Speakers without rates of their own, such as foils"
        parts.append((others, _table(study, caption, (), others, [[]] * others.height)))
    return Exhibit(
        "every-speaker",
        title,
        " ".join(["Search by name, or choose a column to sort by.", *readings.values()]),
        f"{count(study.speakers.height, 'speaker')}.",
        pl.concat(
            (rows.select(pl.lit(table.caption).alias("table"), pl.all()) for rows, table in parts),
            how="diagonal",
        ),
        searched=[table for _, table in parts],
    )


def _nearest(study: Study, task: str) -> pl.DataFrame:
    return (
        likeness_to_others(study, task)
        .group_by("task", *_SPEAKER, maintain_order=True)
        .agg(
            pl.first("corpus_other", "speaker_other", "likeness"),
            mean_likeness=pl.mean("likeness"),
            others=pl.len(),
        )
    )


def _likeness_table(study: Study, title: str, rows: pl.DataFrame) -> Table:
    header = ("Most like", "Their likeness", "Mean likeness", "Others compared")
    cells = (
        [
            Voice(row["speaker_other"], corpus=row["corpus_other"]),
            number(row["likeness"]),
            number(row["mean_likeness"]),
            f"{row['others']:,}",
        ]
        for row in rows.iter_rows(named=True)
    )
    return _table(study, f"{title}: likeness to others", header, rows, cells, labels=2)


def _table(
    study: Study,
    caption: str,
    header: Sequence[str],
    rows: pl.DataFrame,
    cells: Iterable[Sequence[str | Voice]],
    labels: int = 1,
) -> Table:
    """A row for each speaker, with their name and their `cells`. An empty column is left out."""
    names = (Voice(speaker, corpus=corpus) for corpus, speaker in rows.select(_SPEAKER).iter_rows())
    columns = zip(("Speaker", *header), (list(names), *zip(*cells, strict=True)), strict=True)
    kept = {name: column for name, column in columns if any(cell != UNDEFINED for cell in column)}
    return Table(list(kept), list(zip(*kept.values(), strict=True)), labels, caption, is_long=True)
