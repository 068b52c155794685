"""Checking and storing the scores that another system gave to pairs of recordings."""

import logging

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import PLACE, UserError, examples
from ...store.pairs import UNORDERED, needed_pairs
from ...store.reader import Reader
from ...store.tasks import SAME_DIFFERENT
from ...store.transaction import Transaction
from ..readers.standard import Rows
from ..tally import Tally
from .account import REPEATED, WITHDRAWN, Ingested, preview, require_rows
from .cells import refuse
from .opening import Study, StudyOptions, has_trials, open_study
from .score_scales import check_direction, stated_scale
from .stimuli import resolve_stimuli
from .tasks import same_different
from .trials.storing import store_trials

log = logging.getLogger(__name__)

_PAIR = ("stimulus_a", "stimulus_b")
_EITHER_ORDER = ["low", "high"]


def ingest_scores(
    tx: Transaction, rows: Rows, options: StudyOptions, system: str, scale: str | None
) -> Ingested:
    """Store the scores that the study needs, or all of them, with a trial each, if it has no trials.

    Raises UserError if none fits or the system's name is taken, and Contradiction for a second score.
    """
    frame = require_rows(rows)
    for column in _PAIR:
        refuse(frame, pl.col(column).is_null(), column, "names no stimulus. A score needs two.")
    study = open_study(tx, options)
    stated = stated_scale(scale, rows.score_scale)
    assumed = not stated and not tx.find(schema.system, system)
    system_id, bound = _bind_system(tx, study, system, stated)
    if bound == "lr":
        problem = (
            "is no likelihood ratio, which is above 0. For logarithms, use --scale llr or --scale log10_lr."
        )
        refuse(frame, pl.col("score") <= 0, "score", problem)
    creates = not has_trials(tx, study.id)
    stimuli = resolve_stimuli(tx, study, frame, enrolments=True, only_known=not creates)
    kept = stimuli.without_withdrawn(frame).with_columns(
        a_id=stimuli.id(pl.col("stimulus_a")), b_id=stimuli.id(pl.col("stimulus_b"))
    )
    left_out = rows.left_out | {WITHDRAWN: frame.height - kept.height}
    if creates:
        pairs = kept.with_columns(task=pl.lit(SAME_DIFFERENT.name))
        tallies = [stimuli.tally, Tally.of("trials", store_trials(tx, study.id, pairs, declared=False))]
        needed = kept.select("a_id", "b_id").unique(maintain_order=True)
    else:
        needed = needed_pairs(tx, study.id)
        kept, unneeded = _split(tx, study, kept, needed)
        if unneeded.height:
            left_out[f"not a pair of this study, such as {_listed(unneeded)}"] = unneeded.height
        tallies = _store_truths(tx, study, kept)

    scored = kept.drop_nulls("score")
    if not scale:
        check_direction(tx, study.id, scored, bound, assumed)
    if assumed:
        log.info("Took the scores for similarities. For distances or likelihood ratios, give their --scale.")
    values = scored.select("a_id", "b_id", *PLACE, study_id=study.id, system_id=system_id, value="score")
    stored = tx.put(
        schema.score,
        values.sort("a_id", "b_id", maintain_order=True),  # the index's order, which is quickest to insert
        remedy="If these are another system's scores, give it its own --system. To overwrite, add --replace.",
    )
    left_out["no score"] = kept.height - scored.height
    left_out[REPEATED] = scored.height - stored.added - stored.updated - stored.unchanged
    _warn_of_unscored(tx, study.id, system_id, _without(needed, scored))
    return Ingested(
        [*tallies, Tally.of("scores", stored, left_out)], preview(tx, scored, ("stimuli", "score", "truth"))
    )


