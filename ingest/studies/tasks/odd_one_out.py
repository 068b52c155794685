"""Odd-one-out trials: three voices, and an answer that is the position of the one that stands out."""

from collections.abc import Sequence

import polars as pl

from ....store.errors import UserError, locate
from ....store.reader import Reader
from ....store.tasks import ODD_ONE_OUT
from ...readers.columns import RESPONSE_ATTRIBUTE
from ..cells import any_of, cell
from ..opening import Study
from ..trials.items import name_stimuli, speaker_of
from ..trials.keys import keyed_trials
from .listens import store_joined_listens
from .picks import read_picks
from .rules import Identify, Rules, StimulusColumn

VOICES = 3
ORDER_HEARD = f"{RESPONSE_ATTRIBUTE}order_heard"

_ITEMS = pl.col("item_ids")
_PLACES = range(VOICES)


def describe(rows: pl.DataFrame, identify: Identify, _: Sequence[str]) -> pl.DataFrame:
    return rows.with_columns(item_ids=cell(rows, "voices").str.split("|").list.eval(identify(pl.element())))


def in_order_of_trial(reader: Reader, study_id: int, rows: pl.DataFrame) -> pl.DataFrame:
    """A named triplet is one trial, however it was shuffled. Its order is the stored one, or else the first.

    Where a row has another order, `_heard` holds the trial's position of each of the row's voices.
    """
    if "key" not in rows.columns or not rows["item_ids"].count():
        return rows
    stored = keyed_trials(reader, study_id, rows["key"].drop_nulls()).filter(task=ODD_ONE_OUT.name)
    orders = pl.concat(part.select("key", _own="item_ids").drop_nulls() for part in (stored, rows))
    rows = rows.join(orders.unique("key", keep="first"), on="key", how="left", maintain_order="left")
    own = pl.col("_own")
    shuffled = (own.list.sort() == _ITEMS.list.sort()) & (own != _ITEMS)
    heard = [_position(own, _ITEMS.list.get(place, null_on_oob=True)) for place in _PLACES]
    rows = rows.with_columns(
        item_ids=pl.when(shuffled).then(own).otherwise(_ITEMS),
        _heard=pl.when(shuffled).then(pl.concat_list(heard)),
    )
    if "target_position" in rows.columns:
        rows = rows.with_columns(target_position=_in_trial(pl.col("target_position")))
    return rows.drop("_own")


def _position(values: pl.Expr, value: pl.Expr | int) -> pl.Expr:
    """Where a value is in a list of three, from 1."""
    return pl.coalesce(pl.when(values.list.get(n, null_on_oob=True) == value).then(n + 1) for n in _PLACES)


def _in_trial(position: pl.Expr) -> pl.Expr:
    """A position in the order heard, as one in the trial's order."""
    moved = pl.when(position > 0).then(pl.col("_heard").list.get(position - 1, null_on_oob=True))
    return pl.coalesce(moved, position)


def settle_truth(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    stated, truth = pl.col("target_position"), pl.col("truth")
    if not (rows["target_position"].count() or rows["truth"].count()):
        return rows
    a, b, c = (pl.lit(speaker_of(reader, rows["item_ids"].list.get(place))) for place in _PLACES)
    shared = {1: b == c, 2: a == c, 3: a == b}  # by the position of the third voice
    known = pl.all_horizontal(each.is_not_null() for each in shared.values())
    faults = {
        "a triplet's truth can only be 'same', which says that two of its voices are one speaker's": truth
        != "same",
        f"target_position must be the odd one's, from 1 to {VOICES}": ~stated.is_between(1, VOICES),
        "target_position is not the odd one by the speakers": pl.any_horizontal(
            same != (stated == position) for position, same in shared.items()
        ),
        "a triplet has a truth only where exactly two of its voices are one speaker's": (truth == "same")
        & known
        & (pl.sum_horizontal(shared.values()) != 1),
    }
    for fault, test in faults.items():
        if (wrong := rows.filter(test)).height:
            row = wrong.row(0, named=True)
            shown = f" ({name_stimuli(reader, row)})" if row["stimuli"] else ""
            raise UserError(f"{locate(row)}: {fault}{shown}. Correct the row or the speakers.")
    return rows.with_columns(target_position=pl.when(~known).then(stated), truth=pl.lit(None, pl.String))


def read_answers(reader: Reader, study: Study, rows: pl.DataFrame) -> pl.DataFrame:
    """A shuffled row's answer and listens are put in the trial's order, and its own order is kept."""
    rows = read_picks(reader, study, rows, "voices", size=VOICES)
    if "_heard" not in rows.columns or not rows["_heard"].count():
        return rows
    heard = pl.col("_heard")
    counts = cell(rows, "listens_voices").str.split("|")
    reordered = pl.concat_str(
        (counts.list.get(_position(heard, n + 1) - 1, null_on_oob=True) for n in _PLACES), separator="|"
    )
    return rows.with_columns(
        pl.coalesce(heard.cast(pl.List(pl.String)).list.join("|"), cell(rows, ORDER_HEARD)).alias(
            ORDER_HEARD
        ),
        choice=_in_trial(pl.col("choice")),
        listens_voices=pl.coalesce(
            pl.when(counts.list.len() == VOICES).then(reordered), cell(rows, "listens_voices")
        ),
    )


RULES = Rules(
    ODD_ONE_OUT,
    stimuli=(StimulusColumn("voices", joined=True),),
    columns=("voices", "target_position", "listens_voices"),
    answers=("response",),
    implied=lambda frame, _: any_of(frame, "voices"),
    describe=describe,
    align_answers=in_order_of_trial,
    faults={f"voices must be {VOICES} stimuli, joined by |": _ITEMS.list.len() != VOICES},
    settle_truth=settle_truth,
    read_answers=read_answers,
    store_parts=lambda tx, rows: store_joined_listens(tx, rows, "listens_voices", pl.lit(VOICES)),
)
