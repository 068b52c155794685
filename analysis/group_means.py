"""The default comparison of groups of responses, which allows for listeners, items and speakers."""

import numpy as np
import polars as pl
from scipy import special

from .cluster_robust import Clusters, Floats, Uncertainty, codes
from .group_tests import OmnibusTest, holm, pairs_of
from .undefined import Undefined


class GroupMeans:
    """The mean `value` of each `group` of responses, with their joint uncertainty."""

    def __init__(self, responses: pl.DataFrame) -> None:
        """Raises `Undefined` with fewer than two groups, or too many."""
        self.names = responses["group"].unique().sort().to_list()
        self._first, self._second = pairs_of(self.names)
        # Each group's estimate is, to first order, its row of `_sums` times the statistics of `_uncertainty`.
        self.estimates, self._sums, self._uncertainty = self._estimate(responses, codes(responses["group"]))

    def _estimate(self, responses: pl.DataFrame, group: np.ndarray) -> tuple[Floats, Floats, Uncertainty]:
        values, sizes = responses["value"].cast(pl.Float64).to_numpy(), np.bincount(group)
        means = np.bincount(group, values) / sizes
        influence = (values - means[group]) / sizes[group]
        return means, np.eye(len(means)), Clusters(responses).of_classes(influence, group)

    def _pair_errors(self) -> tuple[Floats, Floats]:
        return self._uncertainty.of(self._sums[self._first] - self._sums[self._second])

    def test(self) -> OmnibusTest:
        """Hotelling's test that all groups are alike. Raises `Undefined` with too few clusters."""
        count, df = len(self.names) - 1, float(self._pair_errors()[1].min())
        if not df >= count:
            raise Undefined(
                f"Testing {count + 1} groups at once needs more listeners, items or speakers in each."
            )
        differences = np.diff(self.estimates)
        wald = differences @ np.linalg.solve(
            self._uncertainty.floored(np.diff(self._sums, axis=0)), differences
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
