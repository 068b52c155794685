"""Create the schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "batch",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("arguments", sa.Text(), nullable=False),
        sa.Column("inputs", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Text(), nullable=False),
        sa.Column("undone_at", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batch")),
        info={"published": True},
    )
    op.create_table(
        "counter",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("last_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_counter")),
    )
    op.create_table(
        "identity",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_identity")),
    )
    op.create_table(
        "withdrawal",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.CheckConstraint(
            "kind = 'listener' OR kind = 'speaker' OR kind = 'utterance' OR kind = 'trial' OR kind = 'label'",
            name=op.f("ck_withdrawal_kind_known"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_withdrawal")),
        sa.UniqueConstraint("kind", "digest", name=op.f("uq_withdrawal_kind_digest")),
    )
    op.create_table(
        "revision",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("batch_id", ID, nullable=False),
        sa.Column("rewrites", sa.Boolean(), nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["batch_id"], ["batch.id"], name=op.f("fk_revision_batch_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_revision")),
        info={"published": True},
    )
    op.create_table(
        "change",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("row_id", sa.BigInteger(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("old", sa.Text(), nullable=False),
        sa.CheckConstraint("action = 'update' OR action = 'delete'", name=op.f("ck_change_action_known")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_change_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_change")),
    )
    with op.batch_alter_table("change", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_change_revision_id"), ["revision_id"], unique=False)

    op.create_table(
        "corpus",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_corpus_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_corpus")),
        sa.UniqueConstraint("name", name=op.f("uq_corpus_name")),
        info={"key": ("name",), "published": True, "entity": True},
    )
    op.create_table(
        "model",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("weights_hash", sa.Text(), nullable=True),
        sa.Column("precision", sa.Text(), nullable=False),
        sa.Column("preprocessing", sa.Text(), nullable=True),
        sa.Column("dimensions", sa.BigInteger(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("dimensions > 0", name=op.f("ck_model_dimensions")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_model_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_model")),
        sa.UniqueConstraint("name", name=op.f("uq_model_name")),
        info={"key": ("name",), "published": True, "entity": True},
    )
    op.create_table(
        "study",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("confidence_min", sa.Double(), nullable=True),
        sa.Column("confidence_max", sa.Double(), nullable=True),
        sa.Column("rating_min", sa.Double(), nullable=True),
        sa.Column("rating_max", sa.Double(), nullable=True),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("confidence_min < confidence_max", name=op.f("ck_study_confidence_scale")),
        sa.CheckConstraint("rating_min < rating_max", name=op.f("ck_study_rating_scale")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_study_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_study")),
        sa.UniqueConstraint("name", name=op.f("uq_study_name")),
        info={"key": ("name",), "published": True, "entity": True},
    )
    op.create_table(
        "failure",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("corpus_id", ID, nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["corpus_id"], ["corpus.id"], name=op.f("fk_failure_corpus_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_failure_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_failure")),
        sa.UniqueConstraint("corpus_id", "job", "subject", name=op.f("uq_failure_corpus_id_job_subject")),
        info={"key": ("corpus_id", "job", "subject"), "published": False, "entity": True},
    )
    op.create_table(
        "listener",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("study_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_listener_revision_id")),
        sa.ForeignKeyConstraint(["study_id"], ["study.id"], name=op.f("fk_listener_study_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_listener")),
        sa.UniqueConstraint("study_id", "key", name=op.f("uq_listener_study_id_key")),
        info={"key": ("study_id", "key"), "published": True, "entity": True},
    )
    op.create_table(
        "recording",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("corpus_id", ID, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("sample_rate", sa.BigInteger(), nullable=False),
        sa.Column("samples", sa.BigInteger(), nullable=False),
        sa.Column("channels", sa.BigInteger(), nullable=False),
        sa.Column("size_bytes", sa.BigInteger(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint(
            "sample_rate > 0 AND samples >= 0 AND channels > 0", name=op.f("ck_recording_shape")
        ),
        sa.ForeignKeyConstraint(["corpus_id"], ["corpus.id"], name=op.f("fk_recording_corpus_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_recording_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recording")),
        sa.UniqueConstraint("corpus_id", "path", name=op.f("uq_recording_corpus_id_path")),
        info={"key": ("corpus_id", "path"), "published": False, "entity": True},
    )
    op.create_table(
        "speaker",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("corpus_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sex", sa.Text(), nullable=True),
        sa.Column("age", sa.Double(), nullable=True),
        sa.Column("age_band", sa.Text(), nullable=True),
        sa.Column("variety", sa.Text(), nullable=True),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("age BETWEEN 0 AND 150", name=op.f("ck_speaker_age_plausible")),
        sa.ForeignKeyConstraint(["corpus_id"], ["corpus.id"], name=op.f("fk_speaker_corpus_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_speaker_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_speaker")),
        sa.UniqueConstraint("corpus_id", "key", name=op.f("uq_speaker_corpus_id_key")),
        info={"key": ("corpus_id", "key"), "published": True, "entity": True},
    )
    op.create_table(
        "study_corpus",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("study_id", ID, nullable=False),
        sa.Column("corpus_id", ID, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["corpus_id"], ["corpus.id"], name=op.f("fk_study_corpus_corpus_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_study_corpus_revision_id")),
        sa.ForeignKeyConstraint(["study_id"], ["study.id"], name=op.f("fk_study_corpus_study_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_study_corpus")),
        sa.UniqueConstraint("study_id", "corpus_id", name=op.f("uq_study_corpus_study_id_corpus_id")),
        info={"key": ("study_id", "corpus_id"), "published": True, "entity": True},
    )
    op.create_table(
        "system",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scale", sa.Text(), nullable=False),
        sa.Column("model_id", ID, nullable=True),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.Column("settings", sa.Text(), nullable=True),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint(
            "scale = 'similarity' OR scale = 'distance' OR scale = 'llr'", name=op.f("ck_system_scale_known")
        ),
        sa.CheckConstraint("(model_id IS NULL) = (backend IS NULL)", name=op.f("ck_system_bound")),
        sa.ForeignKeyConstraint(["model_id"], ["model.id"], name=op.f("fk_system_model_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_system_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_system")),
        sa.UniqueConstraint("name", name=op.f("uq_system_name")),
        info={"key": ("name",), "published": True, "entity": True},
    )
    op.create_table(
        "trained",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("corpus_id", ID, nullable=False),
        sa.Column("model_id", ID, nullable=True),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("parameters", sa.LargeBinary(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["corpus_id"], ["corpus.id"], name=op.f("fk_trained_corpus_id")),
        sa.ForeignKeyConstraint(["model_id"], ["model.id"], name=op.f("fk_trained_model_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_trained_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trained")),
        sa.UniqueConstraint("name", name=op.f("uq_trained_name")),
        info={"key": ("name",), "published": False, "entity": True},
    )
    op.create_table(
        "exclusion",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("listener_id", ID, nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("excluded", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint(
            "task = 'same_different' OR task = 'lineup' OR task = 'sort'",
            name=op.f("ck_exclusion_task_known"),
        ),
        sa.CheckConstraint("NOT excluded OR reason IS NOT NULL", name=op.f("ck_exclusion_explained")),
        sa.ForeignKeyConstraint(["listener_id"], ["listener.id"], name=op.f("fk_exclusion_listener_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_exclusion_revision_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_exclusion")),
        info={"key": (), "published": True, "entity": True},
    )
    op.create_table(
        "listener_attribute",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("listener_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["listener_id"], ["listener.id"], name=op.f("fk_listener_attribute_listener_id")
        ),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revision.id"], name=op.f("fk_listener_attribute_revision_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_listener_attribute")),
        sa.UniqueConstraint("listener_id", "name", name=op.f("uq_listener_attribute_listener_id_name")),
        info={"key": ("listener_id", "name"), "published": True, "entity": True},
    )
    op.create_table(
        "speaker_attribute",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("speaker_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revision.id"], name=op.f("fk_speaker_attribute_revision_id")
        ),
        sa.ForeignKeyConstraint(["speaker_id"], ["speaker.id"], name=op.f("fk_speaker_attribute_speaker_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_speaker_attribute")),
        sa.UniqueConstraint("speaker_id", "name", name=op.f("uq_speaker_attribute_speaker_id_name")),
        info={"key": ("speaker_id", "name"), "published": True, "entity": True},
    )
    op.create_table(
        "speaker_measurement",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("speaker_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint(
            "value BETWEEN -1e308 AND 1e308", name=op.f("ck_speaker_measurement_value_finite")
        ),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revision.id"], name=op.f("fk_speaker_measurement_revision_id")
        ),
        sa.ForeignKeyConstraint(
            ["speaker_id"], ["speaker.id"], name=op.f("fk_speaker_measurement_speaker_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_speaker_measurement")),
        sa.UniqueConstraint(
            "speaker_id", "name", "method", name=op.f("uq_speaker_measurement_speaker_id_name_method")
        ),
        info={"key": ("speaker_id", "name", "method"), "published": True, "entity": True},
    )
    op.create_table(
        "training_speaker",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("trained_id", ID, nullable=False),
        sa.Column("speaker_id", ID, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revision.id"], name=op.f("fk_training_speaker_revision_id")
        ),
        sa.ForeignKeyConstraint(["speaker_id"], ["speaker.id"], name=op.f("fk_training_speaker_speaker_id")),
        sa.ForeignKeyConstraint(["trained_id"], ["trained.id"], name=op.f("fk_training_speaker_trained_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_training_speaker")),
        sa.UniqueConstraint(
            "trained_id", "speaker_id", name=op.f("uq_training_speaker_trained_id_speaker_id")
        ),
        info={"key": ("trained_id", "speaker_id"), "published": False, "entity": True},
    )
    op.create_table(
        "twin",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("model_id", ID, nullable=False),
        sa.Column("speaker_a_id", ID, nullable=False),
        sa.Column("speaker_b_id", ID, nullable=False),
        sa.Column("epsilon", sa.Double(), nullable=False),
        sa.Column("distance", sa.Double(), nullable=False),
        sa.Column("suspect", sa.Boolean(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("distance BETWEEN -1e308 AND 1e308", name=op.f("ck_twin_distance_finite")),
        sa.CheckConstraint("epsilon BETWEEN -1e308 AND 1e308", name=op.f("ck_twin_epsilon_finite")),
        sa.CheckConstraint("speaker_a_id <> speaker_b_id", name=op.f("ck_twin_two_speakers")),
        sa.ForeignKeyConstraint(["model_id"], ["model.id"], name=op.f("fk_twin_model_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_twin_revision_id")),
        sa.ForeignKeyConstraint(["speaker_a_id"], ["speaker.id"], name=op.f("fk_twin_speaker_a_id")),
        sa.ForeignKeyConstraint(["speaker_b_id"], ["speaker.id"], name=op.f("fk_twin_speaker_b_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_twin")),
        sa.UniqueConstraint(
            "model_id",
            "speaker_a_id",
            "speaker_b_id",
            name=op.f("uq_twin_model_id_speaker_a_id_speaker_b_id"),
        ),
        info={"key": ("model_id", "speaker_a_id", "speaker_b_id"), "published": True, "entity": True},
    )
    op.create_table(
        "utterance",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("corpus_id", ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), server_default="speech", nullable=False),
        sa.Column("speaker_id", ID, nullable=True),
        sa.Column("recording_id", ID, nullable=True),
        sa.Column("source_id", ID, nullable=True),
        sa.Column("channel", sa.BigInteger(), nullable=True),
        sa.Column("start_s", sa.Double(), nullable=True),
        sa.Column("end_s", sa.Double(), nullable=True),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint(
            "kind <> 'enrolment' OR recording_id IS NULL", name=op.f("ck_utterance_enrolment_without_audio")
        ),
        sa.CheckConstraint(
            "kind = 'speech' OR kind = 'clip' OR kind = 'enrolment'", name=op.f("ck_utterance_kind_known")
        ),
        sa.CheckConstraint("channel >= 0", name=op.f("ck_utterance_channel")),
        sa.CheckConstraint("end_s BETWEEN -1e308 AND 1e308", name=op.f("ck_utterance_end_s_finite")),
        sa.CheckConstraint("start_s >= 0 AND end_s > start_s", name=op.f("ck_utterance_span")),
        sa.ForeignKeyConstraint(["corpus_id"], ["corpus.id"], name=op.f("fk_utterance_corpus_id")),
        sa.ForeignKeyConstraint(["recording_id"], ["recording.id"], name=op.f("fk_utterance_recording_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_utterance_revision_id")),
        sa.ForeignKeyConstraint(["source_id"], ["utterance.id"], name=op.f("fk_utterance_source_id")),
        sa.ForeignKeyConstraint(["speaker_id"], ["speaker.id"], name=op.f("fk_utterance_speaker_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_utterance")),
        sa.UniqueConstraint("corpus_id", "key", name=op.f("uq_utterance_corpus_id_key")),
        info={"key": ("corpus_id", "key"), "published": True, "entity": True},
    )
    with op.batch_alter_table("utterance", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_utterance_speaker_id"), ["speaker_id"], unique=False)

    op.create_table(
        "embedding",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("model_id", ID, nullable=False),
        sa.Column("utterance_id", ID, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint(
            "length(vector) > 0 AND length(vector) % 4 = 0", name=op.f("ck_embedding_float32")
        ),
        sa.ForeignKeyConstraint(["model_id"], ["model.id"], name=op.f("fk_embedding_model_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_embedding_revision_id")),
        sa.ForeignKeyConstraint(["utterance_id"], ["utterance.id"], name=op.f("fk_embedding_utterance_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_embedding")),
        sa.UniqueConstraint("model_id", "utterance_id", name=op.f("uq_embedding_model_id_utterance_id")),
        info={"key": ("model_id", "utterance_id"), "published": False, "entity": True},
    )
    op.create_table(
        "enrolment_member",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("enrolment_id", ID, nullable=False),
        sa.Column("utterance_id", ID, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["enrolment_id"], ["utterance.id"], name=op.f("fk_enrolment_member_enrolment_id")
        ),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revision.id"], name=op.f("fk_enrolment_member_revision_id")
        ),
        sa.ForeignKeyConstraint(
            ["utterance_id"], ["utterance.id"], name=op.f("fk_enrolment_member_utterance_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_enrolment_member")),
        sa.UniqueConstraint(
            "enrolment_id", "utterance_id", name=op.f("uq_enrolment_member_enrolment_id_utterance_id")
        ),
        info={"key": ("enrolment_id", "utterance_id"), "published": True, "entity": True},
    )
    op.create_table(
        "measurement",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("utterance_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("value BETWEEN -1e308 AND 1e308", name=op.f("ck_measurement_value_finite")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_measurement_revision_id")),
        sa.ForeignKeyConstraint(["utterance_id"], ["utterance.id"], name=op.f("fk_measurement_utterance_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_measurement")),
        sa.UniqueConstraint(
            "utterance_id", "name", "method", name=op.f("uq_measurement_utterance_id_name_method")
        ),
        info={"key": ("utterance_id", "name", "method"), "published": True, "entity": True},
    )
    op.create_table(
        "score",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("study_id", ID, nullable=False),
        sa.Column("system_id", ID, nullable=False),
        sa.Column("a_id", ID, nullable=False),
        sa.Column("b_id", ID, nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("value BETWEEN -1e308 AND 1e308", name=op.f("ck_score_value_finite")),
        sa.ForeignKeyConstraint(["a_id"], ["utterance.id"], name=op.f("fk_score_a_id")),
        sa.ForeignKeyConstraint(["b_id"], ["utterance.id"], name=op.f("fk_score_b_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_score_revision_id")),
        sa.ForeignKeyConstraint(["study_id"], ["study.id"], name=op.f("fk_score_study_id")),
        sa.ForeignKeyConstraint(["system_id"], ["system.id"], name=op.f("fk_score_system_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_score")),
        sa.UniqueConstraint(
            "study_id", "system_id", "a_id", "b_id", name=op.f("uq_score_study_id_system_id_a_id_b_id")
        ),
        info={"key": ("study_id", "system_id", "a_id", "b_id"), "published": True, "entity": True},
    )
    op.create_table(
        "trial",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("study_id", ID, nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("stimuli", sa.Text(), nullable=False),
        sa.Column("a_id", ID, nullable=True),
        sa.Column("b_id", ID, nullable=True),
        sa.Column("condition", sa.Text(), nullable=True),
        sa.Column("item", sa.Text(), nullable=True),
        sa.Column("target_id", ID, nullable=True),
        sa.Column("truth", sa.Text(), nullable=True),
        sa.Column("lineup_size", sa.BigInteger(), nullable=True),
        sa.Column("target_position", sa.BigInteger(), nullable=True),
        sa.Column("declared", sa.Boolean(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint(
            "(task = 'lineup') = (lineup_size IS NOT NULL) AND lineup_size > 0", name=op.f("ck_trial_lineup")
        ),
        sa.CheckConstraint("key IS NOT NULL OR stimuli <> ''", name=op.f("ck_trial_identified")),
        sa.CheckConstraint(
            "task <> 'same_different' OR (a_id IS NULL) = (b_id IS NULL)", name=op.f("ck_trial_pair")
        ),
        sa.CheckConstraint(
            "task = 'same_different' OR task = 'lineup' OR task = 'sort'", name=op.f("ck_trial_task_known")
        ),
        sa.CheckConstraint("truth = 'same' OR truth = 'different'", name=op.f("ck_trial_truth_known")),
        sa.CheckConstraint(
            "target_position BETWEEN 0 AND lineup_size", name=op.f("ck_trial_target_position")
        ),
        sa.ForeignKeyConstraint(["a_id"], ["utterance.id"], name=op.f("fk_trial_a_id")),
        sa.ForeignKeyConstraint(["b_id"], ["utterance.id"], name=op.f("fk_trial_b_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_trial_revision_id")),
        sa.ForeignKeyConstraint(["study_id"], ["study.id"], name=op.f("fk_trial_study_id")),
        sa.ForeignKeyConstraint(["target_id"], ["speaker.id"], name=op.f("fk_trial_target_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trial")),
        info={"key": (), "published": True, "entity": True},
    )
    with op.batch_alter_table("trial", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_trial_study_id_stimuli"), ["study_id", "stimuli"], unique=False)
        batch_op.create_index(
            "uq_trial_condition",
            ["study_id", "stimuli", "task", "condition"],
            unique=True,
            sqlite_where=sa.text("key IS NULL AND condition IS NOT NULL"),
            postgresql_where=sa.text("key IS NULL AND condition IS NOT NULL"),
        )
        batch_op.create_index(
            "uq_trial_key",
            ["study_id", "key", "task"],
            unique=True,
            sqlite_where=sa.text("key IS NOT NULL AND task <> 'sort'"),
            postgresql_where=sa.text("key IS NOT NULL AND task <> 'sort'"),
        )
        batch_op.create_index(
            "uq_trial_plain",
            ["study_id", "stimuli", "task"],
            unique=True,
            sqlite_where=sa.text("key IS NULL AND condition IS NULL"),
            postgresql_where=sa.text("key IS NULL AND condition IS NULL"),
        )
        batch_op.create_index(
            "uq_trial_sort",
            ["study_id", "key", "stimuli"],
            unique=True,
            sqlite_where=sa.text("key IS NOT NULL AND task = 'sort'"),
            postgresql_where=sa.text("key IS NOT NULL AND task = 'sort'"),
        )

    op.create_table(
        "twin_member",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("twin_id", ID, nullable=False),
        sa.Column("utterance_id", ID, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_twin_member_revision_id")),
        sa.ForeignKeyConstraint(["twin_id"], ["twin.id"], name=op.f("fk_twin_member_twin_id")),
        sa.ForeignKeyConstraint(["utterance_id"], ["utterance.id"], name=op.f("fk_twin_member_utterance_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_twin_member")),
        sa.UniqueConstraint("twin_id", "utterance_id", name=op.f("uq_twin_member_twin_id_utterance_id")),
        info={"key": ("twin_id", "utterance_id"), "published": True, "entity": True},
    )
    op.create_table(
        "utterance_attribute",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("utterance_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revision.id"], name=op.f("fk_utterance_attribute_revision_id")
        ),
        sa.ForeignKeyConstraint(
            ["utterance_id"], ["utterance.id"], name=op.f("fk_utterance_attribute_utterance_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_utterance_attribute")),
        sa.UniqueConstraint("utterance_id", "name", name=op.f("uq_utterance_attribute_utterance_id_name")),
        info={"key": ("utterance_id", "name"), "published": True, "entity": True},
    )
    op.create_table(
        "response",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("listener_id", ID, nullable=False),
        sa.Column("trial_id", ID, nullable=False),
        sa.Column("sitting", sa.Text(), nullable=False),
        sa.Column("occurrence", sa.BigInteger(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=True),
        sa.Column("choice", sa.BigInteger(), nullable=True),
        sa.Column("rating", sa.Double(), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=True),
        sa.Column("rt_ms", sa.Double(), nullable=True),
        sa.Column("listens", sa.BigInteger(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("answer = 'same' OR answer = 'different'", name=op.f("ck_response_answer_known")),
        sa.CheckConstraint("answer IS NULL OR choice IS NULL", name=op.f("ck_response_one_answer")),
        sa.CheckConstraint("confidence BETWEEN -1e308 AND 1e308", name=op.f("ck_response_confidence_finite")),
        sa.CheckConstraint(
            "occurrence > 0 AND choice >= 0 AND listens >= 0", name=op.f("ck_response_counts")
        ),
        sa.CheckConstraint("rating BETWEEN -1e308 AND 1e308", name=op.f("ck_response_rating_finite")),
        sa.CheckConstraint("rt_ms BETWEEN 0 AND 1e308", name=op.f("ck_response_time")),
        sa.ForeignKeyConstraint(["listener_id"], ["listener.id"], name=op.f("fk_response_listener_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_response_revision_id")),
        sa.ForeignKeyConstraint(["trial_id"], ["trial.id"], name=op.f("fk_response_trial_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_response")),
        sa.UniqueConstraint(
            "listener_id",
            "trial_id",
            "sitting",
            "occurrence",
            name=op.f("uq_response_listener_id_trial_id_sitting_occurrence"),
        ),
        info={"key": ("listener_id", "trial_id", "sitting", "occurrence"), "published": True, "entity": True},
    )
    op.create_table(
        "trial_attribute",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("trial_id", ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revision.id"], name=op.f("fk_trial_attribute_revision_id")
        ),
        sa.ForeignKeyConstraint(["trial_id"], ["trial.id"], name=op.f("fk_trial_attribute_trial_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trial_attribute")),
        sa.UniqueConstraint("trial_id", "name", name=op.f("uq_trial_attribute_trial_id_name")),
        info={"key": ("trial_id", "name"), "published": True, "entity": True},
    )
    op.create_table(
        "trial_item",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("trial_id", ID, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("utterance_id", ID, nullable=False),
        sa.Column("revision_id", ID, nullable=False),
        sa.CheckConstraint("position BETWEEN 1 AND 999", name=op.f("ck_trial_item_position")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_trial_item_revision_id")),
        sa.ForeignKeyConstraint(["trial_id"], ["trial.id"], name=op.f("fk_trial_item_trial_id")),
        sa.ForeignKeyConstraint(["utterance_id"], ["utterance.id"], name=op.f("fk_trial_item_utterance_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trial_item")),
        sa.UniqueConstraint("trial_id", "position", name=op.f("uq_trial_item_trial_id_position")),
        info={"key": ("trial_id", "position"), "published": True, "entity": True},
    )
    op.create_table(
        "placement",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("response_id", ID, nullable=False),
        sa.Column("utterance_id", ID, nullable=False),
        sa.Column("group_label", sa.Text(), nullable=True),
        sa.Column("revision_id", ID, nullable=False),
        sa.ForeignKeyConstraint(["response_id"], ["response.id"], name=op.f("fk_placement_response_id")),
        sa.ForeignKeyConstraint(["revision_id"], ["revision.id"], name=op.f("fk_placement_revision_id")),
        sa.ForeignKeyConstraint(["utterance_id"], ["utterance.id"], name=op.f("fk_placement_utterance_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_placement")),
        sa.UniqueConstraint(
            "response_id", "utterance_id", name=op.f("uq_placement_response_id_utterance_id")
        ),
        info={"key": ("response_id", "utterance_id"), "published": True, "entity": True},
    )


def downgrade() -> None:
    for table in (
        "placement",
        "trial_item",
        "trial_attribute",
        "response",
        "utterance_attribute",
        "twin_member",
        "trial",
        "score",
        "measurement",
        "enrolment_member",
        "embedding",
        "utterance",
        "twin",
        "training_speaker",
        "speaker_measurement",
        "speaker_attribute",
        "listener_attribute",
        "exclusion",
        "trained",
        "system",
        "study_corpus",
        "speaker",
        "recording",
        "listener",
        "failure",
        "study",
        "model",
        "corpus",
        "change",
        "revision",
        "withdrawal",
        "identity",
        "counter",
        "batch",
    ):
        op.drop_table(table)
