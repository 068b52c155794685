"""What is worth hearing: voice twins, and the trials on which listeners and a system disagree."""

from typing import Any

import polars as pl

from ....store.quoting import literal
from ....store.tasks import TASKS
from ... import questions
from .. import needs
from ..parts import Exhibit, Lacking, Section, Table, Voice
from ..study import Study, by_task
from ..wording import UNDEFINED, count, number

ROWS_SHOWN = 10
ROWS_IN_THE_CSV = 1_000


def section(study: Study) -> Section:
    return Section("listening", "Which voices are worth hearing?", [_disagreements(study), _twins(study)])


def _voices(study: Study, row: dict[str, Any], corpus: str, utterance: str) -> list[Voice | str]:
    """Both sides of a pair. `corpus` and `utterance` name columns, with `{}` for the side."""
    voices: list[Voice | str] = []
    for side in "ab":
        if (key := row[utterance.format(side)]) is None:
            speaker = row[f"speaker_{side}"]
            voices.append(Voice(speaker, corpus=row[corpus.format(side)]) if speaker else UNDEFINED)
            continue
        playable = study.snapshot.frame(
            "SELECT max(u.id) FROM raw.utterance AS u JOIN raw.corpus AS c ON c.id = u.corpus_id "
            f"WHERE c.name = {literal(row[corpus.format(side)])} AND u.key = {literal(key)} "
            "AND u.recording_id IS NOT NULL"
        )
        voices.append(Voice(row[f"speaker_{side}"], key, playable.item(), row[corpus.format(side)]))
    return voices


def _disagreements(study: Study) -> Exhibit | Lacking:
    system, of_pairs = study.best_system, [task.name for task in TASKS.values() if task.judges_pairs]
    if system is None or (found := study.view("trial_disagreement", system=system, task=of_pairs)).is_empty():
        why = "This needs scored pairs of voices on which the listeners' answers vary."
        title = "Where listeners and a system disagree most"
        return needs.lacking(study, title, needs.RESPONSES, needs.SCORES, otherwise=why)
    title, trials = by_task(found)[0]
    opposed = trials.filter("opposed")
    reading = "No pair is known on which one side says “same” and the other does not."
    if opposed.height:
        reading = (
            f"On these pairs one side says “same” and the other does not: most listeners, or {system} at "
            "its threshold of equal errors."
        )
    rows = [
        [
            *_voices(study, row, "corpus_{}", "stimulus_{}"),
            row["truth"] or UNDEFINED,
            "listeners" if (row["human_accepts"] if row["opposed"] else row["disagreement"] > 0) else system,
            *(number(row[column]) for column in ("human", "human_z", "likeness", "machine_z")),
            f"{row['responses']:,}",
        ]
        for row in (opposed if opposed.height else trials).head(ROWS_SHOWN).iter_rows(named=True)
    ]
    side = "“Same” to" if opposed.height else "More alike to"
    among = count(opposed.height, "such pair") + ", among " if opposed.height else ""
    header = ["Voice A", "Voice B", "Truth", side, "Listeners", "Their z", "Score", "Its z", "Responses"]
    return Exhibit(
        "disagreements",
        f"Where listeners and {system} disagree most",
        f"{reading} Listeners' mean rating, or else their rate of “same”, and the system's score are each a "
        "z-score among the task's pairs. The largest gaps come first." + study.likeness_note([system]),
        f"{title}: {len(rows)} of {among}{count(trials.height, 'pair')}. "
        f"The CSV has up to {ROWS_IN_THE_CSV:,}.",
        trials.head(ROWS_IN_THE_CSV),
        table=Table(header, rows, labels=4),
    )


def _twins(study: Study) -> Exhibit | Lacking:
    twins = questions.view(study.snapshot, "voice_twins", order_by=["model", "epsilon"])
    if (twins := twins.filter(pl.col("corpus").is_in(study.corpora))).is_empty():
        why = "No twins have been found among the speakers. The search needs a model's vectors, from `embed`."
        command = "twins --corpus {corpus} --model MODEL"
        return needs.lacking(study, "Voice twins", needs.SPEAKERS, otherwise=why, command=command)
    shown = twins.filter(pl.int_range(pl.len()).over("model") < ROWS_SHOWN)
    rows = [
        [
            *_voices(study, row, "corpus", "utterance_{}"),
            row["model"],
            "yes" if row["may_be_one_person"] else "no",
            number(row["epsilon"], 3),
            number(row["distance"], 3),
        ]
        for row in shown.iter_rows(named=True)
    ]
    return Exhibit(
        "twins",
        "Voice twins",
        "These speakers of the study's corpora form a cluster of two, first at the radius ε. A pair that "
        "is as close as one of them is to themselves may be one person under two names.",
        f"{len(rows)} of {count(twins.height, 'pair')}.",
        twins,
        table=Table(["Voice A", "Voice B", "Model", "May be one person", "ε", "Distance"], rows, labels=4),
    )
