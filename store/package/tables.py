"""The tables of a package. They are the schema's, so a new table or column is in it unless named here."""

import json
from collections.abc import Callable

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..reader import dtype
from ..references import ENTITIES

_LEFT_OUT = (
    *(schema.embedding, schema.trained, schema.training_speaker),  # which could identify a speaker elsewhere
    *(schema.source, schema.supply, schema.failure, schema.stimulus_folder),  # which are about local files
)
# These mean something only in the store that has them.
_LOCAL_COLUMNS = {"revision_id", "stimuli", "modified_ns", "recruiting"}

TABLES = tuple(table for table in ENTITIES if table not in _LEFT_OUT)

# The entries of these two form one log, in which the latest holds. `STEP` is an entry's place in it.
LOGS = (schema.exclusion_rule, schema.exclusion)
STEP = "step"

Tables = dict[sa.Table, pl.DataFrame]


def columns(table: sa.Table) -> list[sa.Column[object]]:
    """The stored columns that a package has."""
    return [column for column in table.c if column.name not in _LOCAL_COLUMNS]


def types(table: sa.Table) -> dict[str, type[pl.DataType]]:
    """The columns of a table's file."""
    return {column.name: dtype(column) for column in columns(table)} | (
        {STEP: pl.Int64} if table in LOGS else {}
    )


def file_name(table: sa.Table) -> str:
    return f"{table.name}.csv"


def with_ids(settings: str | None, system_id: Callable[[int], int]) -> str | None:
    """A system's settings, with other ids for the systems that it calibrates, and 0 for what was trained."""
    if settings is None:
        return None
    values = json.loads(settings)
    for name, value in values.items():
        if name == "calibrates":
            values[name] = list(map(system_id, value)) if isinstance(value, list) else system_id(value)
        elif isinstance(value, dict) and "id" in value:
            value["id"] = 0
    return json.dumps(values, ensure_ascii=False)
