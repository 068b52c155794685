"""Inference from a fitted model: coefficients, type II tests, marginal means and their contrasts."""

from collections.abc import Sequence
from math import prod

import numpy as np
import polars as pl
from scipy import linalg, special

from ..tukey import tukey_critical, tukey_p
from ..undefined import Undefined
from .fit import MixedFit
from .fixed_effects import independent_columns
from .formula import BadFormula, Variable
from .posterior import invert
from .variables import Floats

MOST_ESTIMATES = 5000
_EMPTY_CELL = "It depends on a combination of levels that has no responses, or repeats other terms."


def _small_sample(fit: MixedFit, weights: Floats) -> tuple[Floats, Floats]:
    """For each set of uncorrelated combinations with variance 1: the degrees of freedom, and the share of
    the true variance that the fit's covariance has. `weights` has the sets, then their combinations.

    For one combination this is Satterthwaite's rule. For several, the degrees of freedom give F the mean
    that Kenward and Roger (1997) derive. Maximum likelihood ignores that the coefficients use up a share of
    the units, so both figures fall by that share. In a balanced design, the result is the exact test.
    """
    around, rank = fit.sensitivity, weights.shape[1]
    flat = weights.reshape(-1, weights.shape[2])
    if fit.clustered_df:
        # Hotelling's correction for several combinations, as in `GroupMeans`.
        clusters = np.nan_to_num(fit.clustered_df(flat), nan=1).reshape(-1, rank).min(1)
        df = np.maximum(clusters - rank + 1, 1)
        return df, df / (df + rank - 1)
    slopes = (flat @ around.covariance_slopes).reshape(-1, *weights.shape) @ weights.transpose(0, 2, 1)
    spread = (np.tensordot(around.inverse_hessian, slopes, 1) * slopes).sum((0, 2, 3)) / rank
    share = np.ones(len(weights))
    if fit.shortfall is not None:
        share -= np.clip(((weights @ fit.shortfall) * weights).sum((1, 2)) / rank, 0, 0.9)
    df = share / np.maximum(spread + 1 / fit.residual_df, 1e-12)
    return np.where(df > 1e9, np.inf, np.maximum(df, 1)), share


def _padded(fit: MixedFit, rows: Floats) -> Floats:
    """Rows of the whole design, as combinations of the fit's coefficients."""
    return np.pad(rows[:, fit.design.kept], [(0, 0), (0, len(fit.coefficients) - len(fit.design.kept))])


def type_two_tests(fit: MixedFit, *, asymptotic: bool = False) -> pl.DataFrame:
    """Wald's χ² for each term, after every term that does not contain it, as in car's `Anova`.

    `p` is that of F, with `denominator_df` for the few units behind the variances, or if `asymptotic` of χ².
    """
    design, count = fit.design, len(fit.design.kept)
    precision = invert(fit.covariance[:count, :count])[0] @ design.aliases
    information = design.aliases.T @ precision
    rows = []
    for term, span in design.terms.items():
        if not term or not span:
            continue
        name = ":".join(variable.label for variable in term)
        before = [
            i for other, columns in design.terms.items() if not set(term) <= set(other) for i in columns
        ]
        columns = np.array([*before, *span])
        columns = columns[independent_columns(information[np.ix_(columns, columns)])]
        if not (rank := int(np.isin(columns, span).sum())):
            reason = "The other terms leave nothing of this one, through empty cells or a constant or copy."
            rows.append((name, None, 0, None, None, None, reason))
            continue
        factor = np.linalg.cholesky(information[np.ix_(columns, columns)])
        weights = np.zeros((rank, len(fit.coefficients)))
        weights[:, :count] = linalg.solve_triangular(factor, precision[:, columns].T, lower=True)[-rank:]
        chi_square = float(((weights @ fit.coefficients) ** 2).sum())
        df, share = (np.inf, 1) if asymptotic else np.ravel(_small_sample(fit, weights[None]))
        f = share * chi_square / rank
        p = special.fdtrc(rank, df, f) if np.isfinite(df) else special.chdtrc(rank, f * rank)
        rows.append((name, chi_square, rank, f, df if np.isfinite(df) else None, p, None))
    schema = {"term": str, "chi_square": float, "df": int, "f": float, "denominator_df": float}
    return pl.DataFrame(rows, schema | {"p": float, "reason": str}, orient="row")


def _estimable(fit: MixedFit, rows: Floats) -> np.ndarray:
    return np.abs(rows[:, fit.design.kept] @ fit.design.aliases - rows).max(1) < 1e-7


