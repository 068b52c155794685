"""The tests of Gerlach et al. 2023, which take their observations as independent.

Each takes a frame with a `group` and a `value` column, and raises `Undefined` where it does not apply.
"""

from collections.abc import Sized
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import special, stats

from .tukey import tukey_critical, tukey_p
from .undefined import Undefined

MOST_GROUPS = 100


@dataclass(frozen=True)
class OmnibusTest:
    """A test that groups are alike: F with `denominator_df`, and χ² without."""

    statistic: float
    df: int
    denominator_df: float | None
    p: float


def pairs_of(groups: Sized) -> tuple[NDArray[np.intp], ...]:
    """The positions of both members of each pair. Raises `Undefined` for under two groups, or too many."""
    if not 2 <= len(groups) <= MOST_GROUPS:
        raise Undefined(f"A comparison needs from 2 to {MOST_GROUPS} groups, and there are {len(groups):,}.")
    return np.triu_indices(len(groups), 1)


def holm(p: NDArray[np.float64]) -> NDArray[np.float64]:
    """Holm's step-down adjustment. A NaN stays one, and is not counted."""
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p))))
    return np.minimum(adjusted, 1)


def summarise(observations: pl.DataFrame) -> pl.DataFrame:
    """Each group's `n`, `mean`, `sd` and `median`."""
    value = pl.col("value").cast(pl.Float64)
    columns = {
        "n": pl.len().cast(pl.Int64),
        "mean": value.mean(),
        "sd": value.std(),
        "median": value.median(),
    }
    return observations.group_by("group").agg(**columns).sort("group")


def _samples(observations: pl.DataFrame) -> list[np.ndarray]:
    samples = [part["value"].cast(pl.Float64).to_numpy() for part in observations.partition_by("group")]
    pairs_of(samples)
    if observations["value"].n_unique() < 2:
        raise Undefined("Every value is the same.")
    return samples


def _require_spread(summary: pl.DataFrame) -> None:
    flat = summary.filter(pl.col("sd").fill_null(0) < 1e-12)["group"]
    if len(flat):
        raise Undefined(f"The test needs values that vary in each group, and those of {flat[0]!r} do not.")


def welch_anova(observations: pl.DataFrame) -> OmnibusTest:
    """Welch's one-way analysis of variance."""
    summary = summarise(observations)
    pairs_of(summary)
    _require_spread(summary)
    n, mean, sd = summary.select("n", "mean", "sd").to_numpy().T
    count, weight = len(n), n / sd**2
    share = weight / weight.sum()
    unevenness = ((1 - share) ** 2 / (n - 1)).sum() / (count**2 - 1)
    f = float(weight @ (mean - share @ mean) ** 2 / (count - 1) / (1 + 2 * (count - 2) * unevenness))
    df = float(1 / (3 * unevenness))
    return OmnibusTest(f, count - 1, df, float(special.fdtrc(count - 1, df, f)))


def games_howell(summary: pl.DataFrame) -> pl.DataFrame:
    """`first` less `second` for each pair, from each group's `n`, `mean` and `sd`, as `summarise` gives."""
    a, b = pairs_of(summary)
    _require_spread(summary)
    n, mean, sd = summary.select("n", "mean", "sd").to_numpy().T
    variance = sd**2 / n
    estimate, se = mean[a] - mean[b], np.sqrt(variance[a] + variance[b])
    df = se**4 / (variance[a] ** 2 / (n[a] - 1) + variance[b] ** 2 / (n[b] - 1))
    margin = tukey_critical(len(n), df) * se
    names = {"first": summary["group"][a], "second": summary["group"][b]}
    columns = {"estimate": estimate, "se": se, "df": df, "low": estimate - margin, "high": estimate + margin}
    columns |= {"statistic": estimate / se, "p": tukey_p(estimate / se, len(n), df)}
    return pl.DataFrame({**names, **columns, "p_unadjusted": tukey_p(estimate / se, 2, df)})


def kruskal_wallis(observations: pl.DataFrame) -> OmnibusTest:
    """The Kruskal-Wallis H, corrected for ties."""
    samples = _samples(observations)
    h, p = stats.kruskal(*samples)
    return OmnibusTest(float(h), len(samples) - 1, None, float(p))


def dunn(observations: pl.DataFrame) -> pl.DataFrame:
    """Dunn's two-sided z for `first` less `second` in mean rank, corrected for ties, with Holm's p."""
    _samples(observations)
    ranked = observations.with_columns(pl.col("value").rank("average"))
    summary = summarise(ranked)
    a, b = pairs_of(summary)
    n, mean = summary.select("n", "mean").to_numpy().T
    estimate = mean[a] - mean[b]
    se = ranked["value"].to_numpy().std(ddof=1) * np.sqrt(1 / n[a] + 1 / n[b])
    p = 2 * special.ndtr(-np.abs(estimate / se))
    names = {"first": summary["group"][a], "second": summary["group"][b]}
    return pl.DataFrame(
        {**names, "estimate": estimate, "se": se, "statistic": estimate / se, "p": holm(p), "p_unadjusted": p}
    )


def friedman(observations: pl.DataFrame) -> OmnibusTest:
    """Friedman's χ², from one value for each `listener` in each group."""
    count = len(_samples(observations))
    if observations.height != count * observations["listener"].n_unique():
        raise Undefined("Friedman's test needs every listener in every group.")
    ranked = observations.select(
        "group", rank=pl.col("value").rank("average").over("listener") - (count + 1) / 2
    )
    spread = (ranked["rank"].to_numpy() ** 2).sum()
    if not spread:
        raise Undefined("No listener differs between the groups.")
    totals = ranked.group_by("group").agg(pl.col("rank").sum())["rank"].to_numpy()
    chi_square = float((count - 1) * (totals @ totals) / spread)
    return OmnibusTest(chi_square, count - 1, None, float(special.chdtrc(count - 1, chi_square)))
