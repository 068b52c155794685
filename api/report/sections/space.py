"""The voices as listeners place them, and what the dimensions have to do with the sound."""

import json
import shlex

import polars as pl

from ....store.tasks import TASKS, Task
from ...analyses.voice_space import VoiceSpace
from .. import drawing, needs
from ..parts import Exhibit, Lacking, Section, Table
from ..study import Study
from ..voice_map import MOST_NAMES, NAMES_IN_A_CROWD, voice_map
from ..wording import count, estimate, p_value, percent

TITLE = "Voice space"
MOST_DECISIONS = 100_000  # a fit to more would take longer than the rest of the report
MOST_MAPS = 4
CLEAR_P = 0.05


def section(study: Study) -> Section:
    return Section("space", "Which voices sound alike to listeners?", _exhibits(study))


def _exhibits(study: Study) -> list[Exhibit | Lacking | None]:
    """One task is drawn: the first that gives a space, of triplets and then of those with most decisions."""
    sizes = {task: each.rows.height for task, each in study.decisions.items()}
    reasons = []
    for task in sorted(sizes, key=lambda task: (not TASKS[task].forced_choice, -sizes[task])):
        if sizes[task] > MOST_DECISIONS:
            asked = f'voiceSpace(study: {json.dumps(study.name)}, task: "{task}")'
            query = f"{{ {asked} {{ positions {{ map speaker dimension1 dimension2 }} }} }}"
            why = f"The report maps at most {MOST_DECISIONS:,} responses or pairs. A query takes more."
            return [Lacking(TITLE, why, f"query {shlex.quote(query)}")]
        space = study.analysis("voice_space", task=task)
        if space.positions()["speaker"].count():
            return [_maps(study, space, TASKS[task]), _correlates(study, space)]
        reasons.append(space.positions()["reason"][0])
    command = "design odd-one-out --corpus {corpus} --study NEW"
    why = next(iter(reasons), "")
    return [needs.lacking(study, TITLE, needs.RESPONSES, needs.SPEAKERS, otherwise=why, command=command)]


def _maps(study: Study, space: VoiceSpace, task: Task) -> Exhibit:
    placed = space.positions().drop_nulls("speaker")
    playable = study.snapshot.frame(
        "SELECT speaker_id, min(id) AS playable_id FROM raw.utterance "
        f"WHERE id IN ({study.utterances}) AND recording_id IS NOT NULL GROUP BY ALL"
    ).join(study.speakers, on="speaker_id")
    voices = placed.join(playable, on=["corpus", "speaker"], how="left", maintain_order="left")
    maps = voices.with_columns(name=study.speaker_name()).partition_by("map")
    fits = space.fits().filter("chosen").rows_by_key("map", named=True, unique=True)
    panels, counts, unit = [], [], "pair" if task.many_decisions else "response"
    for own in maps[:MOST_MAPS]:
        fit = fits[number := own["map"][0]]
        title = f"{task.title}, map {number}" if len(maps) > 1 else task.title
        panels.append(voice_map(own, title, [_axis_name(space, number, each) for each in (1, 2)]))
        counts.append(
            f"{title}: {count(own.height, 'speaker')} of {study.speakers.height:,}, from "
            f"{count(fit['responses'], unit)}. With {count(fit['dimensions'], 'dimension')}, the space "
            f"explains {percent(fit['explained'], 1)} of the deviance of held-out answers."
        )
    notes = {
        "Each point is a speaker, and listeners found nearer ones more alike.": True,
        "Where the page has their audio, a framed name plays the voice.": voices["playable_id"].count(),
        "The first two dimensions are drawn, and the CSV has all.": placed["dimension_3"].count(),
        "No trial links one map with another, so each has dimensions of its own.": len(maps) > 1,
        f"The {MOST_MAPS} largest of {len(maps)} are drawn.": len(maps) > MOST_MAPS,
        f"In a crowd, {NAMES_IN_A_CROWD} who lie far apart are named.": maps[0].height > MOST_NAMES,
    }
    reading = " ".join(note for note, applies in notes.items() if applies)
    data = placed.select(column for column in placed if column.count())
    return Exhibit("voice-space", TITLE, reading, " ".join(counts), data, panels)


def _axis_name(space: VoiceSpace, number: int, dimension: int) -> str:
    """The dimension, with its strongest measurement if that is no matter of chance."""
    found = space.correlates().filter(pl.col("p") < CLEAR_P, map=number, dimension=dimension)
    if found.is_empty():
        return f"Dimension {dimension}"
    way = "higher" if found["r"][0] > 0 else "lower"
    return f"Dimension {dimension} ({way} {drawing.label(found['measurement'][0])} →)"


def _correlates(study: Study, space: VoiceSpace) -> Exhibit | Lacking:
    title, found = "What the dimensions follow", space.correlates().drop_nulls("r")
    if found.is_empty():
        why = "Too few of the speakers have measurements, such as F0 and formants."
        return needs.lacking(study, title, otherwise=why, command="measure --corpus {corpus}")
    shown = found.unique(["map", "dimension"], keep="first", maintain_order=True)
    several = found["map"].n_unique() > 1
    rows = [
        [
            f"Map {row['map']}, dimension {row['dimension']}" if several else f"Dimension {row['dimension']}",
            f"{row['measurement']} ({row['method']})",
            estimate(row, "r"),
            p_value(row["p"]),
            f"{row['voices']:,}",
        ]
        for row in shown.iter_rows(named=True)
    ]
    return Exhibit(
        "voice-space-correlates",
        title,
        "Each dimension's strongest correlation with the speakers' mean measurements. Its interval is over "
        "speakers, and its p also allows for all the others that were tried."
        + ("" if (shown["p"] < CLEAR_P).any() else " None of them is clearly more than chance."),
        f"{len(rows)} of {count(found.height, 'correlation')}.",
        found,
        table=Table(["Dimension", "Measurement", "r", "Adjusted p", "Speakers"], rows, labels=2),
    )
