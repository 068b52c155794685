"""Laying out a new store from the models, which a test holds equal to what the migrations build."""

import secrets

import sqlalchemy as sa

from . import schema
from .database import Database

# As Alembic makes it. Importing Alembic and running every migration would add half a second.
_VERSION = sa.Table(
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32), nullable=False),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def lay_out(database: Database) -> None:
    """Give an empty database the newest format, in one transaction."""
    with database.writing() as connection:
        if not sa.inspect(connection).has_table(_VERSION.name):  # or another command was quicker
            schema.metadata.create_all(connection, checkfirst=False)
            _VERSION.create(connection)
            connection.execute(sa.insert(_VERSION), {"version_num": schema.VERSION})
            connection.execute(sa.insert(schema.identity), {"id": 1, "salt": secrets.token_hex(32)})
