"""The system of record's tables, for SQLite and PostgreSQL alike."""

from ..tasks import TASKS
from .base import metadata
from .machines import SCALES, embedding, model, score, system, trained, training_speaker, twin, twin_member
from .provenance import batch, change, counter, identity, revision, source, supply, withdrawal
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
    QUESTIONS,
    TRUTHS,
    exclusion,
    exclusion_rule,
    listen,
    listener,
    listener_attribute,
    placement,
    response,
    response_attribute,
    study,
    study_corpus,
    trial,
    trial_attribute,
    trial_item,
)

# The migrations, oldest first. Stated here so that opening a store need not import Alembic.
FORMATS = ("0001", "0002")
VERSION = FORMATS[-1]

__all__ = [
    "FORMATS",
    "QUESTIONS",
    "SCALES",
    "TASKS",
    "TRUTHS",
    "VERSION",
    "batch",
    "change",
    "corpus",
    "counter",
    "embedding",
    "enrolment_member",
    "exclusion",
    "exclusion_rule",
    "failure",
    "identity",
    "listen",
    "listener",
    "listener_attribute",
    "measurement",
    "metadata",
    "model",
    "placement",
    "recording",
    "response",
    "response_attribute",
    "revision",
    "score",
    "source",
    "speaker",
    "speaker_attribute",
    "speaker_measurement",
    "study",
    "study_corpus",
    "supply",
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
