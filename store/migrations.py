"""Creating and migrating the schema with Alembic."""

import secrets
from importlib.util import find_spec
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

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


def migrate(database: Database) -> None:
    """Bring an empty or older database to the newest schema, in one transaction.

    Raises UserError, and changes nothing, if that would leave a dangling reference.
    """
    # With foreign keys on, SQLite would act on the child rows of each table that Alembic recreates.
    with database.writing(foreign_keys=False) as connection:
        command.upgrade(configuration(connection), "head")
        if database.is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise UserError("The migration would leave rows that refer to nothing, so it was not applied.")
        if not connection.execute(sa.select(schema.identity)).first():
            identity = {"id": 1, "salt": secrets.token_hex(32)}
            connection.execute(sa.insert(schema.identity), identity)