def _estimates(fit: MixedFit, rows: Floats, known: np.ndarray, family: int, asymptotic: bool) -> pl.DataFrame:
    """Test and bound combinations of the coefficients, adjusted as pairs among `family` means."""
    known = known & rows.any(1)
    weights = rows[known]
    estimate, se = weights @ fit.coefficients, np.sqrt(((weights @ fit.covariance) * weights).sum(1))
    df, share = np.full(len(weights), np.inf), 1
    if len(weights) and not asymptotic:
        df, share = _small_sample(fit, (weights / se[:, None])[:, None])
    adjusted = se / np.sqrt(share)
    margin, ratio = tukey_critical(family, df) * adjusted, estimate / adjusted
    columns = {
        "estimate": estimate,
        "se": se,
        "adjusted_se": adjusted,
        "df": np.where(np.isinf(df), np.nan, df),
    }
    columns |= {"low": estimate - margin, "high": estimate + margin}
    columns |= {"statistic": ratio, "p": tukey_p(ratio, family, df)}
    table = np.full((len(columns), len(rows)), np.nan)
    table[:, known] = list(columns.values())
    reasons = pl.Series("reason", [None if ok else _EMPTY_CELL for ok in known], pl.String)
    return pl.DataFrame(table, list(columns), orient="col").fill_nan(None).with_columns(reasons)


def coefficient_table(fit: MixedFit, *, asymptotic: bool = False) -> pl.DataFrame:
    """Each coefficient with its interval and test. One that other columns make redundant is null.

    An ordinal model has its thresholds in place of the intercept.
    """
    design = fit.design
    names, rows = design.names(), _padded(fit, design.coefficient_rows())
    known = np.isin(np.arange(len(rows)), design.kept)
    if fit.thresholds:
        names, rows = [*fit.thresholds, *names[1:]], np.vstack([*fit.thresholds.values(), rows[1:]])
        known = np.concatenate([np.ones(len(fit.thresholds), bool), known[1:]])
    return _estimates(fit, rows, known, 2, asymptotic).insert_column(0, pl.Series("term", names))


def _grid(fit: MixedFit, factors: Sequence[str]) -> tuple[list[list[str]], Floats]:
    """Each combination of these factors' levels, the first varying fastest, and its row of the design."""
    variables = [_factor(fit, name) for name in factors]
    levels = [fit.design.factors[variable].levels for variable in variables]
    sizes = [len(each) for each in levels]
    _check_count(prod(sizes), "means")
    cells = np.indices(sizes[::-1]).reshape(len(sizes), prod(sizes))[::-1]
    labels = [[each[i] for each, i in zip(levels, cell, strict=True)] for cell in cells.T]
    return labels, fit.design.average_rows(dict(zip(variables, cells, strict=True)), prod(sizes))


def _factor(fit: MixedFit, name: str) -> Variable:
    for variable in fit.design.factors:
        if name in (variable.name, variable.label):
            return variable
    raise BadFormula(f"{name} is a number in this model, so it has no levels. Write factor({name}) for them.")


def _check_count(count: int, what: str) -> None:
    if count > MOST_ESTIMATES:
        raise Undefined(f"That is {count:,} {what}, and the limit is {MOST_ESTIMATES:,}. Use a subset.")


def marginal_means(fit: MixedFit, factors: Sequence[str], *, asymptotic: bool = False) -> pl.DataFrame:
    """The mean at each combination of `factors`, with equal weight on the other factors' levels.

    Covariates are at their mean. `df` is null where it is infinite, as it is if `asymptotic`.
    Raises `Undefined` for more than `MOST_ESTIMATES` means.
    """
    labels, rows = _grid(fit, factors)
    table = _estimates(fit, _padded(fit, rows), _estimable(fit, rows), 2, asymptotic).drop("statistic", "p")
    return table.insert_column(0, pl.Series("levels", labels, pl.List(pl.String)))


def tukey_contrasts(
    fit: MixedFit, factors: Sequence[str], within: Sequence[str] = (), *, asymptotic: bool = False
) -> pl.DataFrame:
    """`first` less `second` for all pairs of marginal means, adjusted in each combination of `within`.

    Raises `Undefined` without two means to compare, or for more than `MOST_ESTIMATES` contrasts.
    """
    labels, rows = _grid(fit, [*factors, *within])
    size = prod(len(fit.design.factors[_factor(fit, name)].levels) for name in factors)
    if size < 2:
        raise Undefined("There is only one mean, so nothing to compare.")
    _check_count(len(rows) * (size - 1) // 2, "contrasts")
    pairs = np.array(np.triu_indices(size, 1))
    first, second = (pairs[:, None] + np.arange(0, len(rows), size)[:, None]).reshape(2, -1)
    differences = rows[first] - rows[second]
    known, differences = _estimable(fit, differences), _padded(fit, differences)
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
