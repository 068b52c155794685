"""Fitting a back end to a study's answers, and saying what it found."""

import json
import logging
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from ...analysis.correlation import correlate
from ...analysis.listener_model import FOLDS, UNHEARD, contributions, fit_listeners, predicts, within
from ...analysis.shared_speakers import codes
from ...analysis.similarity import Vectors
from ...analysis.undefined import Undefined
from ...store import schema
from ...store.batch import Batch
from ...store.dependence.answers import LISTENERS, backend_with_scores
from ...store.dependence.commit import drop
from ...store.errors import UserError, examples
from ...store.folder import Store
from .answers import pair_answers
from .cues import DEFAULT_MEASUREMENTS, choose_cues, measure_stimuli
from .stimuli import Stimuli
from .trained import Arrays, store_trained

log = logging.getLogger(__name__)

FEWEST_SPEAKERS = 6


@dataclass(frozen=True)
class Fitting:
    """What to fit to. Without names, the cues are the default ones, and without a task, all count."""

    study: str
    task: str | None = None
    models: Sequence[str] = ()
    measurements: Sequence[str] = ()


@dataclass(frozen=True)
class Fitted:
    """Each cue's `weights`, and the held-out `agreement` in each task and truth, beside each model's own.

    Only a back end that `predicts` held-out speakers is stored. `added` is false if the store had it already.
    """

    answers: int
    pairs: int
    speakers: int
    weights: pl.DataFrame
    agreement: pl.DataFrame
    predicts: bool
    added: bool


def train_listeners(store: Store, batch: Batch, name: str, fitting: Fitting) -> Fitted:
    """Raises UserError for unknown names, too few speakers, or a name that is taken."""
    if name == "cosine":
        raise UserError("'cosine' is the built-in back end. Choose another --name.")
    with store.reading() as reader:
        reader.named(schema.study, fitting.study)
    answers = pair_answers(store, fitting.study, fitting.task)
    with store.reading() as reader:
        stimuli = Stimuli.read(reader, answers["low"], answers["high"])
        speakers = reader.read(schema.speaker, ["id", "key"], id=stimuli.rows["speaker_id"].drop_nulls())
    if not batch.dry_run:
        measure_stimuli(store, batch, stimuli, fitting.measurements or DEFAULT_MEASUREMENTS)
    with store.reading() as reader:
        cues = choose_cues(reader, stimuli, fitting.models, fitting.measurements)
    if not batch.dry_run:
        cues.compute(store, batch, stimuli)
    with store.reading() as reader:
        traits = cues.of(reader, stimuli)
    if not traits.complete.all():
        log.warning(f"Left out the answers about some stimuli. {cues.lack(stimuli, traits)}")
    if len(nameless := stimuli.rows.filter(pl.col("speaker_id").is_null())["key"]):
        log.warning(
            f"Left out the answers about {len(nameless):,} stimuli with no speaker: {examples(nameless)}."
        )

    usable = stimuli.rows.filter(traits.complete).drop_nulls("speaker_id")
    pairs, answers = _pairs(answers, usable)
    # One key is one fold, since the same person may be in two of the study's corpora.
    heard = pl.concat([pairs["speaker_a"], pairs["speaker_b"]]).implode()
    folds = speakers.filter(pl.col("id").is_in(heard)).select(
        speaker_id="id", fold=pl.col("key").rank("dense").cast(pl.Int64) % FOLDS
    )
    if folds.height < FEWEST_SPEAKERS:
        raise UserError(
            f"A fit that is cross-validated by speaker needs answers about {FEWEST_SPEAKERS} known speakers, "
            f"and study {fitting.study!r} has {folds.height}. `ingest corpus` can say who spoke."
        )
    first, second = stimuli.places(pairs["low"]), stimuli.places(pairs["high"])
    differences = traits.differences(first, second)
    likeness, groups = pairs["value"].to_numpy(), codes(pairs["task"] + pairs["truth"])
    if within(likeness, groups).std() < 1e-9:
        raise UserError("Listeners answered alike on all pairs of one truth, so there is nothing to fit.")
    fold = stimuli.rows["speaker_id"].replace_strict(*folds, default=UNHEARD).to_numpy()
    model = fit_listeners(differences, likeness, groups, fold[first], fold[second])
    held_out = model.score(traits, fold, first, second)

    useful = predicts(held_out, likeness, groups, answers)
    weights = contributions(model, differences, groups, answers).insert_column(
        0, pl.Series("cue", cues.names)
    )
    agreement = _agreement(answers, held_out, dict(zip(cues.models, -differences.T, strict=False)))
    added = False
    if useful:
        data = np.column_stack([pairs["low"], pairs["high"], likeness.round(9)]).astype("<f8").tobytes()
        settings = {
            "study": fitting.study,
            "task": fitting.task,
            "cues": asdict(cues),
            "checksum": zlib.crc32(data),
        }
        arrays = asdict(model) | {column.name: column.to_numpy() for column in folds}
        added = _store(batch, name, usable.join(folds, on="speaker_id"), settings, arrays)
    return Fitted(answers.height, pairs.height, folds.height, weights, agreement, useful, added)


def _pairs(answers: pl.DataFrame, stimuli: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each task's pairs of these stimuli with their mean `value`, and the answers with their `trial`."""
    for end, side in (("low", "speaker_a"), ("high", "speaker_b")):
        spoken = stimuli.select(pl.col("id").alias(end), pl.col("speaker_id").alias(side))
        answers = answers.join(spoken, on=end, maintain_order="left")
    key = ["task", "low", "high"]
    same = pl.col("speaker_a") == pl.col("speaker_b")
    pairs = (
        answers.group_by(key)
        .agg(pl.first("speaker_a", "speaker_b"), pl.mean("value"))
        .sort(key)
        .with_row_index("trial")
        .with_columns(truth=pl.when(same).then(pl.lit("same")).otherwise(pl.lit("different")))
    )
    return pairs, answers.join(pairs.select(*key, "trial", "truth"), on=key, maintain_order="left")


def _agreement(answers: pl.DataFrame, held_out: Vectors, models: dict[str, Vectors]) -> pl.DataFrame:
    rows = []
    for (task, truth), part in sorted(answers.partition_by("task", "truth", as_dict=True).items()):
        found = {}
        with suppress(Undefined):
            found = correlate(part.with_columns(score=held_out[part["trial"].to_numpy()]))
        means = part.group_by("trial").agg(pl.mean("value"))
        alone = {
            f"r of {model}": pl.corr("value", pl.Series(scores[means["trial"]]))
            for model, scores in models.items()
        }
        rows.append(
            {"task": task, "truth": truth, "pairs": means.height}
            | {"held-out r": found.get("r"), "low": found.get("r_low"), "high": found.get("r_high")}
            | (means.select(**alone).fill_nan(None).row(0, named=True) if alone else {})
        )
    return pl.DataFrame(rows)


def _store(batch: Batch, name: str, stimuli: pl.DataFrame, settings: dict[str, Any], arrays: Arrays) -> bool:
    with batch.transaction() as transaction:
        known = transaction.find(schema.trained, name)
        if known and known["kind"] == LISTENERS and json.loads(known["settings"]) != settings:
            if not transaction.replace:
                raise UserError(
                    f"The back end {name!r} was fitted to other answers or cues. --replace fits it afresh "
                    "and drops its scores. To keep both, choose another --name."
                )
            drop(transaction, backend_with_scores(transaction, known["id"], name))
        return bool(store_trained(transaction, name, LISTENERS, stimuli, settings, arrays).added)
