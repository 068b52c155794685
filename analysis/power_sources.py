"""Where the variance of responses comes from, and how a pilot study divides it among those sources.

A response, in units of its group's SD, is a sum of independent effects. A slope is added in one group and
taken away in the other, as in Westfall, Kenny and Judd (2014). Frames have a row for each decision of each
`listener`, with whole numbers for its `item`, `trial`, `decision` and `group` (0 or 1), and its `speakers`.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import polars as pl
from scipy import linalg, optimize, sparse

from . import deadline
from .cluster_robust import Floats
from .shared_speakers import Codes, codes
from .simulation import Spread
from .undefined import Undefined

# Round guesses, for use without a pilot.
DEFAULT_SHARES = {
    "speaker": 0.06,
    "speaker_slope": 0.01,
    "item": 0.03,
    "item_slope": 0.005,
    "trial": 0.02,
    "listener": 0.03,
    "listener_slope": 0.005,
    "listener_item": 0.02,
    "listener_item_slope": 0.01,
    "residual": 0.81,
}
SOURCES = list(DEFAULT_SHARES)
OF_VOICES = np.array([name.startswith(("speaker", "item", "trial")) for name in SOURCES])
"""The sources that all listeners share, and that more listeners therefore do not average away."""

REFITS = 200
_REFITS_AT_ONCE = 20


def keyed(rows: pl.DataFrame, *keys: str) -> Codes:
    """Number the rows by their distinct values of these columns, from 0."""
    return codes(rows.with_row_index().select(pl.col("index").first().over(keys)).to_series())


def members(cluster: Codes) -> sparse.csr_array:
    """A column for each cluster, with a 1 in each of its rows."""
    return sparse.csr_array((np.ones(len(cluster)), cluster, np.arange(len(cluster) + 1)))


def loadings(rows: pl.DataFrame) -> list[sparse.csr_array]:
    """For each source, what each of its effects (a column) adds to each row."""
    sign = sparse.diags_array(2.0 * rows["group"].to_numpy() - 1)
    found = {
        "speaker": _speaker_loadings(rows),
        **{name: members(keyed(rows, *name.split("_"))) for name in ("item", "listener", "listener_item")},
        "trial": members(keyed(rows, "trial")),
        "residual": members(keyed(rows, "listener", "decision")),
    }
    return [found[name] if name in found else sign @ found[name.removesuffix("_slope")] for name in SOURCES]


def _speaker_loadings(rows: pl.DataFrame) -> sparse.csr_array:
    """The first speaker has half of the variance. Where no speaker is known, the item stands in for one."""
    known = pl.col("speakers").list.len() > 0
    stand_in = pl.concat_list(-pl.col("item").rank("dense").cast(pl.Int64))
    speakers = rows.select(pl.when(known).then("speakers").otherwise(stand_in)).to_series()
    sizes = speakers.list.len().to_numpy().astype(np.intp)
    starts, first = np.append(0, sizes.cumsum()), np.where(sizes > 1, Spread.first_speaker, 1)
    shares = np.repeat((1 - first) / np.maximum(sizes - 1, 1), sizes)
    shares[starts[:-1]] = first
    return sparse.csr_array((np.sqrt(shares), codes(speakers.explode()), starts))


def combined(sources: list[sparse.csr_array], shares: Floats) -> sparse.csr_array:
    """The matrix that turns independent standard normal values into responses with these shares."""
    scaled = [each * share**0.5 for each, share in zip(sources, shares, strict=True)]
    effects = sparse.csr_array(sparse.hstack(scaled))
    effects.eliminate_zeros()
    return effects


def drawn(effects: sparse.csr_array, random: np.random.Generator, draws: int) -> Floats:
    """Simulated responses, with a column for each draw. Only the effects that count are drawn."""
    used = np.unique(effects.indices)
    return effects[:, used] @ random.normal(size=(len(used), draws))


class Moments:
    """Divides the variance of responses among the sources, by the method of moments.

    A source's moment is the sum of the squared totals of residuals over its clusters. The shares are the
    non-negative ones under which the expected moments come closest to those.
    """

    def __init__(self, rows: pl.DataFrame) -> None:
        self.sources, self.group = loadings(rows), rows["group"].to_numpy()
        self._weights = 1 / np.bincount(self.group)[self.group]
        self.means = members(self.group).T * self._weights
        weighted = [sparse.csr_array((each * self._weights[:, None]).T) for each in self.sources]
        centres = [(self.means @ each).toarray() for each in self.sources]
        expected = np.zeros((len(SOURCES),) * 2)
        for a, b in combinations_with_replacement(range(len(SOURCES)), 2):
            # An entry is the squared norm of `met` less `one.T @ other`. That product would not fit in
            # memory, so the square is expanded into three terms.
            met, one, other = weighted[a] @ self.sources[b], centres[a], centres[b]
            expected[a, b] = expected[b, a] = (
                (met * met).sum()
                - 2 * ((one @ met) * other).sum()
                + ((one @ one.T) * (other @ other.T)).sum()
            )
        # Sources that these rows cannot tell apart, such as items and trials where each item is one trial,
        # split their variance as the defaults do. The pull is too slight to move any other.
        self._pull = 1e-6 * expected[-1, -1]
        self._root = linalg.cholesky(expected + np.diag(self._pull / np.array([*DEFAULT_SHARES.values()])))

    def of(self, values: Floats) -> Floats:
        """A row for each source, and a column for each column of values."""
        residuals = (values - (self.means @ values)[self.group]) * self._weights[:, None]
        return np.array([((each.T @ residuals) ** 2).sum(0) for each in self.sources])

    def unbounded_shares(self, moments: Floats) -> Floats:
        """For each column of `of`, the shares that fit it exactly, though some may be negative."""
        return linalg.cho_solve((self._root, False), moments + self._pull)

    def shares(self, moments: Floats) -> Floats:
        """From one column of `of`. They add up to the values' variance."""
        target = linalg.solve_triangular(self._root.T, moments + self._pull, lower=True)
        return optimize.nnls(self._root, target, maxiter=1_000)[0]


