"""How often the default comparison of two groups would find a difference, in a study not yet run.

The difference's true variance follows from the design and the sources' shares. The standard error that the
test will estimate is drawn many times, by the test's own estimator. Only each list's mean responses and each
listener's totals are drawn, so a million listeners cost no more than ten.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse, special

from .cluster_robust import Clusters, Estimator, Floats, Uncertainty
from .power_sources import OF_VOICES, Pilot, combined, drawn, keyed, loadings, members

_FEWEST_DRAWS, _MOST_DRAWS, _DRAWS_AT_ONCE = 200, 1_600, 40
_MOST_VALUES = 300_000  # draws times rows: a larger design gets fewer draws, which keeps it to seconds
_MOST_LISTENERS_DRAWN = 256


@dataclass(frozen=True)
class Forecast:
    """What a study of one size would find."""

    variances: Floats
    """What each source would add to the variance of the difference, if it had all the variance."""
    shares: Floats
    margins: Floats
    """Half the width of the 95% interval, in each simulated study."""

    @property
    def se(self) -> float:
        return float(self.variances @ self.shares) ** 0.5

    @property
    def interval_width(self) -> float:
        return 2 * float(self.margins.mean())

    def power(self, difference: float) -> float:
        """How often the interval would leave out 0."""
        return float(self._powers(np.array([difference]))[0])

    def _powers(self, differences: Floats) -> Floats:
        ends = np.array([differences, -differences])[:, :, None] - self.margins
        return special.ndtr(ends / self.se).sum(0).mean(1)

    def power_range(self, difference: float, pilot: Pilot, *, estimated: bool) -> Floats:
        """An 80% interval for the power, given how little the pilot fixes the shares.

        It allows for the pilot's error in the difference too, if that is `estimated` from it.
        """
        # More variance has the effect of a smaller difference. The pilot's own error grows with the variance.
        plausible = (pilot.plausible_shares @ self.variances).clip(
            self.variances[-1] * pilot.shares[-1] + 1e-30
        )
        ratios = pilot.shares @ self.variances / plausible
        return np.quantile(self._powers(difference * ratios**0.5 - estimated * pilot.errors), [0.1, 0.9])


def copied(rows: pl.DataFrame, copies: int) -> pl.DataFrame:
    """The design so many times over, each time with new speakers and items, for the same listeners."""
    numbered = pl.col("item", "trial", "decision", "speakers")
    return pl.concat(rows.with_columns(numbered * copies + copy) for copy in range(copies))


class Plan:
    """A design, with the shares of its sources and each group's SD.

    Its rows are as in `power_sources`, with one `listener` to stand for all who get the same list.
    """

    def __init__(self, rows: pl.DataFrame, shares: Floats, sds: Floats) -> None:
        random, sources, group = np.random.default_rng(1), loadings(rows), rows["group"].to_numpy()
        self._shares, self._independent = shares, np.diag(sds**2 / np.bincount(group))
        weights = np.eye(2)[group] / np.bincount(group)
        scaled = weights * sds
        self._variances = np.array([((each.T @ (scaled @ [-1, 1])) ** 2).sum() for each in sources])

        # Rows that agree on these four are in the same clusters, so one unit can stand for their total.
        unit = keyed(rows, "listener", "item", "speakers", "group")
        units, by_unit = rows[np.unique(unit, return_index=True)[1]], members(unit).T
        self._weights = by_unit @ weights
        tiled = np.tile(self._weights, _DRAWS_AT_ONCE)
        self._estimator = Estimator(Clusters(units.select("item", "speakers")), tiled)
        self._by_list = members(keyed(units, "listener")).T
        self._by_cell = members(keyed(units, "listener", "item")).T
        self._list_shares = self._by_list @ self._weights
        self._tied = [shares.T @ shares for shares in (self._by_list @ tiled, self._by_cell @ tiled)]

        self._in_group = np.eye(2)[units["group"].to_numpy()]
        totals = by_unit * scaled.sum(1)
        shared, own = (totals @ combined(sources, shares * side) for side in (OF_VOICES, ~OF_VOICES))
        batches = np.clip(_MOST_VALUES // units.height, _FEWEST_DRAWS, _MOST_DRAWS) // _DRAWS_AT_ONCE
        self._draws = [[self._residuals(each, random) for each in (shared, own)] for _ in range(batches)]

        self._of_cells = self._covariances(self._by_cell, own).sum(0)
        values, vectors = np.linalg.eigh(self._covariances(self._by_list, own))
        self.lists = len(values)
        shape = batches, max(_MOST_LISTENERS_DRAWN // self.lists, 1), self.lists, _DRAWS_AT_ONCE, 2
        roots = vectors * values.clip(0)[:, None] ** 0.5
        self._departures = random.normal(size=shape) @ roots.transpose(0, 2, 1)

    def _residuals(self, effects: sparse.csr_array, random: np.random.Generator) -> Floats:
        """Each unit's influence on its group's mean, with a column a draw."""
        values = drawn(sparse.csr_array(effects), random, _DRAWS_AT_ONCE)
        return values - self._weights @ (self._in_group.T @ values)

    def _covariances(self, by: sparse.csc_array, effects: sparse.csr_array) -> Floats:
        """For each cluster, the covariance of its totals in the two groups."""
        totals = [(by * member) @ effects for member in self._in_group.T]
        return np.array([[(one * other).sum(1) for one in totals] for other in totals]).transpose(2, 0, 1)

    def forecast(self, each: int) -> Forecast:
        """With this many listeners for each list, and at least two."""
        listeners_untied, cells_untied = (1 - tied / each for tied in self._tied)
        listener_df = _inverse_df(self._list_shares, each)
        margins = []
        for (shared, own), departures in zip(self._draws, self._departures, strict=True):
            means = shared + own / each**0.5
            influence = (means[:, :, None] * self._in_group[:, None]).reshape(len(means), -1)
            # The test squares each listener's total, and each cell's. Their sum has two parts: the square of
            # the list's mean, and the squares of its listeners' departures from that mean.
            apart = departures[: each - 1].reshape(-1, influence.shape[1])
            about_lists = apart.T @ apart * self.lists / len(apart)
            by_listener, by_cell = (
                (totals.T @ totals + about * (each - 1) / each) / each
                for totals, about in (
                    (self._by_list @ influence, about_lists),
                    (self._by_cell @ influence, _for_each_draw(self._of_cells)),
                )
            )
            voices = self._estimator.uncertainty(influence, by_cell / cells_untied)
            se, df = Uncertainty(
                voices.covariance + by_listener / listeners_untied - by_cell / cells_untied,
                _for_each_draw(self._independent / each),
                np.vstack([voices.inverse_df, [_for_each_draw(listener_df)]]),
            ).of(_for_each_draw(np.array([-1.0, 1.0])))
            margins.append(special.stdtrit(df, 0.975) * se)
        variances = np.where(OF_VOICES, self._variances, self._variances / each)
        return Forecast(variances, self._shares, np.concatenate(margins))


def _for_each_draw(block: Floats) -> Floats:
    """The estimator takes many draws at once, as pairs of statistics. Each pair gets this block."""
    return np.asarray(np.kron(np.eye(_DRAWS_AT_ONCE), block), np.float64)


def _inverse_df(lists: Floats, each: int) -> Floats:
    """The listeners' matrix in `Uncertainty.inverse_df`, from each list's share of each group."""
    counted = min(each, max(2, 2_000 // len(lists)))  # more change Student's t by under 0.1%
    weights = np.repeat(lists, counted, axis=0) / counted
    rows = pl.DataFrame({"item": np.arange(len(weights))})
    return Estimator(Clusters(rows), weights).uncertainty(weights).inverse_df.max(0)
