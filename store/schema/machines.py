"""Machine listening: models and their vectors, systems and their scores, and voice twins."""

import sqlalchemy as sa

from .base import check, entity, finite, flag, integer, number, one_of, reference, text

SCALES = ("similarity", "distance", "llr", "log10_lr", "lr")

# `family` is the kind of network that `embed` ran, or `imported`.
model = entity(
    "model",
    text("name"),
    text("source", private=True),
    text("weights_hash", optional=True),
    text("precision"),
    text("preprocessing", optional=True),
    integer("dimensions"),
    text("family"),
    check("dimensions", "dimensions > 0"),
    key=("name",),
)

# Little-endian float32.
embedding = entity(
    "embedding",
    reference("model_id", "model"),
    reference("utterance_id", "utterance"),
    sa.Column("vector", sa.LargeBinary, nullable=False),
    check("float32", "length(vector) > 0 AND length(vector) % 4 = 0"),
    key=("model_id", "utterance_id"),
    published=False,
)

# A back end or network fitted here. `model` is the one whose vectors a back end takes.
# Settings are JSON, and parameters an NPZ archive.
trained = entity(
    "trained",
    text("name"),
    text("kind"),
    reference("corpus_id", "corpus"),
    reference("model_id", "model", optional=True),
    text("settings"),
    sa.Column("parameters", sa.LargeBinary, nullable=False),
    key=("name",),
    published=False,
)

training_speaker = entity(
    "training_speaker",
    reference("trained_id", "trained"),
    reference("speaker_id", "speaker"),
    key=("trained_id", "speaker_id"),
    published=False,
)

# An imported system has no back end, and one that fuses others has no model. Settings are JSON.
# `with_listeners` marks a fusion that has listeners' answers among its sources.
system = entity(
    "system",
    text("name"),
    text("scale"),
    reference("model_id", "model", optional=True),
    text("backend", optional=True),
    text("settings", optional=True, private=True),
    sa.Column("with_listeners", sa.Boolean),
    one_of("scale", SCALES),
    check("bound", "model_id IS NULL OR backend IS NOT NULL"),
    key=("name",),
)

score = entity(
    "score",
    reference("study_id", "study"),
    reference("system_id", "system"),
    reference("a_id", "utterance"),
    reference("b_id", "utterance"),
    number("value"),
    finite("value"),
    key=("study_id", "system_id", "a_id", "b_id"),
)

# `suspect` marks a pair as close as a speaker is to themselves.
twin = entity(
    "twin",
    reference("model_id", "model"),
    reference("speaker_a_id", "speaker"),
    reference("speaker_b_id", "speaker"),
    number("epsilon"),
    number("distance"),
    flag("suspect"),
    finite("epsilon"),
    finite("distance"),
    check("two_speakers", "speaker_a_id <> speaker_b_id"),
    key=("model_id", "speaker_a_id", "speaker_b_id"),
)

# The recordings in a twin pair's cluster.
twin_member = entity(
    "twin_member",
    reference("twin_id", "twin"),
    reference("utterance_id", "utterance"),
    key=("twin_id", "utterance_id"),
    part_of="twin_id",
)
