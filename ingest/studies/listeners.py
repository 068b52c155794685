"""A study's listeners and their attributes."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ...store import schema
from ...store.consent import question_namesakes, withdrawn
from ...store.errors import PLACE, examples
from ...store.transaction import REMEDY, Stored, Transaction
from ..readers.columns import LISTENER_ATTRIBUTE
from ..readers.standard import Rows
from ..spellings import check_keys
from ..tally import Tally
from .account import PREVIEW_ROWS, REPEATED, WITHDRAWN, Ingested, require_rows
from .attributes import in_one_case, store_attributes
from .cells import first_in_each_file, refuse
from .opening import Study, StudyOptions, open_study
from .standing import announcing_rules

log = logging.getLogger(__name__)

OTHER_SITE = "If these are other people with the same keys, load their file with --site NAME."


@dataclass(frozen=True)
class Listeners:
    """`frame` has each row's `listener_id`, and lacks the rows of those who `withdrew`."""

    frame: pl.DataFrame
    stored: Stored
    attributes: list[Tally]
    withdrew: int


def ingest_listeners(tx: Transaction, rows: Rows, options: StudyOptions) -> Ingested:
    """Store a table of listeners, with every other column as an attribute."""
    frame = require_rows(rows)
    others = [name for name in frame.columns if name not in ("listener", *PLACE)]
    attributes = {column: column.removeprefix(LISTENER_ATTRIBUTE) for column in others}
    listeners = store_listeners(tx, open_study(tx, options), frame, attributes)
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
    if study.options.site:
        frame = frame.with_columns(listener=pl.lit(f"{study.options.site}/") + pl.col("listener"))
    if not study.options.other_people:
        question_namesakes(tx, "listener", study.name, frame["listener"])
    gone = withdrawn(tx, "listener", study.name, frame["listener"])
    frame = frame.filter(~gone) if gone.any() else frame
    check_keys(frame, "listener", tx.read(schema.listener, ["key"], study_id=study.id)["key"])
    frame = frame.with_columns(in_one_case(tx, schema.listener_attribute, study.id, frame, attributes))
    with announcing_rules(tx, study.id):
        named = first_in_each_file(frame, "listener").select("_file", key="listener", study_id=study.id)
        stored = tx.put(schema.listener, named)
        known = stored.frame.unique("key")
        ids = frame["listener"].replace_strict(known["key"], known["id"], return_dtype=pl.Int64)
        frame = frame.with_columns(listener_id=ids.cast(pl.Int64))  # Polars leaves text where no row remains
        remedy = f"{REMEDY} {OTHER_SITE}"
        tallies = store_attributes(
            tx, schema.listener_attribute, frame, attributes, remedy, f"Correct one of them. {OTHER_SITE}"
        )
    return Listeners(frame, stored, tallies, int(gone.sum()))
