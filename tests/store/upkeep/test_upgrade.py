import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import lab
import pytest
import sqlalchemy as sa
from alembic.script import ScriptDirectory
from commands import Commands

from earwitness.store import migrations, schema
from earwitness.store.folder import Store
from earwitness.store.layout import SQLITE
from earwitness.store.snapshot import catalog

FORMATS = Path(__file__).parent.parent / "formats"
VERSIONS = [
    script.revision for script in ScriptDirectory.from_config(migrations.configuration()).walk_revisions()
]

# Recreates a table that others refer to, which on SQLite means dropping it.
RECREATE = """
    with op.batch_alter_table("listener", recreate="always" if SQLITE else "auto") as listener:
        listener.add_column(sa.Column("note", sa.Text))
"""


@pytest.fixture
def next_format(tmp_path, monkeypatch):
    """Installs a migration with the given body, as a later earwitness would have."""

    def install(body):
        folder = shutil.copytree(
            migrations.configuration().get_main_option("script_location"), tmp_path / "m"
        )
        (folder / "versions" / "9999_later.py").write_text(
            "import sqlalchemy as sa\nfrom alembic import op\n"
            f'revision, down_revision = "9999", "{VERSIONS[0]}"\n'
            f'def upgrade():\n    SQLITE = op.get_bind().dialect.name == "sqlite"{body}'
        )
        shipped = migrations.configuration

        def configuration(connection=None):
            config = shipped(connection)
            config.set_main_option("script_location", str(folder))
            return config

        monkeypatch.setattr(migrations, "configuration", configuration)
        monkeypatch.setattr(schema, "VERSION", "9999")
        monkeypatch.setattr(catalog, "fingerprint", lambda: "that of a release with another format")
        monkeypatch.setattr(schema, "FORMATS", (*schema.FORMATS, "9999"))

    return install


def constraints(connection):
    """What Alembic's own comparison leaves out: checks, and the conditions of partial indexes."""
    inspector = sa.inspect(connection)
    return {
        name: (
            sorted((check["name"], check["sqltext"]) for check in inspector.get_check_constraints(name)),
            sorted(
                (index["name"], [str(value) for value in index.get("dialect_options", {}).values()])
                for index in inspector.get_indexes(name)
            ),
        )
        for name in schema.metadata.tables
    }


def version_table(connection):
    key = sa.inspect(connection).get_pk_constraint("alembic_version")
    return key, connection.exec_driver_sql("SELECT * FROM alembic_version").all()


def test_the_migrations_build_what_the_models_describe(store_folder, each_database):
    assert VERSIONS[0] == schema.VERSION
    with Store.open(store_folder, create=True).database.writing(foreign_keys=False) as connection:
        new = constraints(connection), version_table(connection)
        schema.metadata.drop_all(connection)
        assert sa.inspect(connection).get_table_names() == ["alembic_version"]
        connection.exec_driver_sql("DROP TABLE alembic_version")
        migrations.apply_migrations(connection, "head")
        assert migrations.schema_differences(connection) == []
        assert (constraints(connection), version_table(connection)) == new


@pytest.mark.lengthy
def test_upgrade_backs_up_and_keeps_every_row(filled, next_format, tmp_path, monkeypatch):
    before = lab.contents(filled)
    assert "has the current format" in filled("upgrade").out
    next_format(RECREATE)
    assert "Run `earwitness upgrade`" in filled("status", fails=True).err
    assert Store.at(filled.folder).database.version() == VERSIONS[0]

    assert f"from format {VERSIONS[0]} to 9999" in filled("upgrade", "--backup", tmp_path / "old").out
    assert lab.contents(filled) == before
    assert filled.sql("SELECT schema_version FROM snapshot") == [{"schema_version": "9999"}]
    assert str(tmp_path / "old") in filled("forget", "--listener", lab.LISTENERS[0], "--dry-run").out

    monkeypatch.setattr(schema, "VERSION", VERSIONS[0])
    monkeypatch.setattr(schema, "FORMATS", schema.FORMATS[:-1])
    monkeypatch.setattr(catalog, "fingerprint", lambda: "that of this release")
    assert lab.contents(Commands(tmp_path / "old")) == before
    for words in (("status",), ("upgrade",), ("undo", 7, "--yes")):
        assert "Install a newer earwitness" in filled(*words, fails=True).err


def test_a_migration_that_would_orphan_rows_changes_nothing(filled, next_format, monkeypatch):
    before = lab.contents(filled)
    next_format(RECREATE + '    op.execute("DELETE FROM listener")\n')
    assert "The store is as it was, and there is a backup" in filled("upgrade", fails=True).err
    monkeypatch.setattr(schema, "VERSION", VERSIONS[0])
    assert lab.contents(filled) == before
    with Store.open(filled.folder).database.reading() as connection:
        assert migrations.schema_differences(connection) == []


