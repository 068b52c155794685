"""Refusing to guess that two files have the same answers, or the same people."""

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import UserError, examples, locate
from ...store.transaction import Transaction
from .cells import has_several_files
from .files import had_before
from .listeners import OTHER_SITE

# No block repeats this many answers without one change, so two files that agree in them are downloads.
MANY_ANSWERS = 200

_TIMES = ("rt_ms", "answered_at")
BLOCKS = 'If they were given again, as in a block, add --sitting NAME, or --sitting "(file)" for several.'


def require_evidence(tx: Transaction, frame: pl.DataFrame, last_id: int, *, corrects: bool) -> None:
    """Check the rows of a load, each with its response's `id`. Those up to `last_id` were stored before.

    A load that `corrects` or completes stored answers is known to mean them.
    """
    shared = frame["id"] <= last_id
    frame = frame.with_columns(
        _shared=shared | frame["id"].is_duplicated() if has_several_files(frame) else shared
    )
    if not corrects:
        _require_downloads(tx, frame, last_id)
    _require_one_numbering(tx, frame, last_id)


def _require_downloads(tx: Transaction, frame: pl.DataFrame, last_id: int) -> None:
    """Raises UserError for answers that agree with another file's, unless they are shown to be the same.

    That is: there are many; or they have the same times; or their file was loaded before; or it goes on to
    listeners whom no other has, as a later download does and a later block does not.
    """
    shared = (
        frame.select("_file", "id").filter(frame["_shared"]).filter(pl.len().over("_file") < MANY_ANSWERS)
    )
    if shared.is_empty():
        return
    times = [name for name in _TIMES if name in frame.columns]
    rows = frame.filter(pl.col("id").is_in(shared["id"].implode()))
    proven = pl.lit(False)
    for name in times:
        # A date without a time proves nothing.
        timed = pl.col(name).is_not_null() if name == "rt_ms" else pl.col(name).str.contains(":")
        earlier = (pl.col("id") <= last_id) & ((schema.response.name, name) not in tx.updated)
        proven |= (timed & (earlier | (timed.sum().over("id") > 1))).fill_null(False)
    answered = tx.query(
        sa.select(schema.response.c.listener_id)
        .where(tx.among(schema.response.c.listener_id, frame["listener_id"].unique()))
        .where(schema.response.c.id <= last_id)
        .distinct()
    )
    alone = frame.select("listener_id", "_file").unique().filter(pl.col("listener_id").is_unique())
    longer = alone.join(answered, on="listener_id", how="anti")["_file"]
    evidence = proven.any().over("_file") | pl.col("_file").is_in(longer.implode())
    rows = rows.with_columns(_settled=evidence | ~pl.col("_file").is_in(shared["_file"].implode()))
    rows = rows.filter(~pl.col("_settled").any().over("id"))
    stored = rows.select("_file", pl.when(pl.col("id") <= last_id).then("id"))
    if rows.height and (rows := rows.filter(~had_before(tx, stored))).height:
        row = rows.sort("_file", "_line", descending=[True, False]).row(0, named=True)
        others = rows.filter(pl.col("id") == row["id"], pl.col("_file") != row["_file"])["_file"]
        raise UserError(
            f"{locate(row)}: {rows.filter(_file=row['_file']).height:,} answers in this file equal those "
            f"of the same listeners in {others[0] if len(others) else 'the store'}, and nothing shows "
            f"whether they are the same answers. If they are, as in overlapping downloads, add --merge. "
            f"{BLOCKS} {OTHER_SITE}"
        )


def _require_one_numbering(tx: Transaction, frame: pl.DataFrame, last_id: int) -> None:
    """Raises UserError where two files of one task share no answer, but both number listeners from 1."""
    listeners = tx.read(schema.listener, ["id", "key"], id=frame["listener_id"].unique())
    first = listeners.filter(pl.col("key").str.contains(r"^0*[12]$"))
    if first.height < 2:
        return
    response, trial, same = schema.response, schema.trial, ["listener_id", "sitting", "task"]
    stored = tx.query(
        sa.select(response.c.listener_id, response.c.sitting, trial.c.task)
        .join(trial)
        .where(tx.among(response.c.listener_id, first["id"]), response.c.id <= last_id)
        .distinct()
    )
    theirs = frame.filter(pl.col("listener_id").is_in(first["id"].implode()))
    loaded = theirs.group_by(*same, "_file", maintain_order=True).agg(pl.col("_shared").any())
    elsewhere = pl.concat(
        [loaded.select(*same, _other="_file"), stored.with_columns(_other=pl.lit("the store"))]
    )
    both = loaded.filter(~pl.col("_shared").any().over("_file")).join(
        elsewhere, on=same, maintain_order="left"
    )
    both = both.filter(pl.col("_file") != pl.col("_other"))
    if (both := both.filter(pl.col("listener_id").n_unique().over("_file", "_other") > 1)).height:
        row = both.row(-1, named=True)
        raise UserError(
            f"{row['_file']} has the listeners {examples(first['key'])}, and {row['_other']} has other "
            f"answers under those keys. If they are the same people, add --merge. {OTHER_SITE}"
        )
