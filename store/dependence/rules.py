"""The dependence that no foreign key shows. Each rule yields the rows that rest on what was written."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..pairs import UNORDERED, needed_pairs
from ..schema import embedding, enrolment_member, measurement, score, trial, twin, utterance
from .answers import LISTENERS, fitted_systems, results_of_answers
from .footprint import Footprint, Reliance

# The tables whose deleted rows the rules look at.
WATCHED = (embedding, enrolment_member, score, schema.training_speaker)


def results_of_audio(written: Footprint) -> Iterator[Reliance]:
    return computed_from_sound(_with_new_sound(written))


def computed_from_sound(ids: pl.Series) -> Iterator[Reliance]:
    """The vectors and measurements that earwitness made of these utterances, and not imported ones."""
    ours = sa.select(schema.model.c.id).where(schema.model.c.weights_hash.is_not(None))
    yield embedding.c.utterance_id, ids, embedding.c.model_id.in_(ours)
    yield measurement.c.utterance_id, ids, measurement.c.method == schema.OWN_METHOD


def results_of_vectors(written: Footprint) -> Iterator[Reliance]:
    """Scores and twins come from one model's vectors, and an enrolment's scores from its members' too."""
    vectors = written.written(embedding, "vector", "model_id", "utterance_id")
    regrouped = written.written(enrolment_member, "utterance_id", "enrolment_id")["enrolment_id"]
    new_members = written.values(enrolment_member, "enrolment_id", id=written.created(enrolment_member))
    for model in written.values(schema.model, "id"):
        embedded = vectors.filter(model_id=model)["utterance_id"]
        enrolments = written.values(enrolment_member, "enrolment_id", utterance_id=embedded)
        voices = pl.concat([embedded, enrolments, regrouped, new_members])
        computed = written.reader.among(
            score.c.system_id, written.values(schema.system, "id", model_id=model)
        )
        yield score.c.a_id, voices, computed
        yield score.c.b_id, voices, computed
        speakers = written.values(utterance, "speaker_id", id=embedded)
        yield twin.c.speaker_a_id, speakers, twin.c.model_id == model
        yield twin.c.speaker_b_id, speakers, twin.c.model_id == model


def results_of_speakers(written: Footprint) -> Iterator[Reliance]:
    """Twins and calibrations go by who spoke, and a calibration by the stated truths as well."""
    reader, relabelled = written.reader, written.updated(utterance, "speaker_id")
    yield twin.c.id, written.values(schema.twin_member, "twin_id", utterance_id=relabelled)
    if systems := list(_settings(written, "calibrates")):
        studies = [written.values(trial, "study_id", id=written.updated(trial, "truth"))]
        for side in ("a_id", "b_id"):
            studies.append(written.values(score, "study_id", system_id=systems, **{side: relabelled}))
        yield score.c.study_id, pl.concat(studies), reader.among(score.c.system_id, systems)


def results_of_systems(written: Footprint) -> Iterator[Reliance]:
    """A system's settings name the systems that it calibrates, or the cohort that it is normalised by."""
    rescaled = written.updated(schema.system, "scale")
    for system, named in _settings(written, "calibrates").items():
        sources = calibrated(named)
        scored = written.written(score, "value", "study_id", "system_id").filter(
            pl.col("system_id").is_in(sources)
        )
        yield score.c.study_id, scored["study_id"], score.c.system_id == system
        if rescaled.is_in(sources).any():
            yield score.c.system_id, pl.Series([system])
    cohorts = written.written(schema.training_speaker, "speaker_id", "trained_id")["trained_id"]
    yield score.c.system_id, _using(written, "cohort", cohorts)


def results_of_trials(written: Footprint) -> Iterator[Reliance]:
    """Scores are computed for the pairs that a study's trials need."""
    reader, system = written.reader, schema.system
    computed = reader.read(system, ["id", "settings"]).drop_nulls()["id"]
    if computed.is_empty() or trial not in written.changed:
        return
    for study in written.written(trial, "stimuli", "study_id")["study_id"]:
        scores = reader.read(score, ["id", "a_id", "b_id"], study_id=study, system_id=computed)
        needed = needed_pairs(reader, study).select(UNORDERED)
        yield score.c.id, scores.with_columns(UNORDERED).join(needed, on=["low", "high"], how="anti")["id"]


def scores_of_trials(written: Footprint) -> Iterator[Reliance]:
    """A study's later scores, even imported ones, are there for the trials that it then had."""
    trials = written.written(trial, "stimuli", "id", "study_id", "a_id", "b_id")
    items = written.written(schema.trial_item, "utterance_id", "trial_id", "utterance_id")
    trials = trials.join(items, left_on="id", right_on="trial_id", how="left")
    for (study,), rows in trials.group_by("study_id"):
        voices = pl.concat([rows["a_id"], rows["b_id"], rows["utterance_id"]]).drop_nulls().unique()
        yield score.c.a_id, voices, score.c.study_id == study, written.reader.among(score.c.b_id, voices)


