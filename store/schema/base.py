"""What all tables share: the naming convention, the id and revision columns, and column builders."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.schema import SchemaItem

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# Only a column declared INTEGER is SQLite's rowid, and it holds 64 bits there.
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def identifier() -> sa.Column[int]:
    """The primary key. The write path allots ids, so that bulk inserts need nothing returned."""
    return sa.Column("id", Id, primary_key=True, autoincrement=False)


def entity(
    name: str, *items: SchemaItem, key: Sequence[str] = (), published: bool = True, part_of: str | None = None
) -> sa.Table:
    """A table of users' data. `key` identifies a row, and `published` copies it to the snapshot.

    A row that is `part_of` the row that one of its columns refers to comes and goes with that.
    """
    unique = [sa.UniqueConstraint(*key)] if key else []
    return sa.Table(
        name,
        metadata,
        identifier(),
        *items,
        reference("revision_id", "revision"),
        *unique,
        info={"key": tuple(key), "published": published, "entity": True, "part_of": part_of},
    )


def attributes(owner: str) -> sa.Table:
    """The table of an entity's free attributes, one named text value a row."""
    return entity(
        f"{owner}_attribute",
        reference(f"{owner}_id", owner),
        text("name"),
        text("value"),
        key=(f"{owner}_id", "name"),
    )


def reference(name: str, table: str, *, optional: bool = False) -> sa.Column[int]:
    return sa.Column(name, Id, sa.ForeignKey(f"{table}.id"), nullable=optional)


def text(name: str, *, optional: bool = False, private: bool = False) -> sa.Column[str]:
    """A text column. A private one stays out of the snapshot."""
    return sa.Column(name, sa.Text, nullable=optional, info={"private": private})


def integer(name: str, *, optional: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, nullable=optional)


def number(name: str, *, optional: bool = False) -> sa.Column[float]:
    return sa.Column(name, sa.Double, nullable=optional)


def flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False)


def check(name: str, condition: str) -> sa.CheckConstraint:
    return sa.CheckConstraint(condition, name=name)


def finite(name: str) -> sa.CheckConstraint:
    """Refuses infinity, PostgreSQL's NaN and text in a SQLite number, which all sort past the bounds."""
    return check(f"{name}_finite", f"{name} BETWEEN -1e308 AND 1e308")


def one_of(name: str, choices: Sequence[str]) -> sa.CheckConstraint:
    # This uses OR, because for IN, SQLite builds a temporary index on every statement.
    return check(f"{name}_known", " OR ".join(f"{name} = '{choice}'" for choice in choices))
