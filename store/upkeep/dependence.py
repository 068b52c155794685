"""Finding the later batches that would be wrong, or impossible, without an earlier one."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..reader import Reader
from .history import changed_tables, has, read_changes
from .references import ENTITIES, parents, referrers

NONE = pl.Series(dtype=pl.Int64)

# Rows that may rest on a batch's work: a column, the values that would, and what else must hold.
Reliance = tuple[sa.Column[int], pl.Series, *tuple[sa.ColumnElement[bool], ...]]


class Footprint:
    """What one batch wrote, and what was written after it began."""

    def __init__(self, reader: Reader, revisions: pl.Series) -> None:
        self.reader = reader
        self._revisions = revisions
        self._first: int = revisions[0]
        self._since = schema.change.c.revision_id >= self._first
        self._changed = changed_tables(reader, self._since)
        self.created = cache(self._created)
        self.changes = cache(self._changes)
        self.is_active = cache(self._is_active)

    def _is_active(self, table: sa.Table) -> bool:
        """Whether a table may have been written since the batch began. Ids rise with the revisions."""
        newest = sa.select(table.c.revision_id).order_by(table.c.id.desc()).limit(1)
        return table in self._changed or (self.reader.connection.scalar(newest) or 0) >= self._first

    def _changes(self, table: sa.Table) -> pl.DataFrame:
        """The changes since the batch began, with `_own` for the batch's."""
        changes = read_changes(self.reader, table, self._since)
        return changes.with_columns(_own=pl.col("_at").is_in(self._revisions.implode()))

    def _created(self, table: sa.Table) -> pl.Series:
        """The rows that the batch inserted, even those that have since been deleted."""
        if not self.is_active(table):
            return NONE
        deleted = self.changes(table).filter(pl.col("revision_id").is_in(self._revisions.implode()))
        return pl.concat([self.reader.read(table, ["id"], revision_id=self._revisions)["id"], deleted["id"]])

    def updated(self, table: sa.Table, *columns: str) -> pl.Series:
        """The rows in which the batch overwrote any of these columns."""
        own = self.changes(table).filter("_own", ~pl.col("_deleted"))
        return own.filter(pl.any_horizontal(map(has, columns)))["id"]

    def written(self, table: sa.Table, column: str) -> pl.Series:
        return pl.concat([self.created(table), self.updated(table, column)])

    def values(self, table: sa.Table, column: str, **equal: object) -> pl.Series:
        return self.reader.read(table, [column], **equal)[column].drop_nulls().unique()

    def later_writers(
        self, column: sa.Column[int], values: pl.Series, *also: sa.ColumnElement[bool]
    ) -> set[int]:
        """The revisions since the batch began that wrote a row which has, or had, one of these values."""
        table = column.table
        if values.is_empty() or not self.is_active(table):
            return set()
        changes = self.changes(table)
        select = sa.select(table.c.id, table.c.revision_id).where(self.reader.among(column, values), *also)
        rows = self.reader.query(
            select if changes.height else select.where(table.c.revision_id > self._first)
        )
        if not also:
            former = changes.filter(pl.col(column.name).is_in(values.implode()))
            rows = pl.concat([rows, former.select(rows.columns)])
        inserts = rows.filter(pl.col("revision_id") > self._first)["revision_id"].unique()
        return {*inserts, *changes.join(rows, on="id", how="semi")["_at"].unique()}


def dependents(reader: Reader, batch_id: int) -> set[int]:
    """The other batches that refer to, overwrote or computed from what this one wrote."""
    revisions = reader.read(schema.revision, ["id", "batch_id"])
    own = revisions.filter(batch_id=batch_id)["id"]
    if revisions.filter(pl.col("id") > own[0], pl.col("batch_id") != batch_id).is_empty():
        return set()
    footprint = Footprint(reader, own)
    found: set[int] = set()
    for table in filter(footprint.is_active, ENTITIES):
        found |= _overwriters(footprint, table) | _in_the_way(footprint, table)
        for column in referrers(table):
            if footprint.is_active(column.table):
                found |= footprint.later_writers(column, footprint.created(table))
    for reliances in (_on_speakers, _on_audio, _on_vectors, _on_systems, _on_trials):
        for reliance in reliances(footprint):
            found |= footprint.later_writers(*reliance)
    return set(revisions.filter(pl.col("id").is_in(list(found)))["batch_id"]) - {batch_id}


def _overwriters(footprint: Footprint, table: sa.Table) -> set[int]:
    """The revisions that updated or deleted a row that the batch had written."""
    changes = footprint.changes(table)
    if changes["_own"].all():
        return set()
    written = pl.concat([footprint.created(table), changes.filter("_own")["id"]])
    return set(changes.filter(pl.col("id").is_in(written.implode()))["_at"].unique())


