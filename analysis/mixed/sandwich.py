"""Cluster-robust standard errors for a model whose random effects leave out part of what responses share."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..cluster_robust import Clusters, Estimator
from ..undefined import Undefined
from .fit import Influence, MixedFit

_MOST_CELLS = 40_000_000


def clustered(fit: MixedFit, influence: Influence, shared: pl.DataFrame) -> MixedFit:
    """The fit of some factors, with the covariance of every default interval wherever that is the larger.

    `shared` has a row for each observation, as `Clusters` takes them. Raises `Undefined` for too many.
    """
    design = fit.design
    if shared.height * len(design.kept) > _MOST_CELLS:
        raise Undefined(
            f"{len(design.kept):,} coefficients in {shared.height:,} responses are too many. "
            "Use fewer factors, or a subset."
        )
    # The estimator allows for few clusters in each of several means, so the coefficients become cells' means.
    # Each coefficient has the cell with its own levels, and the first level of every other factor.
    levels = [set(design.columns[index]) for index in design.kept]
    to_cells = np.array([[column <= cell for column in levels] for cell in levels], float)
    back = np.linalg.inv(to_cells)
    x = design.matrix.toarray()
    shares = np.abs(x @ np.linalg.solve(x.T @ x, to_cells.T))
    found = Estimator(Clusters(shared), shares / shares.sum(0)).uncertainty(influence() @ to_cells.T)
    own = fit.covariance + (0 if fit.shortfall is None else fit.shortfall)
    found = replace(found, independent=to_cells @ own @ to_cells.T)
    return replace(
        fit,
        covariance=found.floored(back),
        shortfall=None,
        clustered_df=lambda rows: found.of(rows @ back)[1],
    )
