"""A study's confidence and rating scales: declared once, remembered, and held to."""

import logging
from typing import Literal, get_args

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import UserError
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..tally import Tally
from .account import Ingested
from .cells import refuse
from .opening import Study, StudyOptions, open_study

log = logging.getLogger(__name__)

Scale = tuple[float, float]
Measure = Literal["confidence", "rating"]


def describe_study(
    tx: Transaction, options: StudyOptions, confidence: Scale | None, rating: Scale | None
) -> Ingested:
    """Give a stored study its question or scales. Raises UserError if there is no such study."""
    tx.named(schema.study, options.name)
    check_stored_values(tx, open_study(tx, options, confidence=confidence, rating=rating))
    changed = bool(tx.updated)
    return Ingested([Tally("studies", 0, int(not changed), int(changed))], pl.DataFrame())


def check_values(reader: Reader, study: Study, frame: pl.DataFrame, measure: Measure) -> None:
    """Raises UserError for a value outside the study's scale, and for ratings without one."""
    if measure not in frame.columns or not frame[measure].count():
        return
    low, high = reader.read(schema.study, [f"{measure}_min", f"{measure}_max"], id=study.id).row(0)
    if low is not None:
        problem = (
            f"is outside the {measure} scale, {low:g} to {high:g}. Correct it, or write NA if it is missing."
        )
        refuse(frame, ~pl.col(measure).is_between(low, high), measure, problem)
        return
    seen = f"Those here run from {frame[measure].min():g} to {frame[measure].max():g}."
    if measure == "rating":
        raise UserError(
            f"Ratings need their scale, as its midpoint divides same from different. {seen} Give the ends "
            "of the scale that listeners saw, as in --rating-scale 1:6."
        )
    log.warning(
        f"Study {study.name!r} has no confidence scale, so its confidences are unchecked, and it has no "
        f"similarity or human ROC. {seen} To add it, run this again with, say, --confidence-scale 1:5."
    )


def check_stored_values(tx: Transaction, study: Study) -> None:
    """Raises UserError if a scale that this transaction set leaves stored responses outside it."""
    for measure in get_args(Measure):
        _check_stored(tx, study, measure)


def _check_stored(tx: Transaction, study: Study, measure: Measure) -> None:
    if not tx.updated & {("study", f"{measure}_min"), ("study", f"{measure}_max")}:
        return
    low, high = tx.read(schema.study, [f"{measure}_min", f"{measure}_max"], id=study.id).row(0)
    response, listener = schema.response, schema.listener
    value = response.c[measure]
    theirs = sa.select(listener.c.id).where(listener.c.study_id == study.id)
    outside = tx.query(sa.select(value).where(response.c.listener_id.in_(theirs), ~value.between(low, high)))
    if outside.height:
        raise UserError(
            f"{outside.height:,} stored responses in study {study.name!r} have a {measure} outside "
            f"{low:g} to {high:g}, such as {outside.item(0, 0):g}. A study has only one {measure} scale."
        )
