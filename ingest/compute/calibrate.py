"""Making a calibrated system from another system's scores in a study."""

import json
import logging

import numpy as np
import polars as pl
import sqlalchemy as sa

from ...analysis.calibration import cross_calibrate
from ...analysis.undefined import Undefined
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.pairs import UNORDERED
from ...store.reader import Reader
from .score import Scored, put_scores

log = logging.getLogger(__name__)


def calibrate_system(
    store: Store, batch: Batch, study: str, source: str, system: str, *, folds: int = 5, seed: int = 0
) -> Scored:
    """Store the scores of `source` as log likelihood ratios, each from a fit without its two speakers.

    Raises UserError if the study has too few speakers with trials of both kinds.
    """
    with store.reading() as reader:
        study_id, raw = reader.named(schema.study, study)["id"], reader.named(schema.system, source)
        scores = reader.read(schema.score, ["a_id", "b_id", "value"], study_id=study_id, system_id=raw["id"])
        if scores.is_empty():
            raise UserError(
                f"System {source!r} has no scores in study {study!r}. Run `earwitness score` first."
            )
        values, first, second, truth = (column.to_numpy() for column in _label(reader, study_id, scores))
    if raw["scale"] == "lr":
        # A calibration is a straight line in the logarithm. A ratio of 0 is one too small to be written.
        values = np.log(values.clip(values[values > 0].min(initial=1.0)))
    try:
        ratios = cross_calibrate(values, truth, first, second, folds, seed)
    except Undefined as reason:
        raise UserError(
            f"Cannot calibrate {source!r}: {reason}, even with the two speakers of any pair left out. "
            f"Study {study!r} needs more speakers whose trials have a truth."
        ) from None
    # Under the source's model, these scores go with its own when a vector is replaced.
    binding = {
        "scale": "llr",
        "model_id": raw["model_id"],
        "backend": raw["backend"] and f"{raw['backend']}, calibrated",
        "settings": json.dumps({"calibrates": raw["id"], "folds": folds, "seed": seed}),
    }
    with batch.transaction() as transaction:
        return put_scores(transaction, study_id, system, binding, scores.with_columns(value=ratios))


def _label(reader: Reader, study_id: int, scores: pl.DataFrame) -> pl.DataFrame:
    """Each pair's score, its two speakers numbered from 0, and its truth: 1, 0, or -1 to stay out of fits."""
    ids = pl.concat([scores["a_id"].unique(), scores["b_id"].unique()]).unique()
    stimuli = reader.read(schema.utterance, ["id", "key", "speaker_id"], id=ids).sort("key", "id")
    if nameless := stimuli["speaker_id"].null_count():
        log.warning(
            f"{nameless:,} stimuli have no known speaker, so each is held out as a speaker of its own."
        )
    stimuli = stimuli.with_row_index().with_columns(
        voice=pl.col("index")
        .min()
        .over(pl.coalesce("speaker_id", -pl.col("id")))
        .rank("dense")
        .cast(pl.Int64)
        - 1
    )
    for side in "ab":
        named = stimuli.select(
            pl.col("id").alias(f"{side}_id"),
            pl.col("voice").alias(side),
            pl.col("speaker_id").alias(f"speaker_{side}"),
        )
        scores = scores.join(named, on=f"{side}_id", maintain_order="left")
    trial = schema.trial
    stated = reader.query(
        sa.select(trial.c.a_id, trial.c.b_id, trial.c.truth).where(
            trial.c.study_id == study_id, trial.c.truth.is_not(None), trial.c.b_id.is_not(None)
        )
    )
    stated = (
        stated.select(*UNORDERED, "truth")
        .group_by("low", "high")
        .agg(stated=(pl.col("truth") == "same").first(), spoof=(pl.col("truth") == "spoof").any())
    )
    # Neither a spoof nor a recording paired with itself shows how real speakers' recordings score.
    apart = pl.col("spoof").fill_null(False) | (pl.col("a_id") == pl.col("b_id"))
    same = pl.when(~apart).then(pl.coalesce(pl.col("speaker_a") == pl.col("speaker_b"), "stated"))
    return (
        scores.with_columns(UNORDERED)
        .join(stated, on=["low", "high"], how="left", maintain_order="left")
        .select("value", "a", "b", truth=same.cast(pl.Int8).fill_null(-1))
    )
