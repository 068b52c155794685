"""Keep the running order, questions, suspects, spoofs, rules of exclusion, and which file supplied a row."""

import json

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
QUESTIONS = "question = 'identity' OR question = 'likeness'"
TASKS = "task = 'same_different' OR task = 'lineup' OR task = 'sort' OR task = 'odd_one_out'"


def upgrade() -> None:
    _add_spans()
    _add_tables()
    _add_columns()
    op.execute(
        "UPDATE model SET family = CASE WHEN weights_hash IS NULL THEN 'imported' "
        "WHEN source = 'phonetic' THEN 'phonetic' WHEN substr(source, 1, 8) = 'trained:' THEN 'trained' "
        "ELSE 'speechbrain' END"
    )
    with op.batch_alter_table("model") as model:
        model.alter_column("family", nullable=False)
    # Format 0001 took some MP3s' lengths from a guess. Without a time, the next scan decodes them again.
    op.execute("UPDATE recording SET modified_ns = 0 WHERE lower(path) LIKE '%.mp3'")
    _recover_exclusions()


def _add_spans() -> None:
    connection = op.get_bind()
    columns = sa.inspect(connection).get_multi_columns()
    spans = op.create_table(
        "span",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        _reference("revision"),
        _required("table_name", sa.Text),
        _required("first_id", sa.BigInteger),
        _required("last_id", sa.BigInteger),
    )
    op.create_index(None, "span", ["revision_id"])
    found = [
        {"table_name": table, **row}
        for table in connection.exec_driver_sql("SELECT name FROM counter ORDER BY name").scalars().all()
        if any(column["name"] == "revision_id" for column in columns[None, table])
        for row in connection.exec_driver_sql(
            f'SELECT revision_id, min(id) AS first_id, max(id) AS last_id FROM "{table}" GROUP BY revision_id'
        ).mappings()
    ]
    if found:
        op.bulk_insert(spans, [{"id": number, **row} for number, row in enumerate(found, 1)])
        op.execute(f"INSERT INTO counter VALUES ('span', {len(found)})")


def _add_tables() -> None:
    _create_entity(
        "exclusion_rule",
        _reference("study"),
        _required("filters", sa.Text),
        sa.Column("task", sa.Text),
        sa.Column("reason", sa.Text),
        sa.CheckConstraint(TASKS, "task_known"),
    )
    _create_entity(
        "response_attribute",
        _reference("response"),
        _required("name", sa.Text),
        _required("value", sa.Text),
        sa.UniqueConstraint("response_id", "name"),
    )
    _create_entity(
        "listen",
        _reference("response"),
        _required("position", sa.BigInteger),
        _required("count", sa.BigInteger),
        sa.CheckConstraint("position >= 0 AND count >= 0", "counts"),
        sa.UniqueConstraint("response_id", "position"),
    )
    _create_entity(
        "protocol",
        _reference("study"),
        _required("version", sa.BigInteger),
        _required("settings", sa.Text),
        sa.Column("recruiting", sa.Text),
        sa.UniqueConstraint("study_id", "version"),
    )
    _create_entity(
        "stimulus_folder",
        _reference("study"),
        _reference("utterance"),
        _required("folder", sa.Text),
        sa.UniqueConstraint("study_id", "utterance_id"),
    )
    _create_entity(
        "source",
        _required("name", sa.Text),
        _required("checksum", sa.Text),
        _required("replaced", sa.Boolean),
    )
    _create_entity(
        "supply",
        _reference("source"),
        _required("table_name", sa.Text),
        _required("column_name", sa.Text),
        _required("row_ids", sa.LargeBinary),
        sa.UniqueConstraint("source_id", "table_name", "column_name"),
    )


def _add_columns() -> None:
    op.add_column("model", sa.Column("family", sa.Text))
    with op.batch_alter_table("system") as system:
        system.add_column(sa.Column("with_listeners", sa.Boolean))
        system.drop_constraint("bound", type_="check")
        system.create_check_constraint("bound", "model_id IS NULL OR backend IS NOT NULL")
        system.drop_constraint("scale_known", type_="check")
        system.create_check_constraint(
            "scale_known",
            "scale = 'similarity' OR scale = 'distance' OR scale = 'llr' "
            "OR scale = 'log10_lr' OR scale = 'lr'",
        )
    with op.batch_alter_table("study") as study:
        study.add_column(sa.Column("question", sa.Text))
        study.create_check_constraint("question_known", QUESTIONS)
    # Trials without a key may now differ in their attributes alone, which an index cannot see.
    op.drop_index("uq_trial_plain", "trial")
    op.drop_index("uq_trial_condition", "trial")
    op.drop_index("ix_trial_study_id_stimuli", "trial")
    with op.batch_alter_table("trial") as trial:
        trial.add_column(sa.Column("question", sa.Text))
        trial.add_column(sa.Column("suspect_position", sa.BigInteger))
        trial.drop_constraint("truth_known", type_="check")
        trial.create_check_constraint(
            "truth_known", "truth = 'same' OR truth = 'different' OR truth = 'spoof'"
        )
        trial.drop_constraint("task_known", type_="check")
        trial.create_check_constraint("task_known", TASKS)
        trial.create_check_constraint("question_known", QUESTIONS)
        trial.create_check_constraint("suspect_position", "suspect_position BETWEEN 1 AND lineup_size")
    op.create_index(None, "trial", ["study_id"])
    op.create_index(None, "trial", ["stimuli", "study_id"])
    with op.batch_alter_table("exclusion") as exclusion:
        exclusion.alter_column("task", nullable=True)
        exclusion.drop_constraint("task_known", type_="check")
        exclusion.create_check_constraint("task_known", TASKS)
    with op.batch_alter_table("response") as response:
        response.add_column(sa.Column("trial_number", sa.BigInteger))
        response.add_column(sa.Column("answered_at", sa.Text))
        response.create_check_constraint("trial_number", "trial_number >= 0")
    with op.batch_alter_table("placement") as placement:
        placement.add_column(sa.Column("listens", sa.BigInteger))
        placement.create_check_constraint("listens", "listens >= 0")


def _recover_exclusions() -> None:
    """Format 0001 wrote an exclusion from all tasks as a row for each. Its batch tells what was meant."""
    connection = op.get_bind()
    batches = connection.exec_driver_sql(
        "SELECT revision.id, arguments FROM batch JOIN revision ON batch_id = batch.id "
        "WHERE command = 'exclude'"
    )
    for revision_id, arguments in batches.all():
        if not json.loads(arguments).get("task"):
            widen = sa.text("UPDATE exclusion SET task = NULL WHERE revision_id = :id")
            connection.execute(widen, {"id": revision_id})


def _required(name: str, kind: type[sa.types.TypeEngine]) -> sa.Column:
    return sa.Column(name, kind, nullable=False)


def _reference(table: str) -> sa.Column:
    return sa.Column(f"{table}_id", ID, sa.ForeignKey(f"{table}.id"), nullable=False)


def _create_entity(name: str, *items: SchemaItem) -> None:
    identifier = sa.Column("id", ID, primary_key=True, autoincrement=False)
    op.create_table(name, identifier, *items, _reference("revision"))
