"""What a served report tells of one speaker: their voice, rates, confusions and measurements."""

import math
import shlex
from dataclasses import dataclass

import polars as pl

from ...store.errors import UserError, examples, unknown
from ...store.quoting import literal
from .. import questions
from ..machines.scored import ScoredPairs
from . import needs
from .parts import Exhibit, Lacking, Section, Table, Voice
from .sections import lookup, speakers
from .study import Study, by_task
from .wording import UNDEFINED, count, number, share

RECORDINGS_OFFERED = 4


@dataclass(frozen=True)
class Speaker:
    """One of a study's speakers."""

    study: Study
    speaker_id: int
    corpus: str
    key: str

    @classmethod
    def named(cls, study: Study, key: str, corpus: str | None) -> "Speaker":
        """Raises UserError unless exactly one of the study's speakers has the key, in any given corpus."""
        known = study.speakers if corpus is None else study.speakers.filter(corpus=corpus)
        found = known.filter(speaker=key)
        if found.is_empty():
            raise unknown(f"speaker in study {study.name!r} called", key, known["speaker"])
        if found.height > 1:
            raise UserError(
                f"The corpora {examples(found['corpus'])} each have a speaker {key!r}. "
                "Add &corpus=NAME to the address."
            )
        return cls(study, *found.row(0))

    def own(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Their rows of a frame with a `corpus` and a `speaker`."""
        return rows.filter(corpus=self.corpus, speaker=self.key)

    @property
    def facts(self) -> dict[str, str]:
        """What the corpus says of them."""
        row = questions.view(self.study.snapshot, "speakers", corpus=self.corpus, speaker=self.key).row(
            0, named=True
        )
        row["age"] = None if row["age"] is None else f"{row['age']:g}"
        stated = {
            name.replace("_", " "): row[name] for name in ("corpus", "sex", "age", "age_band", "variety")
        }
        stated |= {attribute["key"]: attribute["value"] for attribute in row["attributes"]}
        return {name: value for name, value in stated.items() if value is not None}

    @property
    def recordings(self) -> list[Voice]:
        """A few of their recordings that the study plays and that have audio."""
        playable = self._playable.filter(speaker_id=self.speaker_id).head(RECORDINGS_OFFERED)
        return [Voice(None, key, number) for _, key, number in playable.iter_rows()]

    @property
    def without_audio(self) -> Lacking:
        why = "Their recordings in this study have no audio. Load the corpus with the paths of its files."
        return Lacking(
            "Their voice", why, f"ingest corpus UTTERANCES.csv --corpus {shlex.quote(self.corpus)}"
        )

    @property
    def _playable(self) -> pl.DataFrame:
        return self.study.snapshot.cached_frame(
            "SELECT speaker_id, key, id FROM raw.utterance "
            f"WHERE recording_id IS NOT NULL AND id IN ({self.study.utterances}) "
            f"QUALIFY row_number() OVER (PARTITION BY speaker_id ORDER BY key) <= {RECORDINGS_OFFERED} "
            "ORDER BY key"
        )

    def voices(self, rows: pl.DataFrame) -> list[Voice]:
        """A cell for each row's `speaker_other`, with a recording to compare by ear where there is one."""
        firsts = self.study.speakers.join(self._playable.unique("speaker_id", keep="first"), on="speaker_id")
        sounds = firsts.select("corpus", "speaker", "key", "id").rows_by_key(
            ["corpus", "speaker"], unique=True
        )
        return [
            Voice(speaker, *sounds.get((corpus, speaker), (None, None)), corpus=corpus)
            for corpus, speaker in rows.select("corpus_other", "speaker_other").iter_rows()
        ]


def sections(speaker: Speaker) -> list[Section]:
    return [
        Section("rates", "How well is this voice told apart?", [_rates(speaker), _errors(speaker)]),
        Section("confusions", "Whom is it confused with?", [*_by_listeners(speaker), *_by_systems(speaker)]),
        Section("measurements", "How does it measure?", [_measurements(speaker)]),
    ]


def _rates(speaker: Speaker) -> Exhibit | Lacking:
    title, study = "Listeners' rates", speaker.study
    everyone = speakers.ranked(study)
    if everyone.is_empty():
        return speakers.lacking(study, title)
    if (own := speaker.own(everyone)).is_empty():
        return Lacking(
            title, "No decision counts as theirs. A foil's decisions count for the trial's target."
        )
    return Exhibit(
        "listeners-rates",
        title,
        "With low sensitivity they are taken for two people, and with low specificity mistaken for others. "
        "Both are partially pooled with the other speakers', and brackets hold 95% intervals. The counts and "
        "d′ are raw.",
        "",
        own.drop("name"),
        table=Table(
            ["Task", *lookup.RATES_HEADER],
            [[name, *lookup.rate_cells(rows.row(0, named=True))] for name, rows in by_task(own)],
        ),
    )


def _errors(speaker: Speaker) -> Exhibit | Lacking:
    title, study = "Systems' errors", speaker.study
    found = [speaker.own(study.analysis("speaker_error_rates", system=system)) for system in study.systems]
    if not any(rows.height for rows in found):
        return needs.lacking(
            study, title, needs.SCORES, otherwise="No pair that holds their voice has a score."
        )
    own = pl.concat(found)
    return Exhibit(
        "systems-errors",
        title,
        "These are the scored pairs that hold their voice, at each system's threshold of equal errors.",
        "",
        own,
        table=Table(
            ["System", *lookup.ERRORS_HEADER],
            [[row["system"], *lookup.error_cells(row)] for row in own.to_dicts()],
        ),
    )


def _by_listeners(speaker: Speaker) -> list[Exhibit | Lacking]:
    study = speaker.study
    exhibits: list[Exhibit | Lacking] = [
        Exhibit(
            f"confusions-{rows['task'][0]}",
            f"By listeners, in the {title.lower()} task",
            "Likeness runs from 0 to 1. It is the mean rating's place on its scale, or else the share of "
            "answers that took the two voices for one. The most alike come first.",
            f"{count(rows.height, 'other speaker')}.",
            rows,
            table=Table(
                ["Speaker", "Likeness", "Answers"],
                [
                    [voice, number(row["likeness"]), f"{row['responses']:,}"]
                    for voice, row in zip(speaker.voices(rows), rows.to_dicts(), strict=True)
                ],
                is_long=True,
            ),
        )
        for title, rows in by_task(speaker.own(lookup.likeness_to_others(study)))
    ]
    why = "No listener has compared them with another known speaker."
    return exhibits or [needs.lacking(study, "By listeners", needs.RESPONSES, otherwise=why)]


def _by_systems(speaker: Speaker) -> list[Exhibit | Lacking]:
    study, exhibits = speaker.study, list[Exhibit | Lacking]()
    for place, system in enumerate(study.systems, 1):
        if (rows := _scores_against_others(speaker, system)).height:
            cells = [
                [voice, _figures(row["mean_score"]), share(row["false_alarms"], row["pairs"])]
                for voice, row in zip(speaker.voices(rows), rows.to_dicts(), strict=True)
            ]
            exhibits.append(
                Exhibit(
                    f"confusions-system-{place}",
                    f"By {system}",
                    "A false alarm is a pair of their recordings that the system accepts at its threshold of "
                    "equal errors. The most alike come first.",
                    f"{count(rows.height, 'other speaker')}.",
                    rows,
                    table=Table(["Speaker", "Mean score", "False alarms"], cells, is_long=True),
                )
            )
    why = "No system has scored them against another known speaker."
    return exhibits or [needs.lacking(study, "By machines", needs.SCORES, otherwise=why)]


def _scores_against_others(speaker: Speaker, system: str) -> pl.DataFrame:
    study, own = speaker.study, speaker.speaker_id
    pairs = ScoredPairs(study.snapshot, study.name, system, study.scale(system))
    threshold = pairs.threshold()
    cut = f"CAST({'NULL' if threshold is None else literal(repr(threshold))} AS DOUBLE)"
    rows = study.snapshot.frame(
        f"""SELECT {literal(system)} AS system, s.corpus AS corpus_other, s.speaker AS speaker_other,
            count(*) AS pairs, avg(likeness) AS mean_score,
            CAST(sum(CAST(turned >= {cut} AS INTEGER)) AS BIGINT) AS false_alarms
        FROM ({pairs.sql})
        JOIN speakers AS s ON s.speaker_id = if(speaker_a_id = {own}, speaker_b_id, speaker_a_id)
        WHERE {own} IN (speaker_a_id, speaker_b_id) AND NOT is_target
        GROUP BY ALL ORDER BY mean_score DESC, speaker_other, corpus_other"""
    )
    return rows.with_columns(pairs.mean_score(pl.col("mean_score")).alias("mean_score"))


def _measurements(speaker: Speaker) -> Exhibit | Lacking:
    title, corpus = "Measurements", literal(speaker.corpus)
    everyone = speaker.study.snapshot.cached_frame(
        f"""SELECT *, median(value) OVER (PARTITION BY name, method, recordings IS NULL) AS corpus_median
        FROM (
            SELECT corpus, speaker, name, method, avg(value) AS value, count(*) AS recordings
            FROM measurements WHERE corpus = {corpus} AND speaker IS NOT NULL GROUP BY ALL
            UNION ALL BY NAME FROM speaker_measurements WHERE corpus = {corpus}
        ) ORDER BY name, method"""
    )
    if (own := speaker.own(everyone)).is_empty():
        why = "They have no measurement. Measure their audio, or load values with `ingest measurements`."
        return Lacking(title, why, f"measure --corpus {shlex.quote(speaker.corpus)}")
    rows = [
        [
            row["name"] + (f" ({row['method']})" if own["method"].n_unique() > 1 else ""),
            _figures(row["value"]),
            _figures(row["corpus_median"]),
            f"{row['recordings']:,}" if row["recordings"] else UNDEFINED,
        ]
        for row in own.iter_rows(named=True)
    ]
    return Exhibit(
        "measured",
        title,
        "Each value is the mean over their recordings, or else was supplied for the speaker. The median is "
        "that of the corpus's speakers.",
        "",
        own,
        table=Table(["Name", "Value", "Median", "Recordings"], rows),
    )


def _figures(value: float) -> str:
    """To three significant figures or the nearest whole number, for values of any size."""
    return number(value, max(0, 2 - math.floor(math.log10(abs(value) or 1))))
