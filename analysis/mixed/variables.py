"""A formula's variables, read from a frame: text is a factor, and numbers are a covariate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ..shared_speakers import codes
from ..undefined import Undefined
from .formula import BadFormula, Variable

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]

OBSERVATION = "#observation"
"""An optional column. Rows that share its value are one observation, which counts equally for each row's
levels: a pair of a woman and a man is half in each group."""

_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "log": np.log,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "square": np.square,
    "center": lambda values: values - values.mean(),
    "scale": lambda values: (values - values.mean()) / (values.std(ddof=1) or 1),
}


@dataclass(frozen=True)
class Factor:
    """Sorted levels, and each row's place among them."""

    levels: list[str]
    codes: Codes


def factor_of(values: pl.Series) -> Factor:
    """Numbers are sorted as numbers, and named without a needless `.0`."""
    labels = values.unique().sort().cast(pl.String)
    if values.dtype.is_float():
        labels = labels.str.strip_suffix(".0")
    return Factor(labels.to_list(), codes(values))


def evaluate(frame: pl.DataFrame, variable: Variable) -> Factor | Floats:
    """Raises BadFormula if a function does not suit the variable's kind, or Undefined its values."""
    column = frame[variable.name]
    value = (
        np.asarray(column.cast(pl.Float64), np.float64) if column.dtype.is_numeric() else factor_of(column)
    )
    for function in variable.functions:
        if function in ("factor", "effect"):
            value = value if isinstance(value, Factor) else factor_of(pl.Series(value))
            if function == "effect" and len(value.levels) != 2:
                raise Undefined(f"effect() needs two levels, and {variable.name} has {len(value.levels)}.")
            value = np.asarray(value.codes - 0.5, np.float64) if function == "effect" else value
        elif isinstance(value, Factor):
            raise BadFormula(f"{function}() needs numbers, and {variable.name} is a factor.")
        else:
            with np.errstate(all="ignore"):
                value = _FUNCTIONS[function](value)
    if not isinstance(value, Factor) and (bad := np.count_nonzero(~np.isfinite(value))):
        raise Undefined(
            f"{variable.label} is no finite number in {bad:,} responses. "
            f"Leave them out with a subset, such as '{variable.name}>0'."
        )
    return value


class Observations:
    """How a frame's rows make up its observations."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.rows: Codes = np.arange(frame.height)
        """One row of each observation."""
        self._mean = None
        if OBSERVATION in frame.columns and frame[OBSERVATION].n_unique() < frame.height:
            owner = codes(frame[OBSERVATION])
            first = np.empty(owner.max() + 1, np.intp)
            first[owner[::-1]] = self.rows[::-1]
            self._mean = sparse.csr_array((1 / np.bincount(owner)[owner], (owner, self.rows)))
            self.rows = first

    def mean(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """A matrix with a row for each observation, from one with a row for each of the frame's."""
        return matrix if self._mean is None else sparse.csr_array(self._mean @ matrix)
