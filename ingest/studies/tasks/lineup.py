"""Lineups: a probe, the voices to choose from, and an answer that is a position or "absent"."""

from collections.abc import Sequence

import polars as pl

from ....store import schema
from ....store.errors import UserError, locate
from ....store.reader import Reader
from ....store.tasks import LINEUP
from ....store.transaction import Transaction
from ...tally import Tally
from ..cells import any_of, cell
from ..trials.items import name_stimuli, speaker_of
from .listens import store_joined_listens, store_listens
from .picks import read_picks
from .rules import Identify, Rules, StimulusColumn

_COLUMNS = ("probe", "lineup", "lineup_size", "target_position")
_VOICES = pl.col("item_ids").list.len().cast(pl.Int64)


def describe(rows: pl.DataFrame, identify: Identify, _: Sequence[str]) -> pl.DataFrame:
    voices = cell(rows, "lineup").str.split("|").list.eval(identify(pl.element()))
    return rows.with_columns(a_id=identify(cell(rows, "probe")), item_ids=voices)


def settle_truth(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    stated, truth, suspect = pl.col("target_position"), pl.col("truth"), pl.col("suspect_position")
    voices = (
        rows.drop_nulls("item_ids")
        .select("_row", "a_id", "target_position", "item_ids", at=pl.int_ranges(1, pl.col("lineup_size") + 1))
        .explode("item_ids", "at")
    )
    same = pl.col("same")
    found = (
        voices.with_columns(same=speaker_of(reader, voices["a_id"]) == speaker_of(reader, voices["item_ids"]))
        .group_by("_row")
        .agg(
            _targets=same.sum(),
            _denied=(same != (pl.col("at") == stated)).any(),
            _position=pl.coalesce(
                pl.col("at").filter(same).first(), pl.when(same.is_not_null().all()).then(0)
            ),
            _known=same.is_not_null().all(),
        )
    )
    checked = rows.join(found, on="_row", how="left", maintain_order="left")
    position = pl.coalesce("_position", stated)
    stored = reader.read(
        schema.trial, ["id", "target_position"], id=rows.drop_nulls("suspect_position")["id"].drop_nulls()
    )
    target = pl.coalesce(position, pl.col("id").replace_strict(*stored, default=None, return_dtype=pl.Int64))
    present = pl.coalesce(target > 0, truth == "same", False)
    faults = {
        "the probe's speaker is in the lineup more than once": pl.col("_targets") > 1,
        "only a pair can be a spoof": truth == "spoof",
        "a lineup needs its probe and voices, or lineup_size": pl.col("lineup_size").is_null(),
        "target_position must be from 1 to the lineup's size, or 0 for absent": ~stated.is_between(
            0, "lineup_size"
        ),
        "target_position is not where the speakers put the probe's speaker": pl.col("_denied"),
        "the truth contradicts the target's position": (position > 0) != (truth == "same"),
        "suspect_position must be from 1 to the lineup's size": ~suspect.is_between(1, "lineup_size"),
        "a lineup that has the target has no other suspect": (target > 0) & (suspect != target),
    }
    for fault, test in faults.items():
        if (wrong := checked.filter(test)).height:
            row = wrong.row(0, named=True)
            shown = f" ({name_stimuli(reader, row)})" if row["stimuli"] else ""
            raise UserError(f"{locate(row)}: {fault}{shown}. Correct the row or the speakers.")
    known = pl.col("_known").fill_null(False)
    absent = pl.when(truth == "different").then(0)
    return checked.with_columns(
        suspect_position=pl.when(~present).then(suspect),
        target_position=pl.when(~known).then(pl.coalesce(stated, absent)),
        truth=pl.when(pl.coalesce(position, absent).is_null()).then(truth),
    ).select(rows.columns)


def store_parts(tx: Transaction, rows: pl.DataFrame) -> list[Tally]:
    """Store the listens of the probe, and those of each voice, which are joined by `|`."""
    probes = store_listens(tx, rows, {"listens_probe": 0})
    if "listens_lineup" not in rows.columns:
        return probes
    sizes = tx.read(schema.trial, ["id", "lineup_size"], id=rows["trial_id"].unique())
    size = pl.col("trial_id").replace_strict(sizes["id"], sizes["lineup_size"], return_dtype=pl.Int64)
    return [*probes, *store_joined_listens(tx, rows, "listens_lineup", size)]


RULES = Rules(
    LINEUP,
    stimuli=(StimulusColumn("probe", "speaker_a"), StimulusColumn("lineup", joined=True)),
    columns=(*_COLUMNS, "suspect_position", "listens_probe", "listens_lineup"),
    answers=("response",),
    implied=lambda frame, _: any_of(frame, *_COLUMNS) & ~any_of(frame, "voices"),
    describe=describe,
    faults={
        "a lineup needs both its probe and its voices": pl.col("a_id").is_null() != _VOICES.is_null(),
        "lineup_size is not the number of voices in the lineup": pl.col("lineup_size") != _VOICES,
        "lineup_size must be 1 or more": pl.col("lineup_size") < 1,
    },
    derived={"lineup_size": pl.coalesce(_VOICES, "lineup_size")},
    settle_truth=settle_truth,
    read_answers=lambda reader, study, rows: read_picks(reader, study, rows, "lineup"),
    store_parts=store_parts,
)
