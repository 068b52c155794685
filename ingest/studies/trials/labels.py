"""A trial's labels, which tell it from others with the same stimuli: condition, question and attributes."""

from collections.abc import Sequence

import polars as pl
import sqlalchemy as sa

from ....store import schema
from ....store.reader import Reader
from ...readers.columns import TRIAL_ATTRIBUTE

OWN_LABELS = ("condition", "question")
STORED = "_stored:"  # begins the name of a stored trial's label, beside the row's own


def labels_of(frame: pl.DataFrame) -> list[str]:
    """The labels that any row states."""
    names = (name for name in frame.columns if name in OWN_LABELS or name.startswith(TRIAL_ATTRIBUTE))
    return [name for name in names if frame[name].count()]


def with_stored_attributes(reader: Reader, study_id: int, trials: pl.DataFrame) -> pl.DataFrame:
    """Give stored trials a column `trial.NAME` for each of their attributes."""
    attribute = schema.trial_attribute
    select = sa.select(attribute.c.trial_id.label("id"), attribute.c.name, attribute.c.value)
    stored = reader.query(select.join(schema.trial).where(schema.trial.c.study_id == study_id))
    if stored.is_empty():
        return trials
    wide = stored.with_columns(name=TRIAL_ATTRIBUTE + pl.col("name")).pivot(
        "name", index="id", values="value"
    )
    return trials.join(wide, on="id", how="left")


def gains(name: str) -> pl.Expr:
    """The row states a label that the stored trial lacks."""
    return pl.col(name).is_not_null() & pl.col(STORED + name).is_null()


def lacks(name: str) -> pl.Expr:
    return pl.col(name).is_null() & pl.col(STORED + name).is_not_null()


def spelt(row: dict[str, object], names: Sequence[str], prefix: str = "") -> str:
    """A row's labels, or with the prefix STORED its trial's, for a message."""
    stated = (f"{name} {row[prefix + name]!r}" for name in names if row[prefix + name] is not None)
    return " and ".join(stated) or f"no {' or '.join(names)}"