def _bind_system(tx: Transaction, study: Study, name: str, scale: str | None) -> tuple[int, str]:
    if not name.strip():
        raise UserError("The name of a system cannot be empty.")
    stored = tx.find(schema.system, name)
    if stored and (stored["model_id"] or stored["settings"]):
        raise UserError(
            f"The system {name!r} holds scores that earwitness computed. Choose another --system."
        )
    if stored and scale and scale != stored["scale"]:
        score = schema.score
        elsewhere = sa.select(score.c.id).where(
            score.c.system_id == stored["id"], score.c.study_id != study.id
        )
        if tx.query(elsewhere.limit(1)).height:
            raise UserError(
                f"The system {name!r} has scores on the {stored['scale']} scale in another study, so it "
                f"cannot take {scale} ones. Choose another --system."
            )
    row = {"name": name, "scale": scale or (stored["scale"] if stored else "similarity")}
    remedy = "Choose another --system or, if the stored scale is the wrong one, add --replace."
    return tx.put(schema.system, row, remedy=remedy).id, row["scale"]


def _split(
    reader: Reader, study: Study, scores: pl.DataFrame, needed: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The scores of pairs that the study needs, in either order, and the others."""
    wanted = needed.select(*UNORDERED, _needed=True).unique()
    scores = scores.with_columns(UNORDERED).join(wanted, on=_EITHER_ORDER, how="left", maintain_order="left")
    fits = pl.all_horizontal(pl.col("_needed", "a_id", "b_id").is_not_null())
    if scores.height and not scores.select(fits.any()).item():
        needs = f"pairs such as {_listed(_named(reader, needed))}" if needed.height else "no named stimuli"
        raise UserError(
            f"None of the {scores.height:,} scores is for a pair of study {study.name!r}. They are for "
            f"pairs such as {_listed(scores)}, and it has {needs}. Check the names, or use another study."
        )
    return scores.filter(fits), scores.filter(~fits)


def _store_truths(tx: Transaction, study: Study, scores: pl.DataFrame) -> list[Tally]:
    """Check the truths in a score list against the study's pair trials, and give them those they lack."""
    if "truth" not in scores.columns:
        return []
    trials = tx.read(
        schema.trial, ["id", "task", "a_id", "b_id"], study_id=study.id, task=SAME_DIFFERENT.name
    )
    stated = scores.drop_nulls("truth").select(*_EITHER_ORDER, "truth", *PLACE)
    stated = trials.with_columns(*UNORDERED, item_ids=None).join(stated, on=_EITHER_ORDER)
    truths = same_different.settle_truth(tx, stated).select("id", "truth", *PLACE)
    return [Tally.of("trials", tx.put(schema.trial, truths, key=["id"]))]


def _without(pairs: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return pairs.with_columns(UNORDERED).join(
        others.select(UNORDERED), on=_EITHER_ORDER, how="anti", maintain_order="left"
    )


def _warn_of_unscored(reader: Reader, study_id: int, system_id: int, lacking: pl.DataFrame) -> None:
    if lacking.height:
        scored = reader.read(schema.score, ["a_id", "b_id"], study_id=study_id, system_id=system_id)
        lacking = _without(lacking, scored)
    if lacking.height:
        log.warning(
            f"Pairs in the study's trials without a score from this system: {lacking.height:,}, "
            f"such as {_listed(_named(reader, lacking))}. Its results cover the scored trials alone."
        )


def _named(reader: Reader, pairs: pl.DataFrame) -> pl.DataFrame:
    """The keys of the first few pairs."""
    pairs = pairs.head()
    keys = reader.read(schema.utterance, ["id", "key"], id=pl.concat([pairs["a_id"], pairs["b_id"]]))
    return pairs.select(
        pl.col(ids).replace_strict(keys["id"], keys["key"]).alias(name)
        for ids, name in zip(("a_id", "b_id"), _PAIR, strict=True)
    )


def _listed(pairs: pl.DataFrame) -> str:
    return examples((" ".join(pair) for pair in pairs.head().select(_PAIR).iter_rows()), 3)
