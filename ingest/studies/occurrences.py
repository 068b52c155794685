"""Telling apart a listener's repeated answers to one trial, and finding each among those already known."""

from collections.abc import Sequence

import polars as pl

from ...store import schema
from ...store.transaction import Transaction
from .cells import has_several_files
from .files import had_before

IDENTITY = ("listener_id", "trial_id", "sitting")
STAMPS = ("answered_at", "trial_number")  # answers that differ in one of these are two answers

_KNOWN = "_known"


def with_occurrences(tx: Transaction, frame: pl.DataFrame) -> pl.DataFrame:
    """Add the `occurrence` that makes each row one response, the same in every file that has it.

    The rows come back in the order of the table's index, in which they are a quarter quicker to insert.
    """
    listener, trial = (pl.col("listener_id"), pl.col("trial_id"))
    frame = frame.with_columns(_pair=(listener - listener.min()) * (trial.max() + 1) + trial)
    frame = frame.sort("_pair", maintain_order=True)
    pair = pl.col("_pair")
    repeated = frame.select(pair.eq_missing(pair.shift(1)) | pair.eq_missing(pair.shift(-1))).to_series()
    marks = [name for name in (*STAMPS, "rt_ms") if name in frame.columns and frame[name].count()]
    stamps = [name for name in marks if name in STAMPS]
    frame = frame.drop("_pair").with_row_index("_index")

    repeats = frame.filter(repeated).sort(*stamps, "_index", nulls_last=True)
    repeats = repeats.with_columns(occurrence=pl.int_range(1, pl.len() + 1).over(*IDENTITY, "_file"))
    occurrence = pl.repeat(1, frame.height, dtype=pl.Int64, eager=True)
    occurrence.scatter(repeats["_index"], repeats["occurrence"])
    # A file of corrections may have only the second of two answers, which its time then shows.
    contested = frame.with_columns(occurrence=occurrence) if stamps or tx.replace else repeats
    if marks and contested.height:
        matched = _matched(tx, contested, marks, repeated.any() and has_several_files(frame))
        occurrence.scatter(matched["_index"], matched["occurrence"])
    return frame.drop("_index").with_columns(occurrence=occurrence)


def _matched(tx: Transaction, rows: pl.DataFrame, marks: Sequence[str], several: bool) -> pl.DataFrame:
    """Match the files' answers with the stored ones, and each later file's with those of the earlier too."""
    columns = [*IDENTITY, "occurrence", *marks]
    known = tx.matching(schema.response, rows.select(IDENTITY), ["id", *columns])
    if known.is_empty() and not several:
        return rows.clear()
    rows = rows.select("_index", "_file", *columns).sort("occurrence", maintain_order=True)
    turns = rows.with_columns(_turn=1)
    if several:
        turns = rows.with_columns(_turn=pl.col("_index").min().over(*IDENTITY, "_file"))
        turns = turns.with_columns(pl.col("_turn").rank("dense").over(IDENTITY))
    done = []
    for turn in turns.sort("_turn", maintain_order=True).partition_by("_turn", include_key=False):
        found, new = _pair_up(tx, turn, known.sort("occurrence"), marks)
        new = _with_free_occurrences(new, known)
        known = pl.concat([known, new.select(columns)], how="diagonal")
        done += [found, new.select(found.columns)]
    return pl.concat(done)


def _with_free_occurrences(new: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Give new answers, in their order, the lowest occurrences that no known answer has."""
    taken = known.group_by(IDENTITY).agg(_taken="occurrence")
    new = new.join(taken, on=IDENTITY, how="left", maintain_order="left")
    new = new.with_columns(occurrence=pl.int_range(1, pl.len() + 1).over(IDENTITY))
    nth, used = pl.col("occurrence"), pl.col("_taken")
    free = pl.int_ranges(1, nth + used.list.len() + 1).list.set_difference(used).list.sort().list.get(nth - 1)
    return new.with_columns(occurrence=pl.coalesce(free, nth))


def _pair_up(
    tx: Transaction, rows: pl.DataFrame, known: pl.DataFrame, marks: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The known occurrence of each row that has one, and the other rows.

    Answers are paired by all their marks, then by each, and those left over in the order of occurrence.
    """
    apart = pl.any_horizontal(
        False, *(pl.col(n) != pl.col(n + _KNOWN) for n in marks if n in STAMPS)
    ).fill_null(False)
    found = []
    for alike in (marks, *([name] for name in marks), []):
        on = [*IDENTITY, *alike, "_nth"]
        ours, theirs = (
            each.drop_nulls(alike if len(alike) == 1 else []).with_columns(
                _nth=pl.int_range(pl.len()).over(on[:-1])
            )
            for each in (rows, known)
        )
        pairs = ours.join(theirs, on=on, suffix=_KNOWN, nulls_equal=True, coalesce=False)
        pairs = pairs.with_columns(_apart=apart)
        if not alike and pairs["_apart"].any():
            pairs = pl.concat([pairs.filter(~apart), _restamped(tx, pairs.filter(apart))])
        pairs = pairs.filter(~pl.col("_apart")).select("_index", *IDENTITY, occurrence="occurrence" + _KNOWN)
        found.append(pairs.select("_index", "occurrence"))
        rows = rows.join(pairs, on="_index", how="anti", maintain_order="left")
        if rows.is_empty():
            break
        known = known.join(pairs, on=[*IDENTITY, "occurrence"], how="anti", maintain_order="left")
    return pl.concat(found), rows


def _restamped(tx: Transaction, pairs: pl.DataFrame) -> pl.DataFrame:
    """Pair answers whose stamps have changed, as when a download is in another time zone.

    They then contradict each other, and are not stored twice. It shows in their all having the same
    response times, or in their coming from one file.
    """
    timed = "rt_ms" in pairs.columns and (pairs["rt_ms"] == pairs["rt_ms" + _KNOWN]).fill_null(False).all()
    same = pl.lit(True) if timed else had_before(tx, pairs)
    return pairs.with_columns(_apart=~same)
