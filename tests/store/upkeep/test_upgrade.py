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


def test_the_migrations_build_what_the_models_describe(store_folder, each_database):
    assert VERSIONS[0] == schema.VERSION
    with Store.open(store_folder, create=True).database.writing() as connection:
        assert migrations.schema_differences(connection) == []
        migrated = constraints(connection)
        schema.metadata.drop_all(connection)
        assert sa.inspect(connection).get_table_names() == ["alembic_version"]
        schema.metadata.create_all(connection)
        assert constraints(connection) == migrated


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


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_filled_store_of_each_format_still_opens_and_answers(tmp_path, version):
    earwitness = Commands(tmp_path / "store")
    earwitness.folder.mkdir()
    with closing(sqlite3.connect(earwitness.folder / SQLITE)) as connection:
        connection.executescript((FORMATS / f"{version}.sql").read_text(encoding="utf-8"))
        (answered,) = connection.execute("SELECT count(*) FROM response").fetchone()
    earwitness("upgrade")
    earwitness("verify", "--no-audio")
    assert earwitness.sql("SELECT count(*) AS n FROM all_responses") == [{"n": answered}]
    assert earwitness.sql("SELECT targets FROM system_performance")[0]["targets"] > 0
    earwitness("undo", 2, "--yes")
    assert earwitness.sql("SELECT count(sex) AS n FROM speakers") == [{"n": 0}]
