"""Storing the answers that wait in the inbox, through the same checks as those of any file."""

import json
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from ...store import inbox as inboxes
from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError
from ...store.folder import Store
from ...store.transaction import Transaction
from ..readers.columns import REALS
from ..readers.standard import Rows
from .listeners import store_listeners
from .opening import StudyOptions, open_study
from .responses import ingest_responses

log = logging.getLogger(__name__)

MOST_AT_ONCE = 20_000


def collect(store: Store, batch: Batch, study: str | None = None, *, retry: bool = True) -> int:
    """Store what waits, for one study or all, and count it. What the store refuses stays, with the reason.

    A row leaves the inbox only after the store has it. After a kill between the two, it is recognised.
    """
    with inboxes.opened(store.folder) as inbox:
        waiting = inbox.execute(
            "SELECT waiting.*, study FROM waiting JOIN visitor ON visitor.id = visitor_id "
            "WHERE study = coalesce(?, study) AND (refused IS NULL OR ?) ORDER BY waiting.id",
            (study, retry),
        ).fetchall()
        stored = 0
        for start in range(0, len(waiting), MOST_AT_ONCE):
            stored += _store(store, batch, inbox, waiting[start : start + MOST_AT_ONCE])
        return stored


def _store(store: Store, batch: Batch, inbox: sqlite3.Connection, waiting: Sequence[sqlite3.Row]) -> int:
    tx = None
    try:
        with batch.transaction() as tx:
            _ingest(tx, waiting)
    except UserError as error:
        if tx is None:  # The store could not be reached, which is no fault of these answers.
            raise
        if half := len(waiting) // 2:  # One answer that cannot be stored must not keep the others out.
            return sum(_store(store, batch, inbox, part) for part in (waiting[:half], waiting[half:]))
        log.warning(f"An answer stays in the inbox. {error}")
        inbox.execute("UPDATE waiting SET refused = ? WHERE id = ?", (str(error), waiting[0]["id"]))
        return 0
    ids = json.dumps([each["id"] for each in waiting])
    with inboxes.clearing(store.folder):
        inbox.execute("DELETE FROM waiting WHERE id IN (SELECT value FROM json_each(?))", (ids,))
    return len(waiting)


def _ingest(tx: Transaction, waiting: Sequence[sqlite3.Row]) -> None:
    tables = defaultdict[tuple[str, str], list[dict[str, object]]](list)
    for each in waiting:
        tables[each["study"], each["kind"]] += (
            row | {"_line": each["id"]} for row in json.loads(each["rows"])
        )
    for (study, kind), rows in sorted(tables.items()):
        if not rows:
            continue
        # This raises if the study was undone, as these answers would otherwise start a new one with no
        # trials.
        tx.named(schema.study, study)
        names = dict.fromkeys(name for row in rows for name in row)
        types = {name: pl.Float64 if name in REALS and kind == "responses" else pl.String for name in names}
        frame = pl.DataFrame(rows, types | {"_line": pl.Int64}).with_columns(_file=pl.lit(inboxes.INBOX))
        options = StudyOptions(study, merge=True, other_people=True, lineup_answers="position")
        if kind == "responses":
            ingest_responses(tx, Rows(frame), options)
        else:
            attributes = {name: name for name in names if name not in ("listener", "_line")}
            store_listeners(tx, open_study(tx, options), frame, attributes)
