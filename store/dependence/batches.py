"""Finding the later batches that would be wrong, or impossible, without an earlier one."""

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..history import has
from ..reader import Reader
from ..references import ENTITIES, parents, referrers
from ..sources import supplies
from . import rules
from .footprint import Footprint


def dependents(reader: Reader, batch_id: int) -> set[int]:
    """The other batches that refer to, overwrote or computed from what this one wrote."""
    revisions = reader.read(schema.revision, ["id", "batch_id"])
    own = revisions.filter(batch_id=batch_id)["id"]
    if revisions.filter(pl.col("id") > own[0], pl.col("batch_id") != batch_id).is_empty():
        return set()
    footprint = Footprint(reader, own, additions=True)
    found: set[int] = set()
    for table in ENTITIES:
        found |= _overwriters(footprint, table) | _in_the_way(footprint, table)
        for column in referrers(table):
            found |= _writers(footprint, column, footprint.created(table))
    found |= _restaters(footprint)
    for rule in rules.ALL:
        for reliance in rule(footprint):
            found |= {revision for revision in _writers(footprint, *reliance) if revision > footprint.first}
    return set(revisions.filter(pl.col("id").is_in(list(found)))["batch_id"]) - {batch_id}


def _writers(
    footprint: Footprint, column: sa.Column[int], values: pl.Series, *also: sa.ColumnElement[bool]
) -> set[int]:
    """The revisions that inserted, or have lately changed, a row which has or had one of these values."""
    if values.is_empty():
        return set()
    table, reader = column.table, footprint.reader
    chosen = (reader.among(column, values.drop_nulls()), *also)
    changes = footprint.changes(table)
    if changes.is_empty():
        return set(reader.connection.scalars(sa.select(table.c.revision_id).where(*chosen).distinct()))
    rows = reader.query(sa.select(table.c.id, table.c.revision_id).where(*chosen))
    if not also:
        former = changes.filter(pl.col(column.name).is_in(values.implode()))
        rows = pl.concat([rows, former.select(rows.columns)])
    # Where an update gave an older row this value, the update depends on it, and the row's batch does not.
    repointed = pl.col("id").is_in(changes.filter(has(column.name), ~pl.col("_deleted"))["id"].implode())
    inserted = rows.filter(~repointed | (pl.col("revision_id") > footprint.first)).drop_nulls()
    return {*inserted["revision_id"].unique(), *changes.join(rows, on="id", how="semi")["_at"].unique()}


def _restaters(footprint: Footprint) -> set[int]:
    """The revisions whose files have a row that the batch added, or later gave a value that it wrote."""
    reader, found = footprint.reader, set[int]()
    sources = supplies.sources(reader)
    later = sources.filter(pl.col("revision_id") > footprint.first)["id"]
    for table, columns in supplies.stated_columns(reader, later).items():
        for name in columns:
            ids = footprint.created(table) if name == supplies.ROW else footprint.updated(table, name)
            found.update(supplies.suppliers(reader, table, ids, later, name)["revision_id"].unique())
    return found


def _overwriters(footprint: Footprint, table: sa.Table) -> set[int]:
    """The revisions that changed a row that the batch added, or a value that it overwrote."""
    changes = footprint.changes(table)
    if changes["_own"].all():
        return set()

    def among(ids: pl.Series) -> pl.Expr:
        return pl.col("id").is_in(ids.implode())

    # A change to one of these columns changes the meaning of the whole row, as new stimuli do a trial's.
    joint = {schema.trial: ("stimuli",), schema.utterance: ("recording_id", "start_s", "end_s")}.get(
        table, ()
    )
    whole = among(footprint.created(table)) | pl.any_horizontal(
        False, *(among(footprint.updated(table, name)) for name in joint)
    )
    columns = table.c.keys()
    cells = (has(name) & among(footprint.updated(table, name)) for name in columns)
    return set(changes.filter(pl.any_horizontal(whole, *cells))["_at"].unique())


def _in_the_way(footprint: Footprint, table: sa.Table) -> set[int]:
    """The revisions that took the key of a row to be restored, or deleted what it refers to."""
    own = footprint.changes(table).filter("_own")
    found: set[int] = set()
    if own.height:
        for name, parent in parents(table).items():
            gone = footprint.changes(parent).filter("_deleted", pl.col("id").is_in(own[name].implode()))
            found.update(gone["_at"].unique())
    key = ("study_id", "stimuli", "task", "key", "condition") if table is schema.trial else table.info["key"]
    if key and (deleted := own.filter("_deleted")).height:
        takers = footprint.reader.matching(table, deleted.select(key), ["id"])["id"]
        found |= _writers(footprint, table.c.id, takers)
    return found
