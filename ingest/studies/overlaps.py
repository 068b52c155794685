"""Refusing to guess that two files have the same answers, or the same people."""

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import UserError, examples, locate
from ...store.transaction import Transaction
from .cells import has_several_files
from .files import had_before
from .listeners import OTHER_SITE
from .occurrences import IDENTITY

# No block repeats this many answers without one change, so two files that agree in them are downloads.
MANY_ANSWERS = 200

_STORE = "the store"
_TIMES = ("rt_ms", "answered_at")
BLOCKS = (
    "If they were given again, as in another block, add --sitting NAME. For several files, "
    '--sitting "(file)" or "(folder)" names each sitting by its own.'
)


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
    repeating = _repeating(frame)
    _require_one_numbering(tx, frame, last_id, repeating)
    if repeating.height and "trial_number" in frame.columns:
        _require_one_running_order(tx, frame, last_id, repeating)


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
        other = others[0] if len(others) else _STORE
        raise UserError(
            f"{locate(row)}: this answer equals one of the same listener in {other} "
            f"({rows.filter(_file=row['_file']).height:,} in this file do), and nothing shows "
            f"whether they are the same answers. If so, as in overlapping downloads, add --merge. "
            f"{BLOCKS} {OTHER_SITE}"
        )


def _repeating(frame: pl.DataFrame) -> pl.DataFrame:
    """Each `listener_id` with a `_file` in which they newly answer a trial that another file has too."""
    in_file = [*IDENTITY, "_file"]
    later = frame.select(*in_file, "occurrence").filter((frame["occurrence"] > 1) & ~frame["_shared"])
    # A file's own repeats are numbered up to their count, so a higher occurrence follows another file's.
    own = frame.select(in_file).join(later, on=in_file, how="semi").group_by(in_file).len()
    later = later.join(own, on=in_file).filter(pl.col("occurrence") > pl.col("len"))
    return later.select("listener_id", "_file").unique()


def _require_one_numbering(
    tx: Transaction, frame: pl.DataFrame, last_id: int, repeating: pl.DataFrame
) -> None:
    """Raises UserError where files of one task share no answer, but each number their listeners from 1.

    Keys such as `p01` are questioned only if those listeners are `repeating` another file's trials.
    """
    listeners = tx.read(schema.listener, ["id", "key"], id=frame["listener_id"].unique())
    key, repeats = pl.col("key"), pl.col("id").is_in(repeating["listener_id"].implode())
    first = listeners.filter(key.str.contains(r"^0*[12]$") | (key.str.contains(r"^\D+0*[12]$") & repeats))
    if first.height < 2:
        return
    same = ["listener_id", "sitting", "task"]
    theirs = frame.filter(pl.col("listener_id").is_in(first["id"].implode()))
    loaded = theirs.group_by(*same, "_file", maintain_order=True).agg(pl.col("_shared").any())
    stored = _stored(tx, first["id"], last_id).select(*same, _other=pl.lit(_STORE)).unique()
    elsewhere = pl.concat([loaded.select(*same, _other="_file"), stored])
    both = loaded.filter(~pl.col("_shared").any().over("_file")).join(
        elsewhere, on=same, maintain_order="left"
    )
    both = both.filter(pl.col("_file") != pl.col("_other"))
    if (both := both.filter(pl.col("listener_id").n_unique().over("_other") > 1)).height:
        row = both.row(-1, named=True)
        raise UserError(
            f"{row['_file']}: the listeners {examples(first['key'])} have other answers in {row['_other']}, "
            f"and two sites may each number theirs from 1. If they are the same people, add --merge. "
            f"{OTHER_SITE}"
        )


def _require_one_running_order(
    tx: Transaction, frame: pl.DataFrame, last_id: int, repeating: pl.DataFrame
) -> None:
    """Raises UserError where a listener's file repeats another's trials, and starts their numbers again."""
    same = ["listener_id", "sitting", "task", "trial_number"]
    theirs = frame.join(repeating, on="listener_id", how="semi").cast({"trial_number": pl.Int64})
    ours = theirs.join(repeating, on=["listener_id", "_file"], how="semi")
    stored = _stored(tx, repeating["listener_id"], last_id).with_columns(_other=pl.lit(_STORE))
    others = pl.concat([theirs.select("id", *same, _other="_file"), stored.select("id", *same, "_other")])
    clashes = ours.join(others.rename({"id": "_other_id"}), on=same, maintain_order="left")
    clashes = clashes.join(ours.select("_file", _other_id="id"), on=["_file", "_other_id"], how="anti")
    if clashes.height:
        row = clashes.row(0, named=True)
        raise UserError(
            f"{locate(row)}: listener {row['listener']!r} has another answer with the trial_number "
            f"{row['trial_number']} in {row['_other']}, and does some of its trials again. {BLOCKS} "
            f"{OTHER_SITE} To keep them all in one sitting, add --merge."
        )


def _stored(tx: Transaction, listener_ids: pl.Series, last_id: int) -> pl.DataFrame:
    response = schema.response
    columns = (response.c[name] for name in ("id", "listener_id", "sitting", "trial_number"))
    select = sa.select(*columns, schema.trial.c.task).join_from(response, schema.trial)
    return tx.query(select.where(tx.among(response.c.listener_id, listener_ids), response.c.id <= last_id))
