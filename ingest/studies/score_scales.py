"""What imported scores are: similarities, distances or likelihood ratios."""

import logging
import math

import polars as pl

from ...store import schema
from ...store.errors import UserError
from ...store.pairs import UNORDERED
from ...store.reader import Reader
from .trials.items import speaker_of

log = logging.getLogger(__name__)

RATIOS = ("llr", "log10_lr", "lr")

_MOST_COMPARED = 20_000


def stated_scale(option: str | None, in_table: str | None) -> str | None:
    """The scale that the command or else the table gives. Raises UserError if they are two kinds of ratio."""
    if option in RATIOS and in_table in RATIOS and option != in_table:
        raise UserError(
            f"The header or mapping says that these scores are {in_table}, but --scale says {option} (llr is "
            f"the natural logarithm of a likelihood ratio, and log10_lr that to base 10). Use "
            f'--scale {in_table} or, if the header is wrong, put `score_scale = "{option}"` in a mapping.'
        )
    return option or in_table


def check_direction(reader: Reader, study_id: int, scores: pl.DataFrame, scale: str, assumed: bool) -> None:
    """Warn where pairs of one speaker tend to score as the less alike.

    Raises UserError instead if the scale was only `assumed`, and chance would hardly explain it.
    """
    scores = scores.sample(min(scores.height, _MOST_COMPARED), seed=0).filter(
        pl.col("a_id") != pl.col("b_id")
    )
    if "truth" not in scores.columns:
        stored = reader.read(schema.trial, ["a_id", "b_id", "truth"], study_id=study_id, truth=schema.TRUTHS)
        truths = stored.drop_nulls().select(*UNORDERED, "truth").unique(["low", "high"])
        scores = scores.with_columns(UNORDERED).join(truths, on=["low", "high"], how="left")
    spoken = speaker_of(reader, scores["a_id"]) == speaker_of(reader, scores["b_id"])
    truth = pl.coalesce(
        "truth",
        spoken.replace_strict({True: "same", False: "different"}, default=None, return_dtype=pl.String),
    )
    known = scores.with_columns(truth=truth).filter(pl.col("truth").is_in(["same", "different"]))
    ranks = known["score"].rank(descending=scale == "distance").filter(known["truth"] == "same")
    targets, others = len(ranks), known.height - len(ranks)
    if not targets or not others:
        return
    # The Mann-Whitney statistic, as a share of all comparisons, and its spread for scores that mean nothing.
    right = (float(ranks.sum()) - targets * (targets + 1) / 2) / (targets * others)
    spread = math.sqrt((known.height + 1) / (12 * targets * others))
    if right >= 0.5:
        return
    other = "similarity" if scale == "distance" else "distance"
    problem = (
        f"Read as {scale}, these scores run against the truth: a pair of one speaker is more alike than a "
        f"pair of two in only {right:.0%} of comparisons."
    )
    if assumed and right < min(0.4, 0.5 - 1.645 * spread):
        raise UserError(
            f"{problem} If lower means more alike, add --scale distance. If not, add --scale similarity."
        )
    log.warning(f"{problem} If that is the wrong scale, load them again with --scale {other} --replace.")
