"""Uncertainty that allows for responses sharing a listener or an item.

A statistic's error is, to first order, a sum of one influence per response. Its two-way cluster-robust
variance adds the squared totals of those influences per listener and per item, less those per listener-item
cell, which both have counted (Cameron, Gelbach and Miller 2011).
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import linalg, sparse, special

from .group_tests import OmnibusTest, holm, pairs_of
from .undefined import Undefined

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, where it has one."""

    value: float
    low: float | None = None
    high: float | None = None


def codes(labels: pl.Series) -> Codes:
    """Number the distinct labels from 0, in sorted order."""
    return labels.rank("dense").to_numpy().astype(np.intp) - 1


class Clusters:
    """The listener and item of each response, from a frame's columns of those names."""

    def __init__(self, responses: pl.DataFrame) -> None:
        listeners, items = codes(responses["listener"]), codes(responses["item"])
        cells = codes(pl.Series(listeners * (items.max() + 1) + items))
        rows = np.arange(responses.height)
        self._totals = [
            sparse.csr_array((np.ones(len(rows)), (of, rows))) for of in (listeners, items, cells)
        ]

    def covariance(self, influence: sparse.csr_array, member: sparse.csr_array) -> tuple[Floats, Floats]:
        """The covariance of statistics, one a column, and each one's degrees of freedom.

        `member` is 1 where a response enters a statistic. With one listener or one item, a statistic is taken
        as conditional on it. The result can be indefinite, so callers set a floor.
        """
        counts = np.array([((totals @ member) > 0).sum(0) for totals in self._totals])
        usable = counts > 1
        usable[2] = usable[0] & usable[1]
        parts = []
        for totals, count, used in zip(self._totals, counts, usable, strict=True):
            scale = used * np.sqrt(count / np.maximum(count - 1, 1))
            sums = totals @ influence
            parts.append(sparse.csr_array(sums.T @ sums).toarray() * np.outer(scale, scale))
        clusters = np.where(usable, counts, member.sum(0))[:2].min(0)
        return parts[0] + parts[1] - parts[2], clusters - 1.0

    def joint_covariance(self, influence: Floats) -> tuple[Floats, float]:
        """`covariance` for statistics that use every response, and never below that of independent ones."""
        two_way, df = self.covariance(sparse.csr_array(influence), sparse.csr_array(np.ones_like(influence)))
        return _at_least(two_way, influence.T @ influence), float(df[0])

    def standard_error(self, influence: Floats) -> tuple[float, float]:
        """The standard error of one statistic, and its degrees of freedom."""
        if not influence.any():
            return 0.0, 1.0
        covariance, df = self.joint_covariance(influence[:, None])
        return float(np.sqrt(covariance[0, 0])), df

    def proportion(self, value: float, influence: Floats) -> Estimate:
        """The interval of a value between 0 and 1, on the logit scale. At 0 or 1 there is none."""
        se, df = self.standard_error(influence)
        if not 0 < value < 1 or not se:
            return Estimate(value)
        margin = special.stdtrit(df, 0.975) * se / (value * (1 - value))
        low, high = special.expit(special.logit(value) + np.array([-margin, margin])).tolist()
        return Estimate(value, low, high)


def _at_least(covariance: Floats, floor: Floats) -> Floats:
    """Lift a covariance to `floor` wherever it is lower. Raises `Undefined` if that is zero."""
    try:
        ratios, directions = linalg.eigh(covariance, floor)
    except linalg.LinAlgError as error:
        raise Undefined("The responses do not vary enough for a test.") from error
    back = floor @ directions
    return (back * np.maximum(ratios, 1)) @ back.T


@dataclass(frozen=True)
class Difference:
    """A difference with its 95% interval and two-sided test."""

    estimate: float
    se: float
    df: float
    low: float
    high: float
    p: float


def difference(estimate: float, se: float, df: float) -> Difference:
    """Student's interval and test. Raises `Undefined` where the standard error is zero."""
    if not se > 1e-12:
        raise Undefined("The difference does not vary, so it cannot be tested.")
    margin, p = float(special.stdtrit(df, 0.975)) * se, float(2 * special.stdtr(df, -abs(estimate) / se))
    return Difference(estimate, se, df, estimate - margin, estimate + margin, p)


class GroupMeans:
    """The mean `value` of each `group` of responses, with their joint uncertainty."""

    def __init__(self, responses: pl.DataFrame) -> None:
        """Raises `Undefined` with fewer than two groups, or too many."""
        self.names = responses["group"].unique().sort().to_list()
        self._first, self._second = pairs_of(self.names)
        group, values = codes(responses["group"]), responses["value"].cast(pl.Float64).to_numpy()
        sizes = np.bincount(group)
        self.means = np.bincount(group, values) / sizes
        influence = (values - self.means[group]) / sizes[group]
        member = sparse.csr_array((np.ones(len(group)), (np.arange(len(group)), group)))
        weighted = sparse.csr_array(member * influence[:, None])
        self._two_way, self._df = Clusters(responses).covariance(weighted, member)
        self._independent = np.bincount(group, influence**2)

    def test(self) -> OmnibusTest:
        """Hotelling's test that all means are equal. Raises `Undefined` with too few listeners or items."""
        count, df = len(self.names) - 1, float(self._df.min())
        if df < count:
            raise Undefined(
                f"Testing {count + 1} groups at once needs {count + 1} listeners and items in each group."
            )
        contrasts = np.diff(np.eye(count + 1), axis=0)
        floor = (contrasts * self._independent) @ contrasts.T
        differences = contrasts @ self.means
        wald = differences @ np.linalg.solve(
            _at_least(contrasts @ self._two_way @ contrasts.T, floor), differences
        )
        rest = df - count + 1
        f = float(wald) * rest / (df * count)
        return OmnibusTest(f, count, rest, float(special.fdtrc(count, rest, f)))

    def pairs(self) -> pl.DataFrame:
        """`first` less `second` for each pair of groups, with Holm's adjusted p."""
        a, b = self._first, self._second
        two_way = self._two_way[a, a] + self._two_way[b, b] - 2 * self._two_way[a, b]
        se = np.sqrt(np.maximum(two_way, self._independent[a] + self._independent[b]))
        df = np.minimum(self._df[a], self._df[b])
        se = np.where((se > 1e-12) & (df > 0), se, np.nan)
        estimate, margin = self.means[a] - self.means[b], special.stdtrit(df, 0.975) * se
        p = 2 * special.stdtr(df, -np.abs(estimate / se))
        columns = {
            "estimate": estimate,
            "se": se,
            "df": df,
            "low": estimate - margin,
            "high": estimate + margin,
        }
        columns |= {"statistic": estimate / se, "p": holm(p), "p_unadjusted": p}
        names = pl.Series(self.names)
        reason = pl.when(pl.col("se").is_null()).then(pl.lit("The responses do not vary enough for a test."))
        return (
            pl.DataFrame({"first": names[a], "second": names[b], **columns})
            .fill_nan(None)
            .with_columns(reason=reason)
        )
