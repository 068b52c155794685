"""The standard tables, in the form that the `ingest` commands load."""

from collections.abc import Callable

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.folder import Store
from ...store.quoting import literal
from ...store.tasks import LINEUP, ODD_ONE_OUT, SAME_DIFFERENT, SORT, Task
from ..questions import key_conditions
from ..snapshot import Snapshot
from .views import with_attributes

# The views fill a missing condition with the truth, but it is the stated one that identifies a trial.
_TRIALS = """
    SELECT t.trial_id, stated.declared, stated.a_id, stated.b_id, t.trial, t.task, stated.condition, t.item,
        t.target, t.truth, stated.question, t.lineup_size, t.target_position, t.suspect_position
    FROM trials AS t JOIN raw.trial AS stated ON stated.id = t.trial_id WHERE t.study = {study}
"""
_DESCRIBED = (
    *("trial", "task", "condition", "item", "target", "truth", "question"),
    *("stimulus_a", "stimulus_b", "speaker_a", "speaker_b"),
    *("probe", "lineup", "lineup_size", "target_position", "suspect_position"),
    *("voices", "stimulus", "speaker"),
)
_ANSWERED = (
    *("response", "rating", "confidence", "rt_ms", "reason", "trial_number", "answered_at"),
    *("listens", "listens_a", "listens_b", "listens_probe", "listens_lineup", "listens_voices"),
)
_ATTRIBUTES = """
    SELECT {owner}_id, name, value FROM raw.{owner}_attribute
    WHERE {owner}_id IN (SELECT {owner}_id FROM {view} WHERE study = {study})
"""
# A key that several of a study's corpora have is written corpus/key.
_NAMED = """
    SELECT utterance_id, speaker,
        CASE WHEN utterance IN (
            SELECT u.key FROM raw.utterance AS u
            JOIN raw.study_corpus AS l USING (corpus_id) JOIN raw.study AS s ON s.id = l.study_id
            WHERE s.name = {study} GROUP BY u.key HAVING count(*) > 1
        ) THEN corpus || '/' || utterance ELSE utterance END AS stimulus
    FROM derived.voice
"""
_ITEMS = """
    SELECT i.trial_id, i.position, i.utterance_id, t.task FROM raw.trial_item AS i
    JOIN raw.trial AS t ON t.id = i.trial_id JOIN raw.study AS s ON s.id = t.study_id
    WHERE s.name = {study} ORDER BY i.trial_id, i.position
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


class _Study:
    """A study's rows, read narrow and joined in Polars, where millions of rows share their texts."""

    def __init__(self, snapshot: Snapshot, study: str) -> None:
        self._snapshot, self._study = snapshot, literal(study)
        self._voices = self.read(_NAMED)

    def read(self, sql: str) -> pl.DataFrame:
        return self._snapshot.frame(sql.replace("{study}", self._study))

    def named(self, rows: pl.DataFrame, side: str = "") -> pl.DataFrame:
        """Add the `stimulus` and `speaker` of `utterance_id`, or those of side a or b."""
        voices = self._voices
        if side:
            voices = voices.rename({"stimulus": f"stimulus_{side}", "speaker": f"speaker_{side}"})
        own = f"{side or 'utterance'}_id"
        return rows.join(voices, left_on=own, right_on="utterance_id", how="left", maintain_order="left")

    def items(self, task: Task) -> pl.DataFrame:
        return self.named(self.read(_ITEMS).filter(task=task.name).drop("task"))

    def with_attributes(self, rows: pl.DataFrame, owner: str, view: str) -> pl.DataFrame:
        """Add a column for each attribute of the rows' listener, trial or response, such as `trial.block`."""
        values = self.read(_ATTRIBUTES.replace("{owner}", owner).replace("{view}", view)).sort("name")
        values = values.with_columns(name=f"{owner}." + pl.col("name"))
        return _beside(rows, values.pivot("name", index=f"{owner}_id", values="value"), f"{owner}_id")

    def trials(self) -> pl.DataFrame:
        trials = self.named(self.named(self.read(_TRIALS).sort("trial_id"), "a"), "b")
        for task, column in ((LINEUP, "lineup"), (ODD_ONE_OUT, "voices")):
            joined = self.items(task).group_by("trial_id").agg(pl.col("stimulus").str.join("|").alias(column))
            trials = _beside(trials, joined, "trial_id")
        is_lineup, is_pair = pl.col("task") == LINEUP.name, pl.col("task") == SAME_DIFFERENT.name
        return trials.with_columns(
            probe=pl.when(is_lineup).then("stimulus_a"), stimulus_a=pl.when(is_pair).then("stimulus_a")
        )


