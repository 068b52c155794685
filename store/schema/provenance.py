"""The store's own records: who wrote what and when, and what was there before."""

import secrets

import sqlalchemy as sa

from .base import entity, flag, identifier, integer, metadata, one_of, reference, text

# One row, with the salt of the `withdrawal` digests.
identity = sa.Table("identity", metadata, identifier(), text("salt"))

# The last id allotted in each table. Ids are never reused, so `change` rows stay unambiguous.
counter = sa.Table("counter", metadata, sa.Column("name", sa.Text, primary_key=True), integer("last_id"))

# One run of a writing command. Times are ISO 8601 in UTC; arguments and inputs are JSON.
batch = sa.Table(
    "batch",
    metadata,
    identifier(),
    text("command"),
    text("arguments", private=True),
    text("inputs", private=True),
    text("version"),
    text("started_at"),
    text("undone_at", optional=True),
    info={"published": True},
)

# One transaction. `rewrites` says that it updated or deleted rows that the snapshot holds.
# The random token ties a snapshot to this history, and not to another store's or a restored backup's.
revision = sa.Table(
    "revision",
    metadata,
    identifier(),
    reference("batch_id", "batch"),
    flag("rewrites"),
    sa.Column("token", sa.Text, nullable=False, default=lambda: secrets.token_hex(8)),
    info={"published": True},
)

# The ids between which a revision's rows lie in a table. An index on `revision_id` would slow every load.
span = sa.Table(
    "span",
    metadata,
    identifier(),
    reference("revision_id", "revision"),
    text("table_name"),
    integer("first_id"),
    integer("last_id"),
    sa.Index(None, "revision_id"),
)

# What an update or a delete overwrote, as a JSON object of columns, with bytes in hex.
change = sa.Table(
    "change",
    metadata,
    identifier(),
    reference("revision_id", "revision"),
    text("table_name"),
    integer("row_id"),
    text("action"),
    text("old"),
    one_of("action", ("update", "delete")),
    sa.Index(None, "revision_id"),
)

# A file that a batch loaded. `replaced` says that a corrected version has taken its place.
source = entity("source", text("name"), text("checksum"), flag("replaced"), published=False)

# The rows for which a file stated a column, or which it has at all where that column is `id`.
# `row_ids` has the first and last id of each unbroken run, as little-endian int64, compressed by zlib.
supply = entity(
    "supply",
    reference("source_id", "source"),
    text("table_name"),
    text("column_name"),
    sa.Column("row_ids", sa.LargeBinary, nullable=False),
    key=("source_id", "table_name", "column_name"),
    published=False,
)

# Salted digests of the keys of people who withdrew consent, of their utterances, and of the trial
# labels that named them.
withdrawal = sa.Table(
    "withdrawal",
    metadata,
    identifier(),
    text("kind"),
    text("digest"),
    one_of("kind", ("listener", "speaker", "utterance", "trial", "label")),
    sa.UniqueConstraint("kind", "digest"),
)