@dataclass(frozen=True)
class Pilot:
    """What a pilot says, and what else could be true, given how much pilots like it vary."""

    means: Floats
    sds: Floats
    shares: Floats
    plausible_shares: Floats
    """For each simulated pilot, the shares that would give the real pilot's moments with the same luck.

    Some are negative, as raising each to 0 would overstate their sum.
    """
    errors: Floats
    """How far each simulated pilot's difference between the groups was from the truth."""


def fit_pilot(rows: pl.DataFrame) -> Pilot:
    """From rows with a `value`, in one group or two. Raises `Undefined` if they cannot show the variance."""
    if min(rows["listener"].n_unique(), rows["item"].n_unique()) < 3:
        raise Undefined("A pilot needs responses from at least 3 listeners, to at least 3 items.")
    each = rows.group_by("group").agg(mean=pl.mean("value"), sd=pl.std("value", ddof=0)).sort("group")
    means, sds = each["mean"].to_numpy(), each["sd"].to_numpy()
    if not sds.all():
        raise Undefined("The pilot's responses are all the same in a group, so they show no variance.")
    moments = Moments(rows)
    observed = moments.of((rows["value"].to_numpy() / sds[moments.group])[:, None])[:, 0]
    variances = moments.shares(observed)
    shares, sds = variances / variances.sum(), sds * variances.sum() ** 0.5

    random, responses = np.random.default_rng(0), combined(moments.sources, shares)
    simulated, errors = [], []
    for _ in range(REFITS // _REFITS_AT_ONCE):
        deadline.check()
        values = drawn(responses, random, _REFITS_AT_ONCE)
        simulated += list(moments.of(values).T.clip(1e-300))
        missed = sds[:, None] * (moments.means @ values)
        errors.append(missed[-1] - missed[0])
    # A moment's ratio to its mean hardly depends on the shares, even where a share is fitted as 0.
    luck = simulated / np.mean(simulated, axis=0)
    plausible = moments.unbounded_shares((observed / luck).T).T / variances.sum()
    return Pilot(means, sds, shares, plausible, np.concatenate(errors))