def test_a_rename_reaches_the_history_so_that_undo_still_works(filled, next_format, tmp_path):
    correction = lab.table(tmp_path / "fix.csv", [{"speaker": lab.SPEAKERS[0], "variety": 'say "variety":'}])
    for _ in range(2):
        filled("ingest", "speakers", correction, *lab.CORPUS, "--replace")
        lab.table(correction, [{"speaker": lab.SPEAKERS[0], "variety": "other"}])
    next_format(
        """
    op.rename_table("speaker", "talker")
    with op.batch_alter_table("talker") as talker:
        talker.alter_column("variety", new_column_name="dialect")
"""
    )
    database = Store.at(filled.folder).database
    migrations.migrate(database)
    with database.reading() as connection:
        history = connection.exec_driver_sql('SELECT table_name, "old" FROM change ORDER BY id').all()
        stated = connection.exec_driver_sql("SELECT DISTINCT table_name, column_name FROM supply").all()
        counted = connection.exec_driver_sql("SELECT name FROM counter").scalars().all()
    assert (history[-1][0], json.loads(history[-1][1])) == ("talker", {"dialect": 'say "variety":'})
    assert ("talker", "dialect") in stated
    assert "speaker" not in {*counted, *(table for table, _ in [*history, *stated])}


def test_the_recipe_drafts_a_migration_that_brings_a_store_to_the_models(store_folder, next_format):
    store = Store.open(store_folder, create=True)
    next_format("\n")
    extra = sa.Table("extra", schema.metadata, sa.Column("id", sa.Integer, primary_key=True))
    try:
        migrations.draft_migration("10000", "Add a table.")
        with store.database.writing() as connection:
            assert migrations.schema_differences(connection) == ["add_table extra"]
            migrations.apply_migrations(connection, "10000")
            assert migrations.schema_differences(connection) == []
    finally:
        schema.metadata.remove(extra)


@pytest.fixture(params=schema.FORMATS)
def stored_long_ago(request, earwitness, each_database):
    """Lays out a store as that format's release filled it, and gives the rows of each of its tables."""
    source = sa.create_engine("sqlite://").connect()
    source.connection.executescript((FORMATS / f"{request.param}.sql").read_text(encoding="utf-8"))
    tables = sa.MetaData()
    tables.reflect(source)
    rows = {table: source.execute(sa.select(table)).mappings().all() for table in tables.sorted_tables}
    del rows[tables.tables["alembic_version"]]
    earwitness.folder.mkdir(exist_ok=True)
    if each_database == "sqlite":
        with closing(sqlite3.connect(earwitness.folder / SQLITE)) as file:
            source.connection.driver_connection.backup(file)
    else:
        with Store.at(earwitness.folder).database.writing() as connection:
            migrations.apply_migrations(connection, request.param)
            for table in filter(rows.get, rows):
                connection.execute(sa.insert(table), rows[table])
    source.close()
    return {table.name: [dict(row) for row in found] for table, found in rows.items()}


@pytest.mark.lengthy
def test_a_filled_store_of_each_format_keeps_its_rows_and_its_batches_can_be_undone(
    earwitness, stored_long_ago
):
    earwitness("upgrade")
    earwitness("verify", "--no-audio")
    for name, rows in lab.contents(earwitness).items():
        before = stored_long_ago.get(name, [])
        found = [dict(zip(schema.metadata.tables[name].c.keys(), row, strict=True)) for row in rows]
        if name == "exclusion":  # one from all tasks no longer lists them
            before = [row | {"task": None} if row["reason"] == "no headphones" else row for row in before]
        assert [{key: row[key] for key in old} for row, old in zip(found, before, strict=True)] == before
    assert lab.rows(earwitness, "model")["family"].to_list() == ["imported"]
    assert earwitness.sql("SELECT count(*) AS n FROM all_responses") == [
        {"n": len(stored_long_ago["response"])}
    ]
    assert earwitness.sql("SELECT DISTINCT listener FROM responses") == [{"listener": lab.LISTENERS[0]}]
    assert earwitness.sql("SELECT targets FROM system_performance")[0]["targets"] > 0

    corrected = lab.rows(earwitness, "response")["confidence"]
    earwitness("undo", 11, 10, 2, "--yes")
    original = lab.rows(earwitness, "response")["confidence"]
    assert (corrected != original).sum() == 2
    assert (original % 5 + 1).filter(corrected != original).equals(corrected.filter(corrected != original))
    assert len(earwitness.sql("SELECT DISTINCT listener FROM responses")) == 2
    assert earwitness.sql("SELECT count(sex) AS n FROM speakers") == [{"n": 0}]
    earwitness("undo", 1, *range(3, 9), "--yes")
    assert not any(lab.contents(earwitness).values())
