"""The standard tables, in the form that the `ingest` commands load."""

from collections.abc import Callable

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.folder import Store
from ...store.snapshot.selects import literal
from ..questions import key_conditions
from ..snapshot import Snapshot
from .views import with_attributes

# The condition as it was stated: the views fill a missing one with the truth, and it identifies a trial.
_TRIALS = """
    SELECT t.* EXCLUDE (condition), stated.condition, stated.a_id, stated.b_id, stated.declared
    FROM trials AS t JOIN raw.trial AS stated ON stated.id = t.trial_id WHERE t.study = {study}
"""
_DESCRIBED = """
    t.trial, t.task, t.condition, t.item, t.target, t.truth,
    CASE WHEN t.task <> 'lineup' THEN a.name END AS stimulus_a, b.name AS stimulus_b,
    t.speaker_a, t.speaker_b,
    CASE WHEN t.task = 'lineup' THEN a.name END AS probe, voices.lineup, t.lineup_size, t.target_position,
    placed.name AS stimulus, placed.speaker
"""
_STIMULI = """
    LEFT JOIN named AS a ON a.utterance_id = t.a_id
    LEFT JOIN named AS b ON b.utterance_id = t.b_id
    LEFT JOIN (
        SELECT trial_id, string_agg(name, '|' ORDER BY position) AS lineup
        FROM raw.trial_item JOIN named USING (utterance_id) GROUP BY trial_id
    ) AS voices ON voices.trial_id = t.trial_id AND t.task = 'lineup'
"""
# A key that several of a study's corpora have is written corpus/key.
_NAMED = """
    WITH named AS (
        SELECT utterance_id, speaker,
            CASE WHEN count(*) FILTER (corpus IN (
                SELECT c.name FROM raw.study_corpus AS l
                JOIN raw.corpus AS c ON c.id = l.corpus_id JOIN raw.study AS s ON s.id = l.study_id
                WHERE s.name = {study}
            )) OVER (PARTITION BY utterance) > 1 THEN corpus || '/' || utterance ELSE utterance END AS name
        FROM derived.voice
    )
"""


def corpus_table(snapshot: Snapshot, corpus: str) -> pl.DataFrame:
    """The utterances with their audio's paths, which only the system of record has."""
    utterance, recording = schema.utterance, schema.recording
    with Store.open(snapshot.folder).reading() as reader:
        mine = utterance.c.corpus_id == reader.named(schema.corpus, corpus)["id"]
        paths = reader.query(sa.select(utterance.c.key, recording.c.path).join(recording).where(mine))
    rows = f"""
        SELECT u.utterance, u.speaker, NULL AS path, u.start_s AS start, u.end_s AS "end",
            u.channel, u.session, u.text, s.sex, s.age, s.variety, u.attributes
        FROM utterances AS u LEFT JOIN ({_speakers(corpus)}) AS s USING (speaker)
        WHERE u.corpus = {literal(corpus)} AND u.kind <> 'enrolment' ORDER BY u.utterance_id
    """
    frame = with_attributes(snapshot, rows)
    path = pl.col("utterance").replace_strict(
        paths["key"], paths["path"], default=None, return_dtype=pl.String
    )
    return frame.with_columns(path=path)


def speakers_table(snapshot: Snapshot, corpus: str) -> pl.DataFrame:
    return with_attributes(snapshot, _speakers(corpus))


def _speakers(corpus: str) -> str:
    return f"""
        SELECT speaker, sex, coalesce(regexp_replace(CAST(age AS VARCHAR), '\\.0$', ''), age_band) AS age,
            variety, attributes
        FROM speakers WHERE corpus = {literal(corpus)} ORDER BY speaker_id
    """


def enrolments_table(snapshot: Snapshot, corpus: str) -> pl.DataFrame:
    return snapshot.frame(f"""
        SELECT e.utterance AS enrolment, u.utterance FROM raw.enrolment_member AS m
        JOIN derived.voice AS e ON e.utterance_id = m.enrolment_id
        JOIN derived.voice AS u ON u.utterance_id = m.utterance_id
        WHERE e.corpus = {literal(corpus)} ORDER BY m.id
    """)


