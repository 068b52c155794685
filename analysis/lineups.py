"""Eyewitness research's measures of lineups: their fairness, and how well suspect picks tell guilt.

A response's `suspect` weight is 1 for a pick of the suspect, and 0 for any other answer. Where a lineup has
no target and names no suspect, each voice is as likely to be them, so any pick weighs one over its size.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .undefined import Undefined

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


def tredoux_e(picks: Floats) -> float:
    """How many equally chosen members would spread the picks as widely (Tredoux 1998)."""
    return float(picks.sum() ** 2 / (picks**2).sum())


def tredoux_interval(picks: Floats) -> tuple[float, float]:
    """The 95% interval of E, from a row of picks for each of two or more listeners.

    The shares' squared distance from even ones is taken as a scaled, noncentral χ². Tredoux's own interval is
    from normal theory, which fails for a fair lineup.
    """
    from scipy import special

    own, count = picks.sum(1), picks.sum()
    shares = picks.sum(0) / count
    # A listener who repeats their pick adds less than a new listener would.
    noise = ((picks - own[:, None] * shares) ** 2).sum() / max(count * (1 - shares @ shares), 1e-9)
    count /= max(noise, 1) if shares.max() < 1 else count / len(own)
    # Half a pick more for each member keeps the noise of very uneven shares above 0.
    smooth, even = (count * shares + 0.5) / (count + len(shares) / 2), 1 / len(shares)
    scale = max(even, (smooth @ smooth**2 - (smooth @ smooth) ** 2) / max(smooth @ smooth - even, 1e-9))
    df, found = (1 - smooth @ smooth) / scale, count * (shares @ shares - even) / scale
    far = special.chndtrinc(max(found, df), df, 0.025)
    near = special.chndtrinc(found, df, 0.975) if special.chdtr(df, max(found, 0)) > 0.975 else 0
    low, high = 1 / (even + np.array([far, near]) * scale / count)
    return max(float(low), 1), float(high)


def fair_tredoux_e(picks: Floats) -> float:
    """E at the expected sum of squares of this many picks, if every member were as likely. Below the size."""
    return float(picks.sum() * len(picks) / (picks.sum() + len(picks) - 1))


def effective_size(picks: Floats) -> float:
    """Malpass's (1981) size, counting members whom nobody picked."""
    expected = picks.mean()
    return float(len(picks) - np.abs(picks - expected).sum() / (2 * expected))


@dataclass(frozen=True)
class SuspectPicks:
    """Lineup responses. A missing `confidence` is minus infinity, so that it sorts below every other."""

    present: Flags
    suspect: Floats
    confidence: Floats

    def __post_init__(self) -> None:
        if self.present.all() or not self.present.any():
            raise Undefined("This needs both target-present and target-absent lineups.")
        if not np.isfinite(self.confidence[self.suspect > 0]).any():
            raise Undefined("No pick of a suspect has a confidence.")

    def _rates(self, values: Floats) -> tuple[float, float, Floats]:
        """The mean of values in present and in absent lineups, and each response's influence on its mean."""
        guilty, innocent = values[self.present], values[~self.present]
        centred = values - np.where(self.present, guilty.mean(), innocent.mean())
        influence = centred / np.where(self.present, len(guilty), len(innocent))
        return float(guilty.mean()), float(innocent.mean()), influence

    def accuracy(self, within: Flags, base_rate: float) -> tuple[float, Floats]:
        """The chance that a suspect picked in these responses is guilty, and each response's influence on it.

        `base_rate` is the share of lineups that hold the target, in place of the study's own.
        """
        prior = np.where(self.present, base_rate, 1 - base_rate)
        guilty, innocent, influence = self._rates(prior * self.suspect * within)
        total = guilty + innocent
        return guilty / total, influence * np.where(self.present, innocent, -guilty) / total**2

    def _steps(self) -> tuple[Floats, NDArray[np.intp], Floats, Floats]:
        """The confidences from the highest, each response's place among them, and what each adds."""
        negated, level = np.unique(-self.confidence, return_inverse=True)
        hits, false = (
            np.bincount(level, self.suspect * kind, len(negated)) / kind.sum()
            for kind in (self.present, ~self.present)
        )
        return -negated, level, hits, false

    def roc(self) -> tuple[Floats, Floats, Floats]:
        """Each confidence, with the rates of guilty and of innocent suspects picked at least that surely."""
        levels, _, hits, false = self._steps()
        used = hits + false > 0
        return levels[used], hits.cumsum()[used], false.cumsum()[used]

    def partial_area(self, limit: float) -> tuple[float, Floats]:
        """The area under the ROC up to a false identification rate, and each response's influence on it."""
        _, level, hits, false = self._steps()
        if limit > false.sum() + 1e-12:
            raise Undefined(f"The curve ends at a false identification rate of {false.sum():.3g}.")
        left, bottom = false.cumsum() - false, hits.cumsum() - hits
        # How much of each straight piece of the curve lies before the limit. An upright piece is in or out.
        upright = (left < limit - 1e-12).astype(float)
        inside = np.divide(limit - left, false, out=upright, where=false > 0).clip(0, 1)
        # The area's derivatives: a hit lifts the curve to its right, and a false pick pushes the rest right.
        by_hit = inside * (limit - left - inside * false / 2)
        by_false = -inside * (inside @ hits - bottom - inside * hits / 2)
        area, _, influence = self._rates(
            self.suspect * np.where(self.present, by_hit[level], by_false[level])
        )
        return area, influence
