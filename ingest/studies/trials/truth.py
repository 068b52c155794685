"""Checking what a table says is true of a trial against the speakers of its stimuli."""

import polars as pl

from ....store import schema
from ....store.errors import Contradiction, UserError, locate
from ....store.reader import Reader
from .items import name_stimuli


def settle_truth(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    """Keep `truth` and `target_position` only where the speakers do not give them.

    Raises Contradiction where they say otherwise, and UserError for a lineup that cannot be scored.
    """
    rows = rows.with_columns(truth=pl.when(pl.col("task") != "sort").then("truth"))
    if rows["b_id"].count() and rows["truth"].count():
        rows = _settle_pairs(reader, rows)
    if (rows["task"] == "lineup").any():
        rows = _settle_lineups(reader, rows)
    return rows


def _speakers(reader: Reader, *ids: pl.Series) -> pl.DataFrame:
    return reader.read(schema.utterance, ["id", "speaker_id"], id=pl.concat(ids).drop_nulls().unique())


def _speaker(column: str, speakers: pl.DataFrame) -> pl.Expr:
    return pl.col(column).replace_strict(speakers["id"], speakers["speaker_id"], default=None)


def _settle_pairs(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    speakers = _speakers(reader, rows["a_id"], rows["b_id"])
    same = rows.select(_speaker("a_id", speakers) == _speaker("b_id", speakers)).to_series()
    if (wrong := rows.filter(same != (pl.col("truth") == "same"))).height:
        row = wrong.row(0, named=True)
        ids = _speakers(reader, pl.Series([row["a_id"], row["b_id"]]))["speaker_id"].unique()
        keys = " and ".join(map(repr, reader.read(schema.speaker, ["key"], id=ids)["key"]))
        others = f" {wrong.height - 1:,} more trials disagree too." if wrong.height > 1 else ""
        raise Contradiction(
            f"{locate(row, 'truth')}: the truth is {row['truth']!r}, but the stimuli "
            f"{name_stimuli(reader, row)} are spoken by {keys}.{others} Correct the truth or the speakers."
        )
    return rows.with_columns(truth=pl.when(same.is_null()).then("truth"))


def _settle_lineups(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    is_lineup, stated, truth = pl.col("task") == "lineup", pl.col("target_position"), pl.col("truth")
    voices = (
        rows.filter(is_lineup)
        .drop_nulls("item_ids")
        .select("_row", "a_id", "target_position", "item_ids", at=pl.int_ranges(1, pl.col("lineup_size") + 1))
        .explode("item_ids", "at")
    )
    speakers = _speakers(reader, voices["a_id"], voices["item_ids"])
    same = pl.col("same")
    found = (
        voices.with_columns(same=_speaker("a_id", speakers) == _speaker("item_ids", speakers))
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
    faults = {
        "the probe's speaker is in the lineup more than once": pl.col("_targets") > 1,
        "a lineup needs its probe and voices, or lineup_size": is_lineup & pl.col("lineup_size").is_null(),
        "target_position must be from 1 to the lineup's size, or 0 for absent": ~stated.is_between(
            0, "lineup_size"
        ),
        "target_position is not where the speakers put the probe's speaker": pl.col("_denied"),
        "the truth contradicts the target's position": is_lineup & ((position > 0) != (truth == "same")),
    }
    for fault, test in faults.items():
        if (wrong := checked.filter(test)).height:
            row = wrong.row(0, named=True)
            shown = f" ({name_stimuli(reader, row)})" if row["stimuli"] else ""
            raise UserError(f"{locate(row)}: {fault}{shown}. Correct the row or the speakers.")
    known = pl.col("_known").fill_null(False)
    absent = pl.when(is_lineup & (truth == "different")).then(0)
    return checked.with_columns(
        target_position=pl.when(~known).then(pl.coalesce(stated, absent)),
        truth=pl.when(~is_lineup | pl.coalesce(position, absent).is_null()).then(truth),
    ).select(rows.columns)
