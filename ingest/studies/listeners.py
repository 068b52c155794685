"""A study's listeners and their attributes."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.consent import withdrawn
from ...store.errors import PLACE, examples
from ...store.transaction import Stored, Transaction
from ..readers.columns import LISTENER_ATTRIBUTE
from ..readers.standard import Rows
from ..spellings import check_keys, one_case
from ..tally import Tally
from .account import PREVIEW_ROWS, REPEATED, WITHDRAWN, Ingested, require_rows
from .cells import refuse
from .opening import Study, StudyOptions, open_study

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listeners:
    """`frame` has each row's `listener_id`, and lacks the rows of those who `withdrew`."""

    frame: pl.DataFrame
    stored: Stored
    attributes: list[Tally]
    withdrew: int


def ingest_listeners(tx: Transaction, rows: Rows, study: str) -> Ingested:
    """Store a table of listeners, with every other column as an attribute."""
    frame = require_rows(rows)
    others = [name for name in frame.columns if name not in ("listener", *PLACE)]
    attributes = {column: column.removeprefix(LISTENER_ATTRIBUTE) for column in others}
    listeners = store_listeners(tx, open_study(tx, StudyOptions(study)), frame, attributes)
    if attributes:
        log.info(f"Attributes: {examples(attributes.values(), 40)}.")
    repeats = listeners.frame.height - listeners.stored.frame.height
    left_out = rows.left_out | {WITHDRAWN: listeners.withdrew, REPEATED: repeats}
    shown = listeners.frame.head(PREVIEW_ROWS).select("listener", *others)
    return Ingested([*listeners.attributes, Tally.of("listeners", listeners.stored, left_out)], shown)


def store_listeners(
    tx: Transaction, study: Study, frame: pl.DataFrame, attributes: Mapping[str, str]
) -> Listeners:
    """Store the frame's listeners, and its columns under the given attribute names.

    Raises UserError for a row without a listener, and Contradiction for an attribute with two values.
    """
    refuse(frame, pl.col("listener").is_null(), "listener", "names no listener. Each row needs one.")
    gone = withdrawn(tx, "listener", study.name, frame["listener"])
    frame = frame.filter(~gone) if gone.any() else frame
    check_keys(frame, "listener", tx.read(schema.listener, ["key"], study_id=study.id)["key"])
    frame = frame.with_columns(
        one_case(frame, column, _stored_values(tx, study, name)) for column, name in attributes.items()
    )
    keys = frame["listener"].filter(frame["listener"].is_first_distinct())
    stored = tx.put(schema.listener, keys.to_frame("key").with_columns(study_id=study.id))
    ids = frame["listener"].replace_strict(keys, stored.frame["id"], return_dtype=pl.Int64)
    ids = ids.cast(pl.Int64)  # Polars leaves it as text where no row remains
    values = [
        frame.select(*PLACE, listener_id=ids, name=pl.lit(name), value=pl.col(column).cast(pl.String))
        .drop_nulls("value")
        .unique(["listener_id", "value"], keep="first", maintain_order=True)
        for column, name in attributes.items()
    ]
    tallies = (
        [Tally.of("listener attributes", tx.put(schema.listener_attribute, pl.concat(values)))]
        if values
        else []
    )
    return Listeners(frame.with_columns(listener_id=ids), stored, tallies, int(gone.sum()))


def _stored_values(tx: Transaction, study: Study, name: str) -> pl.Series:
    attribute, listener = schema.listener_attribute, schema.listener
    values = sa.select(attribute.c.value).join(listener, listener.c.id == attribute.c.listener_id)
    return tx.query(values.where(listener.c.study_id == study.id, attribute.c.name == name).distinct())[
        "value"
    ]