def _in_the_way(footprint: Footprint, table: sa.Table) -> set[int]:
    """The revisions that took the key of a row to be restored, or deleted what it refers to."""
    own = footprint.changes(table).filter("_own")
    found: set[int] = set()
    if own.height:
        for name, parent in parents(table).items():
            gone = footprint.changes(parent).filter("_deleted", pl.col("id").is_in(own[name].implode()))
            found.update(gone["_at"].unique())
    if (key := table.info["key"]) and (deleted := own.filter("_deleted")).height:
        takers = footprint.reader.matching(table, deleted.select(key), ["id"])["id"]
        found |= footprint.later_writers(table.c.id, takers)
    return found


# What follows is dependence that no foreign key shows.


def _on_speakers(footprint: Footprint) -> Iterator[Reliance]:
    """Truths are checked against who spoke, and twins, training and calibration go by speaker."""
    utterance, trial, score = schema.utterance, schema.trial, schema.score
    relabelled = footprint.updated(utterance, "speaker_id")
    for column in (trial.c.a_id, trial.c.b_id, schema.trial_item.c.utterance_id):
        yield column, relabelled
    yield schema.twin_member.c.utterance_id, relabelled
    yield utterance.c.source_id, relabelled
    calibrated = footprint.reader.among(score.c.system_id, list(_settings(footprint, "calibrates")))
    yield score.c.a_id, relabelled, calibrated
    yield score.c.b_id, relabelled, calibrated
    if footprint.is_active(schema.trained):
        heard = footprint.written(utterance, "speaker_id")
        yield schema.training_speaker.c.speaker_id, footprint.values(utterance, "speaker_id", id=heard)


def _on_audio(footprint: Footprint) -> Iterator[Reliance]:
    """Vectors, measurements and clips come from the audio that an utterance then had."""
    utterance = schema.utterance
    moved = footprint.updated(utterance, "recording_id", "start_s", "end_s", "channel")
    replaced = footprint.values(utterance, "id", recording_id=footprint.updated(schema.recording, "checksum"))
    for column in (schema.embedding.c.utterance_id, schema.measurement.c.utterance_id, utterance.c.source_id):
        yield column, pl.concat([moved, replaced])


def _on_vectors(footprint: Footprint) -> Iterator[Reliance]:
    """Scores, twins and back ends come from one model's vectors, and an enrolment's from its members'."""
    reader, score, member = footprint.reader, schema.score, schema.enrolment_member
    if not any(map(footprint.is_active, (score, schema.twin, schema.trained))):
        return
    enrolled = footprint.values(member, "enrolment_id", id=footprint.created(member))
    vectors = reader.read(
        schema.embedding, ["model_id", "utterance_id"], id=footprint.written(schema.embedding, "vector")
    )
    for model in footprint.values(schema.model, "id"):
        embedded = vectors.filter(model_id=model)["utterance_id"]
        voices = pl.concat(
            [embedded, enrolled, footprint.values(member, "enrolment_id", utterance_id=embedded)]
        )
        computed = reader.among(score.c.system_id, footprint.values(schema.system, "id", model_id=model))
        yield score.c.a_id, voices, computed
        yield score.c.b_id, voices, computed
        speakers = footprint.values(schema.utterance, "speaker_id", id=embedded)
        yield schema.twin.c.speaker_a_id, speakers, schema.twin.c.model_id == model
        yield schema.twin.c.speaker_b_id, speakers, schema.twin.c.model_id == model
        trained = footprint.values(schema.training_speaker, "trained_id", speaker_id=speakers)
        yield schema.trained.c.id, trained, schema.trained.c.model_id == model


def _on_systems(footprint: Footprint) -> Iterator[Reliance]:
    """A system's settings name its back end, its cohort, or the system that it calibrates."""
    reader, score = footprint.reader, schema.score
    trained = footprint.created(schema.trained)
    users = [
        system
        for kind in ("plda", "cohort")
        for system, used in _settings(footprint, kind).items()
        if used["id"] in trained
    ]
    yield score.c.system_id, pl.Series(users, dtype=pl.Int64)
    networks = footprint.values(schema.trained, "name", id=trained, model_id=None)
    yield schema.embedding.c.model_id, footprint.values(schema.model, "id", name=networks)
    for system, source in _settings(footprint, "calibrates").items():
        scored = reader.read(score, ["study_id"], system_id=source, id=footprint.written(score, "value"))
        yield score.c.study_id, scored["study_id"].unique(), score.c.system_id == system


def _on_trials(footprint: Footprint) -> Iterator[Reliance]:
    """A response means what its trial and its study's scales meant when it was stored."""
    response = schema.response
    identifying = ("key", "stimuli", "condition", "lineup_size")
    yield response.c.trial_id, footprint.updated(schema.trial, *identifying)
    for scale in ("confidence", "rating"):
        studies = footprint.updated(schema.study, f"{scale}_min", f"{scale}_max")
        listeners = footprint.values(schema.listener, "id", study_id=studies)
        yield response.c.listener_id, listeners, response.c[scale].is_not(None)


def _settings(footprint: Footprint, name: str) -> dict[int, Any]:
    """One setting of each system that has it."""
    systems = footprint.reader.read(schema.system, ["id", "settings"]).drop_nulls()
    settings = {system: json.loads(text) for system, text in systems.iter_rows()}
    return {system: values[name] for system, values in settings.items() if name in values}