def _beside(rows: pl.DataFrame, more: pl.DataFrame, on: str) -> pl.DataFrame:
    return rows.join(more, on=on, how="left", maintain_order="left_right")


def trials_table(snapshot: Snapshot, study: str) -> pl.DataFrame:
    """A row for each pair, lineup or triplet, and for each recording of a sort."""
    source = _Study(snapshot, study)
    # A sort that no table or design listed belongs to one listener, and is written with the responses.
    trials = source.trials().remove(task=SORT.name, declared=False)
    rows = _beside(trials, source.items(SORT), "trial_id").select("trial_id", *_DESCRIBED)
    return source.with_attributes(rows, "trial", "trials").drop("trial_id")


def responses_table(snapshot: Snapshot, study: str, *, with_excluded: bool = False) -> pl.DataFrame:
    """A row for each response, and for each placed recording of a sort, with all their attributes."""
    source = _Study(snapshot, study)
    view = "all_responses" if with_excluded else "responses"
    rows = source.read(
        f"SELECT response_id, trial_id, listener, sitting, {', '.join(_ANSWERED)} FROM {view} "
        "WHERE study = {study}"
    )
    placed = source.read(
        'SELECT response_id, utterance_id, group_label AS "group", listens AS own_listens '
        "FROM raw.placement ORDER BY id"
    )
    rows = _beside(
        _beside(rows.sort("response_id"), source.trials(), "trial_id"), source.named(placed), "response_id"
    )
    rows = rows.with_columns(listens=pl.coalesce("own_listens", "listens"))
    owners = {"listener": "listeners", "trial": "trials", "response": view}
    ids = [f"{owner}_id" for owner in owners]
    rows = _beside(
        rows, source.read("SELECT listener, listener_id FROM listeners WHERE study = {study}"), "listener"
    )
    rows = rows.select(*ids, "listener", "sitting", *_DESCRIBED, "group", *_ANSWERED)
    for owner, owners_view in owners.items():
        rows = source.with_attributes(rows, owner, owners_view)
    return rows.drop(ids)


def scores_table(snapshot: Snapshot, study: str, system: str) -> pl.DataFrame:
    key_conditions(snapshot, {"system": system})
    source = _Study(snapshot, study)
    scores = snapshot.frame(f"""
        SELECT x.a_id, x.b_id, x.value AS score, stated.truth
        FROM raw.score AS x
        JOIN raw.study AS s ON s.id = x.study_id
        JOIN raw.system AS y ON y.id = x.system_id
        LEFT JOIN (
            SELECT least(a_id, b_id) AS low, greatest(a_id, b_id) AS high,
                truth_word(bool_or(is_target)) AS truth
            FROM derived.comparison WHERE study = {literal(study)} AND task = '{SAME_DIFFERENT.name}'
            GROUP BY ALL
        ) AS stated ON stated.low = least(x.a_id, x.b_id) AND stated.high = greatest(x.a_id, x.b_id)
        WHERE s.name = {literal(study)} AND y.name = {literal(system)} ORDER BY x.id
    """)
    return source.named(source.named(scores, "a"), "b").select("stimulus_a", "stimulus_b", "score", "truth")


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
