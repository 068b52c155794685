"""The rows that a mixed model is fitted to: its outcome, factors and random units."""

from dataclasses import dataclass

import polars as pl

from ...store.errors import UserError
from ...store.tasks import SORT
from .scope import Part, Scope, choose, value_of

RESPONSE_TYPE = "response_type"
RANDOM = ("listener", "trial", "item", "listener_cell", "item_cell")
_MOST_FACTORS = 5


@dataclass(frozen=True)
class Formula:
    """What is modelled. `random` is None for the default. Raises UserError for names that cannot be used."""

    outcome: str
    factors: tuple[str, ...]
    random: tuple[str, ...] | None
    interactions: bool = True
    logistic: bool = False
    obrien_sorts: bool = False

    def __post_init__(self) -> None:
        if self.logistic:
            choose("outcome of a logistic model called", self.outcome, ("accuracy", "same_rate"))
        elif self.outcome != "adjusted":
            value_of(self.outcome)
        if self.obrien_sorts and self.outcome not in ("accuracy", "adjusted"):
            raise UserError("O'Brien's sort score applies to the outcomes `accuracy` and `adjusted` only.")
        if len(self.factors) > _MOST_FACTORS:
            raise UserError(f"A model takes at most {_MOST_FACTORS} factors.")
        if self.random == ():
            raise UserError("A mixed model needs at least one random intercept.")
        for name in self.random or ():
            choose("random intercept called", name, RANDOM)

    @property
    def fields(self) -> list[str]:
        """The fields of the decisions that the factors need. A speaker's key is unique only in its corpus."""
        fields = [name for name in self.factors if name != RESPONSE_TYPE]
        return [*fields, "corpus"] if "speaker" in fields else fields


def model_parts(scope: Scope, formula: Formula) -> list[Part]:
    """Rows with `value`, `listener`, `trial`, `item`, and `factor_N`."""
    adjusted = formula.outcome == "adjusted"
    value = (
        "rate(CAST(d.correct AS DOUBLE) - d.chance, 1 - d.chance)" if adjusted else value_of(formula.outcome)
    )
    columns = (
        f"d.response_id, d.comparison_id, d.point_id AS trial, d.trial_id, d.is_target, {value} AS value"
    )
    rows = scope.read(columns, fields=formula.fields)
    if formula.obrien_sorts:
        rows = _with_whole_sorts(scope, rows, "obrien_adjusted" if adjusted else "obrien")
    elif formula.outcome in ("confidence", "rt_ms", "listens"):
        whole = pl.col("task") == SORT.name
        pair = {"comparison_id": pl.col("trial_id"), "trial": pl.col("trial_id"), "is_target": None}
        rows = rows.with_columns(
            pl.when(whole).then(to).otherwise(name).alias(name) for name, to in pair.items()
        ).unique()

    levels = {name: pl.col(f"field_{formula.fields.index(name)}") for name in formula.fields}
    if "speaker" in levels and rows.select(levels["corpus"].drop_nulls().n_unique()).item() > 1:
        levels["speaker"] = levels["corpus"] + "/" + levels["speaker"]
    levels[RESPONSE_TYPE] = pl.col("is_target").replace_strict(
        {True: "sensitivity", False: "specificity"}, default=None
    )
    factors = {f"factor_{index}": levels[name] for index, name in enumerate(formula.factors)}
    rows = rows.with_columns(**factors).drop("is_target", "trial_id", r"^field_\d+$")
    return scope.split(rows, by_task="task" not in formula.factors, measure=formula.outcome)


def _with_whole_sorts(scope: Scope, rows: pl.DataFrame, prefix: str) -> pl.DataFrame:
    """Replace each sort's pairs with two rows: O'Brien's sensitivity and specificity."""
    scores = scope.snapshot.frame(
        f"SELECT response_id, true AS is_target, {prefix}_sensitivity AS value FROM derived.sort_score "
        f"UNION ALL SELECT response_id, false, {prefix}_specificity FROM derived.sort_score"
    )
    sorts = (
        rows.filter(task=SORT.name)
        .drop("is_target", "value")
        .with_columns(trial="trial_id", comparison_id="trial_id")
    )
    whole = (
        sorts.unique()
        .join(scores, on="response_id")
        .with_columns(comparison_id=pl.col("is_target").cast(pl.Int64))
    )
    return pl.concat([rows.remove(task=SORT.name), whole], how="diagonal_relaxed")


def random_units(rows: pl.DataFrame, formula: Formula) -> tuple[pl.DataFrame, list[str]]:
    """The rows with a column for each random intercept, and their names.

    The default has each unit that the data can tell from the residual and from the units before it.
    """
    cell = [f"factor_{index}" for index in range(len(formula.factors))]
    rows = rows.with_columns(
        **{f"{name}_cell": pl.struct(name, *cell).rank("dense") for name in ("listener", "item")}
    )
    if formula.random:
        return rows, list(dict.fromkeys(formula.random))
    cells = rows.n_unique(cell) if cell else 1
    chosen: list[str] = []
    for name in ("listener", "trial", "item", "item_cell"):
        count = rows[name].n_unique()
        repeats = any(count == rows[other].n_unique() == rows.n_unique([name, other]) for other in chosen)
        is_fixed = count <= cells and count == (rows.n_unique([name, *cell]) if cells == count else 1)
        splits_trials = name == "item_cell" and count >= rows["trial"].n_unique()
        if count < rows.height and not (repeats or is_fixed or splits_trials):
            chosen.append(name)
    return rows, chosen or ["listener"]
