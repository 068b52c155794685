"""Making a calibrated system from a study's scores, or fusing several systems and the listeners into one."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from ...analysis.calibration import cross_calibrate
from ...analysis.detection import Detection, evaluate
from ...analysis.undefined import Undefined
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError, examples
from ...store.folder import Store
from ...store.pairs import UNORDERED
from ...store.reader import Reader
from .answers import pair_answers
from .score import Scored, put_scores

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    """The systems to calibrate together, with or without the listeners' mean answer to each pair."""

    systems: Sequence[str]
    listeners: bool = False

    @property
    def names(self) -> list[str]:
        """In one order, whichever way they were given."""
        return sorted(set(self.systems)) + ["listeners"] * self.listeners

    @property
    def default_system(self) -> str:
        return "+".join(self.names) if len(self.names) > 1 else f"{self.names[0]}-calibrated"


def calibrate_system(
    store: Store, batch: Batch, study: str, sources: Sources, system: str, *, folds: int = 5, seed: int = 0
) -> tuple[Scored, list[tuple[str, Detection]]]:
    """Store log likelihood ratios for the pairs that every source has, each from a fit without its speakers.

    For a fusion, this also returns how each source, and then the new system, does on those pairs.
    Raises UserError if the study has too few speakers with trials of both kinds.
    """
    with store.reading() as reader:
        study_id = reader.named(schema.study, study)["id"]
        systems = [reader.named(schema.system, name) for name in sorted(set(sources.systems))]
        parts = [_turned_scores(reader, study, study_id, each) for each in systems]
    if sources.listeners:
        means = pair_answers(store, study).group_by(a_id="low", b_id="high").agg(pl.mean("value").round(9))
        parts.append(means)
    pairs, values, lacking = _side_by_side(parts)
    if pairs.is_empty():
        raise UserError(f"No pair of study {study!r} has a value from each of {examples(sources.names, 12)}.")
    with store.reading() as reader:
        first, second, truth = (column.to_numpy() for column in _label(reader, study_id, pairs))
    try:
        ratios = cross_calibrate(values, truth, first, second, folds, seed)
    except Undefined as reason:
        raise UserError(
            f"Cannot calibrate {examples(sources.names, 12)}: {reason}, even with the two speakers of any "
            f"pair left out. Study {study!r} needs more speakers whose trials have a truth."
        ) from None
    binding = _binding(systems, sources.listeners, {"folds": folds, "seed": seed})
    with batch.transaction() as transaction:
        stored = put_scores(transaction, study_id, system, binding, pairs.with_columns(value=ratios))
    compared, known = [], truth >= 0
    if len(parts) > 1:
        for name, scores in zip([*sources.names, system], [*values.T, ratios], strict=True):
            compared.append((name, evaluate(scores[known], truth[known] == 1, llr=scores is ratios)))
    return replace(stored, unscored=lacking), compared


def _turned_scores(reader: Reader, study: str, study_id: int, system: Mapping[str, Any]) -> pl.DataFrame:
    """A system's scores, with higher for more alike, and likelihood ratios as logarithms."""
    scores = reader.read(schema.score, ["a_id", "b_id", "value"], study_id=study_id, system_id=system["id"])
    if scores.is_empty():
        raise UserError(
            f"System {system['name']!r} has no scores in study {study!r}. Run `earwitness score` first."
        )
    value = pl.col("value")
    # A ratio of 0 is one too small to be written.
    logarithm = value.clip(pl.min_horizontal(value.filter(value > 0).min(), 1.0)).log()
    return scores.with_columns({"lr": logarithm, "distance": -value}.get(system["scale"], value))


def _side_by_side(parts: Sequence[pl.DataFrame]) -> tuple[pl.DataFrame, np.ndarray, int]:
    """The first part's pairs that all have, a column of values from each, and how many pairs only some have.

    As in the views, a pair takes its value in the order listed, or else in the other.
    """
    table = parts[0].rename({"value": "0"})
    if len(parts) == 1:
        return table.drop("0"), table.select("0").to_numpy(), 0
    for number, part in enumerate(parts[1:], 1):
        for listed in (["a_id", "b_id"], ["b_id", "a_id"]):
            table = table.join(
                part, left_on=listed, right_on=["a_id", "b_id"], how="left", maintain_order="left"
            )
        table = table.with_columns(pl.coalesce("value", "value_right").alias(str(number))).drop(
            "value", "value_right"
        )
    table = table.drop_nulls()
    lacking = pl.concat(parts).select(UNORDERED).n_unique() - table.select(UNORDERED).n_unique()
    return table.select("a_id", "b_id"), table.drop("a_id", "b_id").to_numpy(), lacking


def _binding(
    systems: Sequence[Mapping[str, Any]], listeners: bool, split: Mapping[str, int]
) -> dict[str, Any]:
    """The columns that bind the new system's name. Fusing a system that has listeners in it has them too."""
    if len(systems) == 1 and not listeners:
        # The system takes its source's model, so that replacing a vector drops the scores of both.
        source = systems[0]
        sources, model_id, backend = (
            source["id"],
            source["model_id"],
            source["backend"] and f"{source['backend']}, calibrated",
        )
    else:
        sources, model_id, backend = [each["id"] for each in systems], None, "fusion"
    settings = {"calibrates": sources, **split} | ({"answers": True} if listeners else {})
    return {
        "scale": "llr",
        "model_id": model_id,
        "backend": backend,
        "settings": json.dumps(settings),
        "with_listeners": listeners or any(each["with_listeners"] for each in systems) or None,
    }


def _label(reader: Reader, study_id: int, scores: pl.DataFrame) -> pl.DataFrame:
    """Each pair's two speakers numbered from 0, and its truth: 1, 0, or -1 to stay out of fits."""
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
        .select("a", "b", truth=same.cast(pl.Int8).fill_null(-1))
    )
