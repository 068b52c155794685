"""Inference from a fitted model: coefficients, type II tests, marginal means and their contrasts."""

from collections.abc import Sequence
from math import prod

import numpy as np
import polars as pl
from scipy import linalg, special

from ..tukey import tukey_critical, tukey_p
from ..undefined import Undefined
from .fit import MixedFit
from .fixed_effects import Floats, independent_columns
from .random_effects import invert

MOST_ESTIMATES = 5000
_EMPTY_CELL = "It depends on a combination of levels that has no responses."


def type_two_tests(fit: MixedFit) -> pl.DataFrame:
    """Wald's χ² for each term, after every term that does not contain it, as in car's `Anova`."""
    design = fit.design
    precision = invert(fit.covariance)[0] @ design.aliases
    information, score = design.aliases.T @ precision, fit.coefficients @ precision
    rows = []
    for term, span in design.terms.items():
        if not term or not span:
            continue
        before = [
            i for other, columns in design.terms.items() if not set(term) <= set(other) for i in columns
        ]
        columns = np.array([*before, *span])
        columns = columns[independent_columns(information[np.ix_(columns, columns)])]
        factor = np.linalg.cholesky(information[np.ix_(columns, columns)])
        gains = linalg.solve_triangular(factor, score[columns], lower=True)[np.isin(columns, span)]
        if len(gains):
            chi_square = float(gains @ gains)
            rows.append(
                (":".join(term), chi_square, len(gains), special.chdtrc(len(gains), chi_square), None)
            )
        else:
            rows.append((":".join(term), None, 0, None, "Empty cells confound this term with the others."))
    schema = {"term": str, "chi_square": float, "df": int, "p": float, "reason": str}
    return pl.DataFrame(rows, schema, orient="row")


def _estimable(fit: MixedFit, rows: Floats) -> np.ndarray:
    return np.abs(rows[:, fit.design.kept] @ fit.design.aliases - rows).max(1) < 1e-7


def _estimates(fit: MixedFit, rows: Floats, known: np.ndarray, family: int, asymptotic: bool) -> pl.DataFrame:
    """Test and bound combinations of the coefficients, adjusted as pairs among `family` means."""
    weights = rows[known][:, fit.design.kept]
    estimate, variance = weights @ fit.coefficients, ((weights @ fit.covariance) * weights).sum(1)
    df = np.full(len(weights), np.inf)
    if (spread := fit.satterthwaite) and not asymptotic:
        slopes = ((weights @ spread.covariance_slopes) * weights).sum(2) / variance
        df = 1 / (((spread.inverse_curvature @ slopes) * slopes).sum(0) + 1 / spread.residual_df)
    se = np.sqrt(variance)
    margin = tukey_critical(family, df) * se
    table = np.full((7, len(rows)), np.nan)
    ratio, shown_df = estimate / se, np.where(np.isinf(df), np.nan, df)
    table[:, known] = (
        estimate,
        se,
        shown_df,
        estimate - margin,
        estimate + margin,
        ratio,
        tukey_p(ratio, family, df),
    )
    frame = pl.DataFrame(table, ["estimate", "se", "df", "low", "high", "statistic", "p"], orient="col")
    reasons = pl.Series("reason", [None if ok else _EMPTY_CELL for ok in known], pl.String)
    return frame.fill_nan(None).with_columns(reasons)


def coefficient_table(fit: MixedFit, *, asymptotic: bool = False) -> pl.DataFrame:
    """Each coefficient with its interval and test. One that empty cells make redundant is null."""
    rows = np.eye(fit.design.aliases.shape[1])
    table = _estimates(fit, rows, np.isin(np.arange(len(rows)), fit.design.kept), 2, asymptotic)
    return table.insert_column(0, pl.Series("term", fit.design.names()))


def _grid(fit: MixedFit, factors: Sequence[str]) -> tuple[list[list[str]], Floats]:
    """Each combination of these factors' levels, the first varying fastest, and its row of the design."""
    levels = [fit.design.levels[factor] for factor in factors]
    sizes = [len(each) for each in levels]
    _check_count(prod(sizes), "means")
    cells = np.indices(sizes[::-1]).reshape(len(sizes), prod(sizes))[::-1]
    labels = [[each[i] for each, i in zip(levels, cell, strict=True)] for cell in cells.T]
    return labels, fit.design.average_rows(dict(zip(factors, cells, strict=True)), prod(sizes))


def _check_count(count: int, what: str) -> None:
    if count > MOST_ESTIMATES:
        raise Undefined(f"That is {count:,} {what}, and the limit is {MOST_ESTIMATES:,}. Use a subset.")


def marginal_means(fit: MixedFit, factors: Sequence[str], *, asymptotic: bool = False) -> pl.DataFrame:
    """The mean at each combination of `factors`, with equal weight on the other factors' levels.

    `df` is Satterthwaite's for a linear model, and null (infinite) for a logistic one or if `asymptotic`.
    Raises `Undefined` for more than `MOST_ESTIMATES` means.
    """
    labels, rows = _grid(fit, factors)
    table = _estimates(fit, rows, _estimable(fit, rows), 2, asymptotic).drop("statistic", "p")
    return table.insert_column(0, pl.Series("levels", labels, pl.List(pl.String)))


def tukey_contrasts(
    fit: MixedFit, factors: Sequence[str], within: Sequence[str] = (), *, asymptotic: bool = False
) -> pl.DataFrame:
    """`first` less `second` for all pairs of marginal means, adjusted in each combination of `within`.

    Raises `Undefined` without two means to compare, or for more than `MOST_ESTIMATES` contrasts.
    """
    labels, rows = _grid(fit, [*factors, *within])
    size = prod(len(fit.design.levels[factor]) for factor in factors)
    if size < 2:
        raise Undefined("There is only one mean, so nothing to compare.")
    _check_count(len(rows) * (size - 1) // 2, "contrasts")
    pairs = np.array(np.triu_indices(size, 1))
    first, second = (pairs[:, None] + np.arange(0, len(rows), size)[:, None]).reshape(2, -1)
    differences = rows[first] - rows[second]
    known = _estimable(fit, differences)
    # A mean that empty cells hide is not among those that its family is adjusted for.
    compared = np.bincount(np.union1d(first[known], second[known]) // size, minlength=len(rows) // size)
    family = np.maximum(compared[first // size], 2)
    parts = [
        _estimates(fit, differences[family == means], known[family == means], means, asymptotic)
        for means in np.unique(family).tolist()
    ]
    split = len(factors)
    names = {
        "within": [labels[i][split:] for i in first],
        "first": [labels[i][:split] for i in first],
        "second": [labels[i][:split] for i in second],
    }
    table = pl.concat(parts)[np.argsort(np.argsort(family, kind="stable"))]
    return pl.DataFrame(names, dict.fromkeys(names, pl.List(pl.String))).hstack(table)