def listeners_table(snapshot: Snapshot, study: str) -> pl.DataFrame:
    rows = f"SELECT listener, attributes FROM listeners WHERE study = {literal(study)} ORDER BY listener_id"
    return with_attributes(snapshot, rows)


def trials_table(snapshot: Snapshot, study: str) -> pl.DataFrame:
    """A row for each pair or lineup, and for each recording of a sort."""
    rows = f"""
        {_NAMED} SELECT {_DESCRIBED}, t.attributes FROM ({_TRIALS}) AS t {_STIMULI}
        LEFT JOIN raw.trial_item AS i ON i.trial_id = t.trial_id AND t.task = 'sort'
        LEFT JOIN named AS placed ON placed.utterance_id = i.utterance_id
        WHERE t.task <> 'sort' OR t.declared ORDER BY t.trial_id, i.position
    """
    return with_attributes(snapshot, rows.replace("{study}", literal(study)))


def responses_table(snapshot: Snapshot, study: str, *, with_excluded: bool = False) -> pl.DataFrame:
    """A row for each response, and for each placed recording of a sort, with the listeners' attributes."""
    rows = f"""
        {_NAMED} SELECT r.listener, r.sitting, {_DESCRIBED}, p.group_label AS "group", r.response, r.rating,
            r.confidence, r.rt_ms, r.listens, r.reason, l.attributes
        FROM {"all_responses" if with_excluded else "responses"} AS r
        JOIN ({_TRIALS}) AS t USING (trial_id) {_STIMULI}
        JOIN listeners AS l ON l.study = r.study AND l.listener = r.listener
        LEFT JOIN raw.placement AS p ON p.response_id = r.response_id
        LEFT JOIN named AS placed ON placed.utterance_id = p.utterance_id
        WHERE r.study = {{study}} ORDER BY r.response_id, p.id
    """
    return with_attributes(snapshot, rows.replace("{study}", literal(study)), "listener.")


def scores_table(snapshot: Snapshot, study: str, system: str) -> pl.DataFrame:
    key_conditions(snapshot, {"system": system})
    rows = f"""
        {_NAMED} SELECT a.name AS stimulus_a, b.name AS stimulus_b, x.value AS score, stated.truth
        FROM raw.score AS x
        JOIN raw.study AS s ON s.id = x.study_id
        JOIN raw.system AS y ON y.id = x.system_id
        JOIN named AS a ON a.utterance_id = x.a_id
        JOIN named AS b ON b.utterance_id = x.b_id
        LEFT JOIN (
            SELECT least(a_id, b_id) AS low, greatest(a_id, b_id) AS high, max(truth) AS truth
            FROM ({_TRIALS}) WHERE b_id IS NOT NULL GROUP BY ALL
        ) AS stated ON stated.low = least(x.a_id, x.b_id) AND stated.high = greatest(x.a_id, x.b_id)
        WHERE s.name = {{study}}
    """
    return snapshot.frame(
        f"{rows.replace('{study}', literal(study))} AND y.name = {literal(system)} ORDER BY x.id"
    )


OF_A_CORPUS: dict[str, Callable[..., pl.DataFrame]] = {
    "corpus": corpus_table,
    "speakers": speakers_table,
    "enrolments": enrolments_table,
}
OF_A_STUDY: dict[str, Callable[..., pl.DataFrame]] = {
    "listeners": listeners_table,
    "trials": trials_table,
    "responses": responses_table,
    "scores": scores_table,
}


def standard_table(snapshot: Snapshot, name: str, owner: str, **options: str | bool) -> pl.DataFrame:
    """A corpus's or a study's table, without columns that are empty. Raises UserError for unknown names."""
    key_conditions(snapshot, {"corpus" if name in OF_A_CORPUS else "study": owner})
    frame = (OF_A_CORPUS | OF_A_STUDY)[name](snapshot, owner, **options)
    is_answered = any(frame[n].count() for n in ("rating", "group") if n in frame.columns)
    needed = () if is_answered else ("response",)
    return frame.drop(c.name for c in frame if frame.height and not c.count() and c.name not in needed)
