"""The default comparison of groups of responses, which allows for listeners, items and speakers."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special

from .cluster_robust import Clusters, Floats, Uncertainty
from .group_tests import OmnibusTest, holm, pairs_of
from .shared_speakers import Codes, codes
from .undefined import Undefined

NEEDS_BOTH_TRUTHS = (
    "d′ needs same-speaker and different-speaker trials in each group. Compare by another field."
)


class GroupMeans:
    """The mean `value` of each `group` of responses, with their joint uncertainty."""

    def __init__(self, responses: pl.DataFrame) -> None:
        """Raises `Undefined` with fewer than two groups, or too many."""
        self.names = responses["group"].unique().sort().to_list()
        self._first, self._second = pairs_of(self.names)
        # Each group's estimate is, to first order, its row of `sums` times the statistics of `uncertainty`.
        self.estimates, self.sums, self.uncertainty = self._estimate(responses, codes(responses["group"]))

    def _estimate(self, responses: pl.DataFrame, group: Codes) -> tuple[Floats, Floats, Uncertainty]:
        values, sizes = responses["value"].cast(pl.Float64).to_numpy(), np.bincount(group)
        means = np.bincount(group, values) / sizes
        influence = (values - means[group]) / sizes[group]
        return means, np.eye(len(means)), Clusters(responses).of_classes(influence, group)

    def _pair_errors(self) -> tuple[Floats, Floats]:
        return self.uncertainty.of(self.sums[self._first] - self.sums[self._second])

    def test(self) -> OmnibusTest:
        """Hotelling's test that all groups are alike. Raises `Undefined` with too few clusters."""
        count, df = len(self.names) - 1, float(self._pair_errors()[1].min())
        if not df >= count:
            raise Undefined(
                f"Testing {count + 1} groups at once needs more listeners, items or speakers in each."
            )
        differences = np.diff(self.estimates)
        wald = differences @ np.linalg.solve(
            self.uncertainty.floored(np.diff(self.sums, axis=0)), differences
        )
        rest = df - count + 1
        f = float(wald) * rest / (df * count)
        return OmnibusTest(f, count, rest, float(special.fdtrc(count, rest, f)))

    def pairs(self) -> pl.DataFrame:
        """`first` less `second` for each pair of groups, with Holm's adjusted p."""
        a, b = self._first, self._second
        se, df = self._pair_errors()
        se = np.where(se > 1e-12, se, np.nan)
        estimate, margin = self.estimates[a] - self.estimates[b], special.stdtrit(df, 0.975) * se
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


def d_primes(responses: pl.DataFrame, *by: str) -> pl.DataFrame:
    """d′ as `value`, for each group that has both targets and non-targets.

    A response's `value` is how far it counts as a hit or a false alarm, and `per_pick` the most it could.
    """
    rates = _rates(responses, *by).with_columns(z=pl.col("corrected").map_batches(special.ndtri, pl.Float64))
    signed = pl.when("is_target").then("z").otherwise(-pl.col("z"))
    return rates.filter(pl.len().over(by) == 2).group_by(by).agg(value=signed.sum()).sort(by)


def _rates(responses: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Each rate gains half a response, which keeps it from 0 and 1."""
    most = pl.when("is_target").then(1.0).otherwise("per_pick").mean()
    corrected = (pl.sum("value") + most / 2) / (pl.len() + 1)
    rates = responses.group_by(*by, "is_target").agg(
        n=pl.len(), rate=pl.mean("value"), corrected=corrected, most=most
    )
    return rates.sort(*by, "is_target")


class GroupDPrimes(GroupMeans):
    """The d′ of each `group`, from the responses that `d_primes` takes."""

    def _estimate(self, responses: pl.DataFrame, group: Codes) -> tuple[Floats, Floats, Uncertainty]:
        n, rate, corrected, most = _rates(responses, "group")["n", "rate", "corrected", "most"].to_numpy().T
        if len(n) < 2 * len(self.names):
            raise Undefined(NEEDS_BOTH_TRUTHS)
        column = 2 * group + responses["is_target"].to_numpy()
        influence = (responses["value"].to_numpy() - rate[column]) / n[column]
        found = Clusters(responses).of_classes(influence, column)
        z, signs = special.ndtri(corrected), np.kron(np.eye(len(self.names)), [-1, 1])
        slopes = np.sqrt(2 * np.pi) * np.exp(z**2 / 2) * n / (n + 1)
        binomial = np.diag(corrected * (most - corrected) * (n + 1) / n**2)
        return signs @ z, signs * slopes, replace(found, independent=binomial)
