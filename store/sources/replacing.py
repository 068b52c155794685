"""Taking out what only an old version of a file supplied. It is all kept in the history, for `undo`."""

import logging
from collections.abc import Collection

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..conflicts import label
from ..dependence import rules
from ..dependence.commit import act_on_corrections, drop, unreferenced
from ..errors import Contradiction, UserError
from ..history import has, read_changes
from ..reader import dtype
from ..references import ENTITIES, referrers, with_descendants
from ..transaction import Transaction
from . import supplies
from .ledger import Ledger
from .supplies import ROW, without

log = logging.getLogger(__name__)

# These go before the new version loads, so that it finds its trials and listeners as a new study would.
# The rest are corrected in place, and keep what was computed from them.
CLEARED_FIRST = with_descendants([schema.trial, schema.listener])


def begin(tx: Transaction, old: pl.Series, main: sa.Table) -> None:
    """Mark sources as replaced, and clear the way for their new version."""
    if old.is_empty():
        return
    log.info(f"Replacing the old version, which has {_count(main, len(supplies.supplied(tx, old, main)))}.")
    tx.update(schema.source, old.to_frame("id").with_columns(replaced=True))
    _sweep(tx, old, CLEARED_FIRST)


def require_agreement(tx: Transaction) -> None:
    """A new version overrules its old one alone. Raises Contradiction if it has overwritten another file."""
    standing = supplies.sources(tx).filter(replaced=False)
    for table, columns in supplies.stated_columns(tx, standing["id"]).items():
        for name in columns:
            if (table.name, name) not in tx.updated or dtype(table.c[name]) in (pl.Boolean, pl.Binary):
                continue
            changes = read_changes(tx, table, schema.change.c.revision_id == tx.revision)
            ids = changes.filter(~pl.col("_deleted"), pl.col(name).cast(pl.String) != "")["id"]
            if (found := supplies.suppliers(tx, table, ids, standing["id"], name)).height:
                other = standing.filter(id=found["source_id"][0]).row(0, named=True)
                rows = found.filter(source_id=other["id"])["id"]
                raise Contradiction(
                    f"{supplies.shown(other['name'])} (batch {other['batch_id']}) gives another "
                    f"{name.removesuffix('_id')} for {describe(tx, table, rows)}. Nothing was "
                    "changed. Correct this file or, if that one is wrong, add --replace."
                )


def carry_speakers(tx: Transaction, old: pl.Series, ledger: Ledger, main: sa.Table) -> None:
    """Stimuli keep the speakers that the old version gave them, where the new one names none."""
    utterance = schema.utterance
    if len(old) and main is not utterance and ledger.ids(utterance, "speaker_id").is_empty():
        named = supplies.supplied(tx, old, utterance, "speaker_id")
        heard = tx.read(
            utterance, ["id", "speaker_id"], id=without(named, unreferenced(tx, utterance, named))
        )
        ledger.note(utterance, heard)
        ledger.note(schema.speaker, heard.select(id="speaker_id").drop_nulls())


def finish(tx: Transaction, old: pl.Series, main: sa.Table) -> None:
    """Remove the rows and values that no standing source has. Raises UserError where others rely on them."""
    if old.is_empty():
        return
    drop(tx, rules.computed_from_sound(_orphans(tx, schema.utterance, old)))
    act_on_corrections(tx)
    _sweep(tx, old, ENTITIES)
    for table in dict.fromkeys([main, schema.listener, schema.trial]):
        _require_gone(tx, table, _orphans(tx, table, old))
    for table, columns in supplies.stated_columns(tx, old).items():
        for column in without(pl.Series(columns), pl.Series([ROW])):
            _take_back(tx, table.c[column], old)


