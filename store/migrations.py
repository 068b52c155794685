"""Migrating the schema with Alembic."""

import sys
from importlib.util import find_spec
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from . import schema
from .database import Database
from .errors import UserError


def configuration(connection: sa.Connection | None = None) -> Config:
    """Alembic's settings for the migrations that ship in the package."""
    # importlib.resources cannot see this folder in an editable install, as it is not a package.
    spec = find_spec("earwitness.migrations.env")
    assert spec and spec.origin
    config = Config(attributes={"connection": connection, "metadata": schema.metadata})
    config.set_main_option("script_location", str(Path(spec.origin).parent).replace("%", "%%"))
    return config


def apply_migrations(connection: sa.Connection, version: str) -> None:
    """Run the migrations up to a format, within the connection's transaction."""
    command.upgrade(configuration(connection), version)


def draft_migration(version: str, message: str) -> None:
    """Write the migration from the newest format to the models as they now are, for a developer to finish."""
    with sa.create_engine("sqlite://").begin() as connection:
        apply_migrations(connection, "head")
        command.revision(configuration(connection), message, autogenerate=True, rev_id=version)


def schema_differences(connection: sa.Connection) -> list[str]:
    """The tables, columns, keys and indexes in which a database departs from the models."""

    def describe(part: object) -> str:
        if isinstance(part, tuple | list):
            return " ".join(filter(None, map(describe, part)))
        return part if isinstance(part, str) else str(getattr(part, "name", None) or "")

    return list(map(describe, compare_metadata(MigrationContext.configure(connection), schema.metadata)))


def migrate(database: Database) -> None:
    """Bring an older database to the newest schema, in one transaction.

    Raises UserError, and changes nothing, if that would leave a dangling reference.
    """
    # With foreign keys on, SQLite would act on the child rows of each table that Alembic recreates.
    with database.writing(foreign_keys=False) as connection:
        apply_migrations(connection, schema.VERSION)
        if database.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise UserError("The migration would leave rows that refer to nothing, so it was not applied.")


if __name__ == "__main__":
    draft_migration(*sys.argv[1:])
