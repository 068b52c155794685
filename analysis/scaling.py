"""Placing voices so that their distances predict listeners' answers.

Every task is read as a choice among pairs of voices: the one pair of a same/different trial or none, the
probe with one of a lineup's voices or none, or the two of a triplet that stay together. A pair's odds are
exp(bias − d^power), where d is the distance between its voices, against 1 for none. A rating is a share of
one choice. Only the pairs that were heard enter the likelihood, so nothing has to be filled in.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import optimize, sparse
from scipy.sparse.linalg import eigsh

from .cluster_robust import Floats

SPREAD = 0.8  # the prior SD of a coordinate, which holds a voice that few answers place
POWERS = (0.7, 2.0)
MOST_STEPS = 150
_TOUCHING = 0.01  # added to each squared distance, so that the slope at 0 is finite


@dataclass(frozen=True)
class Layout:
    """`points` has a row for each voice."""

    points: Floats
    bias: float = 0.0
    power: float = 1.5
    cost: float = np.inf  # what the fit minimised


class Choices:
    """Answers, added up for each `trial` within the columns `apart`.

    `judged` has a row for each answer and `option`: the voices `a` and `b` from 0, and their `likeness`.
    In a `forced` choice, none is not an option.
    """

    def __init__(self, judged: pl.DataFrame, voices: int, forced: bool, *apart: str) -> None:
        trial = [*apart, "trial"]
        options = judged.group_by(*trial, "option").agg(pl.first("a", "b"), pl.sum("likeness"), pl.len())
        self.options = options = options.sort(*trial, "option")
        self.trial = options.select(pl.struct(trial).rle_id()).to_series().to_numpy().astype(np.intp)
        self.first = np.flatnonzero(np.diff(self.trial, prepend=-1))
        self._picks = options["likeness"].to_numpy()
        self._answers = options["len"].to_numpy()[self.first].astype(np.float64)
        self._none = 1e-300 if forced else 1.0
        ends = options.select("a", "b").to_numpy().ravel()
        self._between = sparse.csr_array(
            (np.tile([1.0, -1.0], options.height), ends, np.arange(0, len(ends) + 1, 2)),
            shape=(options.height, voices),
        )
        self._by_voice = self._between.T.tocsr()
        # A voice with many answers moves the loss more. Steps in these units converge several times sooner.
        self._step = 1 / np.sqrt(1 + abs(self._by_voice) @ self._answers[self.trial] / 10)[:, None]
        # Ratings vary less than yes and no do, and so each says more.
        mean, spread = np.mean(likeness := judged["likeness"].to_numpy()), np.var(likeness)
        self._weight = mean * (1 - mean) / spread if spread > 0 else 1.0

    def losses(self, layout: Layout) -> Floats:
        """Each trial's negative log likelihood."""
        squares = self._squares(self._between @ layout.points)
        utility = layout.bias - squares ** (layout.power / 2)
        total = self._none + np.bincount(self.trial, np.exp(utility))
        return self._answers * np.log(total) - np.bincount(self.trial, self._picks * utility)

    def fit(self, start: Layout) -> Layout:
        """The most probable layout near this one."""
        shape, rest = start.points.shape, 1 / np.sqrt(self._answers.sum() / 10)

        def unpack(values: Floats) -> Layout:
            return Layout(values[2:].reshape(shape) * self._step, *(values[:2] * rest))

        def objective(values: Floats) -> tuple[float, Floats]:
            layout = unpack(values)
            differences = self._between @ layout.points
            squares = self._squares(differences)
            far = squares ** (layout.power / 2)
            loss, surplus = self._surplus(layout.bias - far)
            prior = layout.points / (SPREAD**2 * self._weight)
            pull = self._by_voice @ (differences * (layout.power * surplus * far / squares)[:, None])
            slopes = np.array([-surplus.sum(), surplus @ (far * np.log(squares)) / 2]) * rest
            gradient = np.r_[slopes, ((pull + prior) * self._step).ravel()]
            return loss + float(np.vdot(prior, layout.points)) / 2, gradient

        values = np.r_[start.bias / rest, start.power / rest, (start.points / self._step).ravel()]
        free = np.full(start.points.size, np.inf)
        bounds = optimize.Bounds(np.r_[-30, POWERS[0], -free] / rest, np.r_[30, POWERS[1], free] / rest)
        options = {"maxiter": MOST_STEPS, "ftol": 1e-6}
        found = optimize.minimize(objective, values, jac=True, bounds=bounds, options=options)
        return replace(unpack(found.x), cost=found.fun)

    def widen(self, layout: Layout) -> Layout:
        """Fit one more dimension, starting from the one that best parts the pairs that lie too near."""
        squares = self._squares(self._between @ layout.points)
        _, surplus = self._surplus(layout.bias - squares ** (layout.power / 2))
        between = self._between @ sparse.diags_array(self._step[:, 0])
        # The identity changes no direction, and keeps the matrix from being all zeros.
        strain = sparse.eye_array(len(layout.points)) - between.T @ sparse.diags_array(surplus) @ between
        _, direction = eigsh(strain, 1, which="LA", v0=np.cos(np.arange(len(layout.points))))
        new = direction * self._step
        new = 0.5 * (new - new.mean()) / np.sqrt(np.mean(new**2))
        return self.fit(replace(layout, points=np.hstack([layout.points, new])))

    def narrow(self, wider: Layout, rival: Layout) -> Layout:
        """The better of a layout and one that is fitted from the longest axes of a wider one.

        A fit can come to rest with some voices mirrored. With a dimension to spare, they swing round.
        """
        start = replace(wider, points=principal_axes(wider.points)[:, : rival.points.shape[1]])
        return min(rival, self.fit(start), key=lambda layout: layout.cost)

    def _surplus(self, utility: Floats) -> tuple[float, Floats]:
        """The negative log likelihood, and how many more picks each option had than it should."""
        odds = np.exp(utility)
        total = self._none + np.bincount(self.trial, odds)
        loss = self._answers @ np.log(total) - self._picks @ utility
        return float(loss), self._picks - odds * (self._answers / total)[self.trial]

    @staticmethod
    def _squares(differences: Floats) -> Floats:
        return np.einsum("ij,ij->i", differences, differences) + _TOUCHING


def principal_axes(points: Floats) -> Floats:
    """The same shape, centred, with its longest axis first, and each long tail on the positive side."""
    turns, lengths, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return turns * lengths * np.where((turns**3).sum(axis=0) < 0, -1, 1)
