"""Corpora: speakers, their recordings and utterances, and what was measured of them."""

import sqlalchemy as sa

from .base import attributes, check, entity, finite, integer, number, one_of, reference, text

corpus = entity("corpus", text("name"), key=("name",))

speaker = entity(
    "speaker",
    reference("corpus_id", "corpus"),
    text("key"),
    text("sex", optional=True),
    number("age", optional=True),
    text("age_band", optional=True),
    text("variety", optional=True),
    check("age_plausible", "age BETWEEN 0 AND 150"),
    key=("corpus_id", "key"),
)
speaker_attribute = attributes("speaker")

# The path is absolute. Size and modification time only tell when the checksum is worth recomputing.
recording = entity(
    "recording",
    reference("corpus_id", "corpus"),
    text("path"),
    text("checksum"),
    integer("sample_rate"),
    integer("samples"),
    integer("channels"),
    integer("size_bytes"),
    integer("modified_ns"),
    check("shape", "sample_rate > 0 AND samples >= 0 AND channels > 0"),
    key=("corpus_id", "path"),
    published=False,
)

# The span is in seconds, because a manifest can arrive before its audio and so without a rate.
# A NULL channel means all of them, which must then be near-identical.
# A clip is a stimulus cut from its `source`; an enrolment has members and no audio.
utterance = entity(
    "utterance",
    reference("corpus_id", "corpus"),
    text("key"),
    sa.Column("kind", sa.Text, nullable=False, server_default="speech"),
    reference("speaker_id", "speaker", optional=True),
    reference("recording_id", "recording", optional=True),
    reference("source_id", "utterance", optional=True),
    integer("channel", optional=True),
    number("start_s", optional=True),
    number("end_s", optional=True),
    text("session", optional=True),
    text("text", optional=True),
    one_of("kind", ("speech", "clip", "enrolment")),
    check("span", "start_s >= 0 AND end_s > start_s"),
    finite("end_s"),
    check("channel", "channel >= 0"),
    check("enrolment_without_audio", "kind <> 'enrolment' OR recording_id IS NULL"),
    sa.Index(None, "speaker_id"),
    key=("corpus_id", "key"),
)
utterance_attribute = attributes("utterance")

enrolment_member = entity(
    "enrolment_member",
    reference("enrolment_id", "utterance"),
    reference("utterance_id", "utterance"),
    key=("enrolment_id", "utterance_id"),
)


OWN_METHOD = "earwitness"  # the method of the measurements that `measure` makes


def _measurements(name: str, owner: str) -> sa.Table:
    return entity(
        name,
        reference(f"{owner}_id", owner),
        text("name"),
        text("method"),
        number("value"),
        finite("value"),
        key=(f"{owner}_id", "name", "method"),
    )


measurement = _measurements("measurement", "utterance")
speaker_measurement = _measurements("speaker_measurement", "speaker")

# A file or utterance that an audio job could not use. The subject is a path or an utterance's key.
failure = entity(
    "failure",
    reference("corpus_id", "corpus"),
    text("job"),
    text("subject"),
    text("reason"),
    key=("corpus_id", "job", "subject"),
    published=False,
)
