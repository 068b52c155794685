"""Undoing batches: deleting the rows that they added, and restoring those that they overwrote."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..batch import Batch, now
from ..dependence.batches import dependents
from ..errors import UserError
from ..folder import Store
from ..history import changed_tables, has, read_changes
from ..integrity import DanglingReference
from ..reader import Reader
from ..references import ENTITIES, parents, with_ancestors
from ..sources.handover import hand_over
from ..transaction import Transaction
from .removal import Removal, removing

IRREVERSIBLE = {
    "undo": "was itself an undo, which keeps no copy of what it removes. Run the original command again",
    "forget": "removed a person for good, which cannot be reversed",
}


@dataclass(frozen=True)
class Undoing:
    """What undoing would do to the store as of a `revision`.

    `added` has the ids of the rows to delete, `deleted` the rows to put back, and `updated` the old values.
    `kept` counts the rows that the batches added, and that stay because other files have them too.
    """

    revision: int
    batches: pl.DataFrame
    changes: pl.Series
    added: Mapping[sa.Table, pl.Series]
    deleted: Mapping[sa.Table, pl.DataFrame]
    updated: Mapping[sa.Table, pl.DataFrame]
    kept: Mapping[sa.Table, int]


def plan_undo(store: Store, batch_ids: Collection[int]) -> Undoing:
    """Raises UserError for a batch that is unknown or irreversible, or that other batches depend on."""
    with store.batch("undo", dry_run=True) as trial_run, trial_run.transaction() as transaction:
        return _plan(transaction, batch_ids)


def _plan(transaction: Transaction, batch_ids: Collection[int]) -> Undoing:
    batches = transaction.read(schema.batch, ["id", "command", "started_at", "undone_at"])
    commands = dict(batches.select("id", "command").iter_rows())
    for number in batch_ids:
        if number not in commands:
            raise UserError(f"There is no batch {number}. `earwitness status` lists the latest.")
        if reason := IRREVERSIBLE.get(commands[number]):
            raise UserError(f"Batch {number} {reason}.")
    kept = _detach(transaction, set(batch_ids), commands)

    revisions = transaction.read(schema.revision, ["id"], batch_id=list(batch_ids))["id"]
    theirs = transaction.among(schema.change.c.revision_id, revisions)
    added = {table: transaction.read(table, ["id"], revision_id=revisions)["id"] for table in ENTITIES}
    former = {
        table: _former_rows(transaction, table, revisions) for table in changed_tables(transaction, theirs)
    }
    return Undoing(
        transaction.last_revision,
        batches.filter(pl.col("id").is_in(list(batch_ids))),
        transaction.query(sa.select(schema.change.c.id).where(theirs))["id"],
        {table: ids for table, ids in added.items() if len(ids)},
        {table: deleted for table, (deleted, _) in former.items() if deleted.height},
        {table: updated for table, (_, updated) in former.items() if updated.height},
        kept,
    )


def undo(batch: Batch, plan: Undoing) -> None:
    """Carry out a plan, made afresh if the store has moved on. Raises UserError, and then changes nothing."""
    try:
        with removing(batch, reverses=True) as removal:
            transaction = removal.transaction
            if plan.kept or transaction.last_revision != plan.revision:
                plan = _plan(transaction, plan.batches["id"].to_list())
            transaction.begin(rewrites=True)
            _reverse(removal, plan)
            transaction.overwrite(schema.batch, plan.batches.select("id", undone_at=pl.lit(now())))
    except DanglingReference:
        raise UserError(
            "What was overwritten cannot be put back: it refers to someone who has since been forgotten, or "
            "newer rows have taken its place. Nothing was changed. Load the right values with --replace."
        ) from None


def _detach(
    transaction: Transaction, chosen: set[int], commands: Mapping[int, str]
) -> Mapping[sa.Table, int]:
    """Hand over what other files supplied too. Raises UserError if other batches still depend on these."""
    needed, execute = set(chosen), transaction.connection.exec_driver_sql
    execute("SAVEPOINT untouched")
    while True:
        kept = hand_over(transaction, transaction.read(schema.revision, ["id"], batch_id=list(needed))["id"])
        found = {other for number in needed for other in dependents(transaction, number)}
        if found <= needed:
            break
        needed |= found
        execute("ROLLBACK TO SAVEPOINT untouched")
    if later := sorted(needed - chosen):
        raise UserError(
            f"Later batches depend on {' and '.join(f'batch {number}' for number in sorted(chosen))}: "
            f"{', '.join(f'{number} ({commands[number]})' for number in later)}. To undo them all, run "
            f"`earwitness undo {' '.join(map(str, sorted(needed)))}`. To correct only some rows, load them "
            "again with --replace, or load a corrected file with --instead-of."
        )
    return kept


def _former_rows(reader: Reader, table: sa.Table, revisions: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that these revisions deleted, and those that they updated, as they stood before them all."""
    columns = table.c.keys()
    changes = read_changes(
        reader, table, reader.among(schema.change.c.revision_id, revisions), with_bytes=True
    )
    updates = changes.filter(~pl.col("_deleted"))
    overwritten = [name for name in columns if name != "id" and updates.select(has(name).any()).item()]

    def wound_back(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.filter(~pl.col("revision_id").is_in(revisions.implode())).select(columns)
        for name in overwritten:
            earliest = updates.filter(has(name)).unique("id", keep="first").select("id", name)
            rows = rows.update(earliest, on="id", include_nulls=True)
        return rows.sort("id")

    standing = reader.read(table, id=updates["id"].unique())
    return wound_back(changes.filter("_deleted")), wound_back(standing).select("id", *overwritten)


def _reverse(removal: Removal, plan: Undoing) -> None:
    # New rows go first, as they may hold the keys of those that come back. But where an updated row
    # points to a new one, that must wait until the update is reversed.
    held = with_ancestors(
        parent
        for table, rows in plan.updated.items()
        for name, parent in parents(table).items()
        if name in rows.columns
    )
    removal.delete({table: ids for table, ids in plan.added.items() if table not in held})
    for table in filter(plan.deleted.__contains__, ENTITIES):
        removal.transaction.restore(table, plan.deleted[table])
    for table, rows in plan.updated.items():
        removal.transaction.overwrite(table, rows)
    removal.delete({table: ids for table, ids in plan.added.items() if table in held})
    removal.delete({schema.change: plan.changes})
