"""A space of voices from one task's answers, with as many dimensions as held-out answers bear out.

The frames have a row for each `answer` and each `option` in it: speakers `a` and `b`, and their `likeness`.
Answers to one `trial` have the same options. Those of one `unit` are held out together.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from .cluster_robust import Floats
from .scaling import Choices, Layout, principal_axes
from .shared_speakers import codes
from .undefined import Undefined

LEAST_PARTNERS = 3
LEAST_VOICES = 6
FOLDS = 5
ENOUGH_HELD_OUT = 4_000  # units, after which further folds would only cost time
CLEAR_GAIN = 2.5  # standard errors over no dimensions, which allows for trying several numbers
SLIGHT = 0.03  # of the best gain. With very many answers, any bend in the model would else earn a dimension.


@dataclass(frozen=True)
class Space:
    """`points` has a row for each of the `speakers`, and no columns where the answers show no structure.

    `gains` and their `errors` are for 1, 2 and more dimensions: the share of the held-out deviance explained.
    """

    speakers: pl.DataFrame  # each `speaker`, with their `partners`
    points: Floats
    gains: Floats
    errors: Floats


def among(judged: pl.DataFrame, is_kept: pl.Expr, forced: bool) -> pl.DataFrame:
    """The options that are kept, without the answers that chose another. Their odds stay as they are."""
    chose_another = (~is_kept & (pl.col("likeness") > 0)).any().over("answer")
    judged = judged.filter(is_kept & ~chose_another)
    if forced:  # What is left of a forced choice may be no choice at all.
        judged = judged.filter(pl.struct("a", "b").n_unique().over("answer") > 1)
    return judged


def partners(judged: pl.DataFrame) -> pl.DataFrame:
    """How many `partners` each `speaker` was heard with."""
    pairs = judged.select("a", "b").unique()
    return pl.concat([pairs["a"], pairs["b"]]).alias("speaker").value_counts(name="partners")


def linked_sets(judged: pl.DataFrame, forced: bool) -> list[pl.DataFrame]:
    """The answers about each set of speakers whom trials link, largest first. `a` must be the lesser.

    Nothing says how two such sets lie to each other. Speakers with too few partners are left out.
    """
    while len(few := partners(judged).filter(pl.col("partners") < LEAST_PARTNERS)["speaker"]):
        judged = among(judged, ~pl.col("a").is_in(few.implode()) & ~pl.col("b").is_in(few.implode()), forced)
    if judged.is_empty():
        return []
    speakers, numbered = _numbered(judged)
    links = sparse.coo_array((np.ones(judged.height), (numbered["a"], numbered["b"])), (len(speakers),) * 2)
    _, sets = connected_components(links, directed=False)
    sizes, of_row = np.bincount(sets), sets[numbered["a"].to_numpy()]
    parts = judged.with_columns(_set=of_row).partition_by("_set", as_dict=True, include_key=False)
    return [parts[each,] for each in np.argsort(-sizes, kind="stable") if sizes[each] >= LEAST_VOICES]


def _numbered(judged: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    speakers = pl.concat([judged["a"], judged["b"]]).unique().sort()
    return speakers, judged.with_columns(speakers.search_sorted(judged[end]).alias(end) for end in "ab")


def lay_out(
    judged: pl.DataFrame,
    forced: bool,
    most: int,
    dimensions: int | None = None,
    check: Callable[[], None] = lambda: None,
) -> Space:
    """Place one linked set, in these `dimensions` or else as many as chosen, up to `most`.

    `check` may raise to stop the work. Raises `Undefined` with too few answers to hold any out.
    """
    speakers, judged = partners(judged).sort("speaker"), _numbered(judged)[1]
    voices, unit = len(speakers), codes(judged["unit"])
    if (units := unit.max() + 1) < 2 * FOLDS:
        raise Undefined(f"A space needs {2 * FOLDS} or more trials or sorts, so that some can be held out.")
    if judged["likeness"].n_unique() == 1:
        raise Undefined("Every pair of voices got the same answer.")
    fold = (np.random.default_rng(0).permutation(units) % FOLDS)[unit]
    used = min(FOLDS, -(-ENOUGH_HELD_OUT * FOLDS // units))
    folds = [_Fold(judged, fold == each, voices, forced) for each in range(used)]

    def losses(count: int) -> Floats:
        return np.concatenate([each.losses(count) for each in folds])

    totals = [losses(0).sum()]
    for count in range(1, min(most, voices - 2) + 1):
        for each in folds:
            check()
            each.layouts.append(each.known.widen(each.layouts[-1]))
        totals.append(losses(count).sum())
        if count - np.argmin(totals) >= 2 and count > (dimensions or 0):
            break
    for count in range(len(totals) - 2, 0, -1):
        for each in folds:
            check()
            each.layouts[count] = each.known.narrow(each.layouts[count + 1], each.layouts[count])

    # Even a perfect prediction of a rating has a loss, which is its entropy.
    likeness = judged["likeness"].to_numpy()[fold < used]
    deviance = totals[0] - (special.entr(likeness) + special.entr(1 - likeness)).sum()
    gained = (losses(0) - np.array([losses(count) for count in range(1, len(totals))])) / deviance
    count = min(dimensions or _fewest_needed(gained), len(gained))
    whole = Choices(judged, voices, forced)
    best = min((whole.fit(each.layouts[count]) for each in folds), key=lambda layout: layout.cost)
    return Space(speakers, principal_axes(best.points), gained.sum(axis=1), _errors(gained))


class _Fold:
    """Some held-out answers, and the `layouts` of the `known` ones in 0, 1, 2 and more dimensions."""

    def __init__(self, judged: pl.DataFrame, is_held: NDArray[np.bool_], voices: int, forced: bool) -> None:
        self.known = Choices(judged.filter(~is_held), voices, forced)
        self.layouts = [self.known.fit(Layout(np.zeros((voices, 0))))]
        self._held = Choices(judged.filter(is_held), voices, forced, "unit")
        self._unit = codes(self._held.options["unit"])[self._held.first]

    def losses(self, dimensions: int) -> Floats:
        """The loss on each held-out unit."""
        return np.bincount(self._unit, self._held.losses(self.layouts[dimensions])).astype(np.float64)


def _errors(gained: Floats) -> Floats:
    """The standard error of each row's sum."""
    return gained.std(axis=1, ddof=1) * np.sqrt(gained.shape[1])


def _fewest_needed(gained: Floats) -> int:
    """The fewest dimensions within a standard error of the best number, or 0 if that is no clear gain."""
    gains = gained.sum(axis=1)
    best = gains.argmax()
    if gains[best] <= CLEAR_GAIN * _errors(gained)[best]:
        return 0
    allowed = np.maximum(_errors(gained[best] - gained), SLIGHT * gains[best])
    return int(np.argmax(gains[best] - gains <= allowed)) + 1
