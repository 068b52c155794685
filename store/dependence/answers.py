"""What rests on listeners' answers: a back end fitted to them, its scores, and a fusion that has them."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from .. import schema
from ..reader import Reader
from ..schema import listener, response, score, trained, trial, utterance
from .footprint import Footprint, Reliance

LISTENERS = "listeners"  # the `kind` of such a back end, and its key in a system's settings

# New rows of these tables can change whose answers count.
STANDINGS = {table.name for table in (schema.exclusion, schema.exclusion_rule, schema.listener_attribute)}


def fitted_backends(reader: Reader, changes: pl.DataFrame) -> list[dict[str, Any]]:
    """The `id`, `name` and settings of each, with those that these changes deleted and `undo` may restore."""
    columns = ["id", "name", "settings"]
    deleted = changes.filter("_deleted", kind=LISTENERS).select(columns)
    rows = pl.concat([reader.read(trained, columns, kind=LISTENERS), deleted])
    return [{"id": number, "name": name, **json.loads(text)} for number, name, text in rows.iter_rows()]


def fitted_systems(reader: Reader, **equal: str) -> pl.Series:
    """The systems that score with such a back end, of this `name` or fitted to this `study`."""
    rows = reader.read(schema.system, ["id", "settings"]).drop_nulls().iter_rows()
    used = {system: json.loads(text).get(LISTENERS) for system, text in rows}
    return pl.Series(
        [n for n, each in used.items() if each and equal.items() <= each.items()], dtype=pl.Int64
    )


def fused_systems(reader: Reader) -> pl.Series:
    """The systems that have listeners' answers among their sources."""
    return reader.read(schema.system, ["id"], with_listeners=True)["id"]


def backend_with_scores(reader: Reader, backend_id: int, name: str) -> Iterator[Reliance]:
    ids = pl.Series([backend_id])
    yield score.c.system_id, fitted_systems(reader, name=name)
    yield schema.training_speaker.c.trained_id, ids
    yield trained.c.id, ids


def results_of_answers(written: Footprint) -> Iterator[Reliance]:
    """They go when answers are corrected, removed or excluded. Further answers leave them standing."""
    reader = written.reader
    backends, fused = fitted_backends(reader, written.changes(trained)), fused_systems(reader)
    if not backends and fused.is_empty() and fitted_systems(reader).is_empty():
        return
    studies = _answered_otherwise(written)
    yield score.c.study_id, studies, reader.among(score.c.system_id, fused)
    names = written.values(schema.study, "name", id=studies).to_list()
    for name in names:  # A package brings such scores without their back end.
        yield score.c.system_id, fitted_systems(reader, study=name)
    for backend in backends:
        voices = _with_other_cues(written, backend["cues"])
        if backend["study"] in names or _has_any(written, backend["study"], voices):
            yield from backend_with_scores(reader, backend["id"], backend["name"])
        systems = reader.among(score.c.system_id, fitted_systems(reader, name=backend["name"]))
        yield score.c.a_id, voices, systems
        yield score.c.b_id, voices, systems


def _answered_otherwise(written: Footprint) -> pl.Series:
    """The studies in which other answers count than before, or the answers have another truth."""

    def added(table: Any, owner: Any) -> pl.Series:
        """The owners that gained rows. A new owner has no part in anything that was computed earlier."""
        ids = written.values(table, f"{owner.name}_id", id=written.created(table))
        return ids.filter(~ids.is_in(written.created(owner).implode())) if len(ids) else ids

    regrouped = written.written(schema.placement, "group_label", "response_id")["response_id"]
    corrected = written.updated(response, "choice", "rating", "confidence")
    listeners = [
        written.written(response, "answer", "listener_id")["listener_id"],
        written.values(response, "listener_id", id=pl.concat([regrouped, corrected])),
        added(schema.exclusion, listener),
    ]
    described = [
        written.written(schema.listener_attribute, "value", "listener_id")["listener_id"],
        added(schema.listener_attribute, listener),
    ]
    ruled = written.values(schema.exclusion_rule, "study_id")
    return pl.concat(
        [
            written.values(listener, "study_id", id=pl.concat(listeners)),
            written.values(listener, "study_id", id=pl.concat(described), study_id=ruled),
            written.written(listener, "key", "study_id")["study_id"],
            written.values(trial, "study_id", id=written.updated(trial, "truth")),
            added(schema.exclusion_rule, schema.study),
        ]
    )


def _with_other_cues(written: Footprint, cues: dict[str, list[str]]) -> pl.Series:
    """The stimuli whose speaker, or whose vectors or measurements among these cues, have changed."""
    member, used = schema.enrolment_member, pl.col("name").is_in(cues["measurements"])
    models = written.values(schema.model, "id", name=cues["models"])
    vectors = written.written(schema.embedding, "vector", "model_id", "utterance_id")
    speakers = written.written(schema.speaker_measurement, "value", "name", "speaker_id").filter(used)
    ids = pl.concat(
        [
            vectors.filter(pl.col("model_id").is_in(models.implode()))["utterance_id"],
            written.written(schema.measurement, "value", "name", "utterance_id").filter(used)["utterance_id"],
            written.values(utterance, "id", speaker_id=speakers["speaker_id"]),
            written.updated(utterance, "speaker_id"),
        ]
    )
    return pl.concat(
        [
            ids,
            written.values(utterance, "id", source_id=ids),
            written.values(member, "enrolment_id", utterance_id=ids),
            written.values(member, "enrolment_id", id=written.created(member)),
            written.written(member, "utterance_id", "enrolment_id")["enrolment_id"],
        ]
    ).unique()


def _has_any(written: Footprint, study: str, voices: pl.Series) -> bool:
    """Whether a study's trials have any of these stimuli."""
    listing = written.values(schema.trial_item, "trial_id", utterance_id=voices)
    study_id = written.values(schema.study, "id", name=study)
    ways = ({"id": listing}, {"a_id": voices}, {"b_id": voices})
    return any(len(written.values(trial, "study_id", study_id=study_id, **way)) for way in ways)
