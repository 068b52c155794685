"""The `change` table: what rows held before they were updated or deleted."""

import polars as pl
import sqlalchemy as sa

from . import schema
from .pages import pages
from .reader import Reader, dtype

ROWS_PER_READ = 50_000


def has(name: str) -> pl.Expr:
    """Whether a change overwrote this column. A NULL alone cannot tell, as it may be the old value."""
    return pl.col(f"_has_{name}")


def as_changes(table: sa.Table, action: str, old: pl.DataFrame) -> pl.DataFrame:
    """Rows of the `change` table that keep these old values, each with its row's `id`."""
    return old.with_columns(pl.col(pl.Binary).bin.encode("hex")).select(
        table_name=pl.lit(table.name),
        row_id="id",
        action=pl.lit(action),
        old=pl.struct(pl.exclude("id")).struct.json_encode(),
    )


def changed_tables(reader: Reader, *conditions: sa.ColumnElement[bool]) -> set[sa.Table]:
    names = reader.connection.scalars(sa.select(schema.change.c.table_name).where(*conditions).distinct())
    return {schema.metadata.tables[name] for name in names}


def read_changes(
    reader: Reader, table: sa.Table, *conditions: sa.ColumnElement[bool], with_bytes: bool = False
) -> pl.DataFrame:
    """A table's changes, oldest first, with the row's `id` and its old values (vectors only `with_bytes`).

    `_change` is the change's own id, `_at` its revision, and `_deleted` tells a delete from an update.
    """
    change = schema.change
    names = [column.name for column in table.c if column.name != "id"]
    types = {name: dtype(table.c[name]) for name in names if with_bytes or dtype(table.c[name]) != pl.Binary}
    binary = [name for name, kind in types.items() if kind == pl.Binary]
    encoded = pl.Struct(types | dict.fromkeys(binary, pl.String))

    def decode(page: pl.DataFrame) -> pl.DataFrame:
        return page.select(
            pl.col("old").str.json_decode(encoded).struct.unnest(),
            # A quotation mark within a JSON text is escaped, so only a key can match.
            *(
                pl.col("old").str.contains(f'"{c.name}":', literal=True).alias(f"_has_{c.name}")
                for c in table.c
            ),
            id="row_id",
            _change="id",
            _at="revision_id",
            _deleted=pl.col("action") == "delete",
        ).with_columns(pl.col(binary).str.decode("hex"))

    select = sa.select(change).where(change.c.table_name == table.name, *conditions)
    parts = [decode(page) for page in pages(reader, select, change.c.id, ROWS_PER_READ)]
    return pl.concat(parts).sort("_at", "_change") if parts else decode(reader.query(select.limit(0)))
