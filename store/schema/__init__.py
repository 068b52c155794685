"""The system of record's tables, for SQLite and PostgreSQL alike."""

from .base import metadata
from .machines import SCALES, embedding, model, score, system, trained, training_speaker, twin, twin_member
from .provenance import batch, change, counter, identity, revision, withdrawal
from .speech import (
    corpus,
    enrolment_member,
    failure,
    measurement,
    recording,
    speaker,
    speaker_attribute,
    speaker_measurement,
    utterance,
    utterance_attribute,
)
from .studies import (
    TASKS,
    exclusion,
    listener,
    listener_attribute,
    placement,
    response,
    study,
    study_corpus,
    trial,
    trial_attribute,
    trial_item,
)

# The newest migration. Stated here so that opening a store need not import Alembic.
VERSION = "0001"

__all__ = [
    "SCALES",
    "TASKS",
    "VERSION",
    "batch",
    "change",
    "corpus",
    "counter",
    "embedding",
    "enrolment_member",
    "exclusion",
    "failure",
    "identity",
    "listener",
    "listener_attribute",
    "measurement",
    "metadata",
    "model",
    "placement",
    "recording",
    "response",
    "revision",
    "score",
    "speaker",
    "speaker_attribute",
    "speaker_measurement",
    "study",
    "study_corpus",
    "system",
    "trained",
    "training_speaker",
    "trial",
    "trial_attribute",
    "trial_item",
    "twin",
    "twin_member",
    "utterance",
    "utterance_attribute",
    "withdrawal",
]
