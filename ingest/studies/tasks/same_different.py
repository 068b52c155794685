"""Same/different trials: two stimuli, and an answer that is a decision, a rating or both."""

import logging
from collections.abc import Sequence

import polars as pl

from ....store import schema
from ....store.errors import Contradiction, locate
from ....store.reader import Reader
from ....store.tasks import SAME_DIFFERENT
from ...readers.columns import TRIAL_ATTRIBUTE
from ..cells import any_of, cell, refuse
from ..opening import Study
from ..trials.items import name_stimuli, speaker_of
from .listens import store_listens
from .rules import Identify, Rules, StimulusColumn

log = logging.getLogger(__name__)

_LISTENS = {"listens_a": 1, "listens_b": 2}


def describe(rows: pl.DataFrame, identify: Identify, _: Sequence[str]) -> pl.DataFrame:
    rows = rows.with_columns(a_id=identify(cell(rows, "stimulus_a")), b_id=identify(cell(rows, "stimulus_b")))
    # Speakers are stored with their utterances, so without stimuli they can only give the truth.
    unheard = pl.col("a_id").is_null() & any_of(rows, "speaker_a", "speaker_b")
    if not (count := rows.select(unheard.sum()).item()):
        return rows
    log.warning(
        f"{count:,} rows have speakers but no stimuli, so speaker_a and speaker_b give only the truth, "
        "and are kept as the trial's attributes. For results by speaker, give the stimuli or a target."
    )
    same = pl.when(unheard).then(cell(rows, "speaker_a") == cell(rows, "speaker_b"))
    truth = same.replace_strict({True: "same", False: "different"}, default=None)
    stated = cell(rows, "truth")
    refuse(
        rows,
        (truth != stated) & (stated != "spoof"),
        "truth",
        "contradicts speaker_a and speaker_b. Correct one.",
    )
    kept = {
        f"{TRIAL_ATTRIBUTE}stated_{name}": pl.when(unheard).then(cell(rows, name))
        for name in ("speaker_a", "speaker_b")
    }
    return rows.with_columns(truth=pl.coalesce(stated, truth), **kept)


def settle_truth(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    if not rows["truth"].count():
        return rows
    speakers = speaker_of(reader, pl.concat([rows["a_id"], rows["b_id"]]))
    same = speakers.head(rows.height) == speakers.tail(rows.height)
    spoof = pl.col("truth") == "spoof"  # it claims to be the speaker, so they cannot deny it
    if (wrong := rows.filter(same != (pl.col("truth") == "same"), ~spoof)).height:
        row = wrong.row(0, named=True)
        ids = speaker_of(reader, pl.Series([row["a_id"], row["b_id"]]))
        keys = " and ".join(map(repr, reader.read(schema.speaker, ["key"], id=ids)["key"]))
        others = f" {wrong.height - 1:,} more trials disagree too." if wrong.height > 1 else ""
        raise Contradiction(
            f"{locate(row, 'truth')}: the truth is {row['truth']!r}, but the stimuli "
            f"{name_stimuli(reader, row)} are spoken by {keys}.{others} Correct the truth or the speakers."
        )
    # Another truth for a spoof is kept too, so that the two are seen to disagree.
    spoofs = reader.read(schema.trial, ["id"], id=rows["id"].drop_nulls(), truth="spoof")["id"]
    disputed = pl.col("id").is_in(spoofs.implode())
    if rows.select(spoof.any()).item():
        disputed = disputed.fill_null(False) | spoof.any().over("a_id", "b_id")
    return rows.with_columns(truth=pl.when(same.is_null() | disputed).then("truth"))


def read_answers(_: Reader, __: Study, rows: pl.DataFrame) -> pl.DataFrame:
    answer = cell(rows, "response")
    refuse(rows, (answer != "same") & (answer != "different"), "response", "is not 'same' or 'different'.")
    rows = rows.with_columns(_answered=any_of(rows, "response", "rating"))
    return rows.with_columns(answer=answer) if "response" in rows.columns else rows


RULES = Rules(
    SAME_DIFFERENT,
    stimuli=(StimulusColumn("stimulus_a", "speaker_a"), StimulusColumn("stimulus_b", "speaker_b")),
    columns=("stimulus_a", "stimulus_b", "speaker_b", *_LISTENS),
    answers=("response", "rating"),
    implied=lambda frame, _: any_of(frame, "stimulus_a", "stimulus_b"),
    describe=describe,
    faults={
        "a pair needs both stimulus_a and stimulus_b": pl.col("a_id").is_null() != pl.col("b_id").is_null()
    },
    settle_truth=settle_truth,
    read_answers=read_answers,
    store_parts=lambda tx, rows: store_listens(tx, rows, _LISTENS),
)