def trials_of_speakers(written: Footprint) -> Iterator[Reliance]:
    """A trial's truth was checked against who spoke, and a clip has the speaker of its source."""
    relabelled = written.updated(utterance, "speaker_id")
    for column in (trial.c.a_id, trial.c.b_id, schema.trial_item.c.utterance_id, utterance.c.source_id):
        yield column, relabelled


def answers_to_trials(written: Footprint) -> Iterator[Reliance]:
    """A response means what its trial and its study's scales meant when it was stored."""
    response = schema.response
    yield response.c.trial_id, written.updated(trial, *schema.TRIAL_IDENTITY)
    for scale in ("confidence", "rating"):
        studies = written.updated(schema.study, f"{scale}_min", f"{scale}_max")
        listeners = written.values(schema.listener, "id", study_id=studies)
        yield response.c.listener_id, listeners, response.c[scale].is_not(None)


def clips_of_audio(written: Footprint) -> Iterator[Reliance]:
    """A clip was cut where its source then had speech."""
    yield utterance.c.source_id, _with_new_sound(written)


def training(written: Footprint) -> Iterator[Reliance]:
    """What is trained rests on its speakers' utterances or vectors, and what it computed rests on it."""
    trained, heard = schema.trained, schema.training_speaker
    if written.values(trained, "id").is_empty():
        return
    yield heard.c.speaker_id, written.written(utterance, "speaker_id", "speaker_id")["speaker_id"]
    vectors = written.written(embedding, "vector", "model_id", "utterance_id")
    for (model,), rows in vectors.group_by("model_id"):
        speakers = written.values(utterance, "speaker_id", id=rows["utterance_id"])
        yield (
            trained.c.id,
            written.values(heard, "trained_id", speaker_id=speakers),
            trained.c.model_id == model,
        )
    yield score.c.system_id, _using(written, "plda", written.created(trained))
    for name in written.values(trained, "name", id=written.created(trained), kind=LISTENERS):
        yield score.c.system_id, fitted_systems(written.reader, name=name)
    networks = written.values(trained, "name", id=written.created(trained), model_id=None)
    yield embedding.c.model_id, written.values(schema.model, "id", name=networks)


# Results that can be computed again. They are deleted when what they rest on changes.
RESULTS = (
    *(results_of_audio, results_of_vectors, results_of_speakers),
    *(results_of_trials, results_of_answers, results_of_systems),
)
# Users' own data, which a correction is checked against, and which is never deleted for it.
CHECKED = (trials_of_speakers, answers_to_trials)
# A later batch that wrote any of these rows depends on the batch that wrote what they rest on.
ALL = (*RESULTS, *CHECKED, scores_of_trials, clips_of_audio, training)


def calibrated(setting: int | list[int]) -> list[int]:
    """The ids in a system's setting `calibrates`: that of one system, or those of all that it fuses."""
    return setting if isinstance(setting, list) else [setting]


def _with_new_sound(written: Footprint) -> pl.Series:
    """The utterances whose file, span or channel changed. Another path to the same bytes is no change."""
    reader, recording = written.reader, schema.recording
    changed = written.updated(utterance, "recording_id", "start_s", "end_s", "channel")

    def sound(rows: pl.DataFrame) -> pl.DataFrame:
        files = reader.read(recording, ["id", "checksum", "channels"], id=rows["recording_id"].drop_nulls())
        return rows.join(files, left_on="recording_id", right_on="id", how="left").select(
            "id", "checksum", "start_s", "end_s", pl.when(pl.col("channels") > 1).then("channel")
        )

    old, new = sound(written.before(utterance, changed)), sound(reader.read(utterance, id=changed))
    recut = new.join(old, on=new.columns, how="anti", nulls_equal=True)["id"]
    files = written.updated(recording, "checksum", "samples")
    return pl.concat([recut, written.values(utterance, "id", recording_id=files)])


def _using(written: Footprint, kind: str, trained_ids: pl.Series) -> pl.Series:
    """The systems that score with any of these back ends or cohorts."""
    users = [system for system, used in _settings(written, kind).items() if used["id"] in trained_ids]
    return pl.Series(users, dtype=pl.Int64)


def _settings(written: Footprint, name: str) -> dict[int, Any]:
    """One setting of each system that has it."""
    systems = written.reader.read(schema.system, ["id", "settings"]).drop_nulls()
    settings = {system: json.loads(text) for system, text in systems.iter_rows()}
    return {system: values[name] for system, values in settings.items() if name in values}