def only_from(tx: Transaction, table: sa.Table, ids: pl.Series, source_ids: pl.Series) -> pl.Series:
    """Those of these rows that are stored, and that no other standing source, or other command, made."""
    sources = supplies.sources(tx)
    others = without(sources.filter(replaced=False)["id"], source_ids)
    alone = without(ids, supplies.suppliers(tx, table, ids, others)["id"])
    return tx.read(table, ["id"], id=alone, revision_id=sources["revision_id"].unique())["id"]


def describe(tx: Transaction, table: sa.Table, ids: pl.Series) -> str:
    """Count some rows, and name the first few."""
    shown = ", ".join(label(tx, table, row_id) for row_id in ids[:3]) + (", …" if len(ids) > 3 else "")
    return f"{_count(table, len(ids))}: {shown}"


def _count(table: sa.Table, rows: int) -> str:
    return f"{rows:,} {table.name.replace('_', ' ')} {'row' if rows == 1 else 'rows'}"


def _orphans(tx: Transaction, table: sa.Table, old: pl.Series) -> pl.Series:
    return only_from(tx, table, supplies.supplied(tx, old, table), old)


def _sweep(tx: Transaction, old: pl.Series, tables: Collection[sa.Table]) -> None:
    for table in reversed(ENTITIES):
        if table in tables and len(ids := unreferenced(tx, table, _orphans(tx, table, old))):
            tx.delete(table, ids)


def _require_gone(tx: Transaction, table: sa.Table, ids: pl.Series) -> None:
    for column in referrers(table) if len(ids) else ():
        users = tx.read(column.table, [column.name, "revision_id"], **{column.name: ids})
        if users.height and column.table.info["part_of"] != column.name:
            batches = tx.read(schema.revision, ["batch_id"], id=users["revision_id"])["batch_id"].unique()
            raise UserError(
                f"The new version lacks {describe(tx, table, users[column.name].unique().sort())}, but "
                f"{column.table.name.replace('_', ' ')} rows of batch {', '.join(map(str, batches.sort()))} "
                "refer to them. Nothing was changed. Undo that first, or put those rows back in the file."
            )


def _take_back(tx: Transaction, column: sa.Column[object], old: pl.Series) -> None:
    """Give each cell that the old version stated the value that its last standing writer left, or none."""
    table, name = column.table, column.name
    sources = supplies.sources(tx)
    stated = supplies.supplied(tx, old, table, name)
    standing = supplies.suppliers(tx, table, stated, sources.filter(replaced=False)["id"], name)
    rows = tx.read(
        table, ["id", "revision_id", name], id=without(stated, standing.filter(revision_id=tx.revision)["id"])
    )
    if rows.is_empty():
        return
    changes = read_changes(tx, table, tx.among(schema.change.c.row_id, rows["id"]), with_bytes=True)
    changes = changes.filter(has(name)).select("id", name, revision_id="_at")
    no_source = ~pl.col("revision_id").is_in(sources["revision_id"].implode())
    writers = [standing, rows.filter(no_source), changes.filter(no_source)]
    latest = pl.concat(each.select("id", "revision_id") for each in writers).group_by("id").max()
    since = changes.join(latest, on="id", suffix="_written", maintain_order="left")
    overwritten = since.filter(pl.col("revision_id") > pl.col("revision_id_written")).unique(
        "id", keep="first"
    )
    unsaid = rows.join(latest, on="id", how="anti").select("id", pl.lit(None).alias(name))
    values = pl.concat([overwritten.select("id", name), unsaid], how="vertical_relaxed")
    values = values.join(rows, on=["id", name], how="anti", nulls_equal=True)
    if values.height and table is schema.trial and name in schema.TRIAL_IDENTITY:
        what = name if name in ("key", "condition") else "stimuli"
        raise UserError(
            f"Other files have {describe(tx, table, values['id'].sort())}. Only the old version gives their "
            f"{what}. Nothing was changed. Put that back in the file, or undo those other loads."
        )
    if isinstance(column.type, sa.Boolean):
        values = values.fill_null(False).join(rows, on=["id", name], how="anti")
    tx.update(table, values if column.nullable else values.drop_nulls())
