"""The thread that moves answers into the store while a study runs, and heeds what changes there."""

import logging
import threading

import polars as pl

from ..api.connection import Connection
from ..ingest.studies.collecting import collect
from ..store import inbox as inboxes
from ..store import schema
from ..store.batch import Batch
from ..store.folder import Store
from .sitting import Sittings

log = logging.getLogger(__name__)

PAUSE_SECONDS = 2.0
FEWEST_TO_CLOSE = 10  # an interval from fewer listeners is narrow by luck too often


class Keeper:
    def __init__(self, store: Store, batch: Batch, sittings: Sittings) -> None:
        self._store, self._batch, self._sittings = store, batch, sittings
        self._answers = Connection(store.folder)
        self._revision = 0
        self._finished: set[str] = set()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="keeper", daemon=True)

    def start(self) -> None:
        """Learn who is excluded before anyone is admitted, and then keep up in the background."""
        self._heed_the_store()
        self._thread.start()

    def stop(self) -> None:
        """Store what is left. That waits for any other writer, and Ctrl-C leaves it in the inbox."""
        self._stopping.set()
        self._thread.join()
        collect(self._store, self._batch, self._sittings.study)

    def _keep(self) -> None:
        retry, fault = True, ""
        while not self._stopping.wait(0 if retry and not fault else PAUSE_SECONDS):
            try:
                collect(self._store, self._batch, self._sittings.study, retry=retry)
                self._heed_the_store()
                retry, fault = False, ""
            except Exception as error:  # such as a database that is down: the inbox keeps the answers
                if fault != (fault := str(error) or repr(error)):
                    log.warning(
                        f"Answers are waiting in the inbox, and will be stored when they can. {fault}"
                    )

    def _heed_the_store(self) -> None:
        sittings, store = self._sittings, self._store
        with store.reading() as reader:
            revision = reader.last_revision
            if revision == self._revision:
                return
            sittings.material.drop_changed(reader)
            inboxes.drop_withdrawn(store.folder, reader)  # a colleague's `forget` cannot reach this inbox
        store.publish(self._batch)  # only now, so that the views have at least that revision
        sittings.excluded = excluded(store, self._answers, sittings.study)
        if wanted := sittings.protocol.recruiting.interval_width:
            finished = _stored(store, sittings.study, "finished") - sittings.excluded
            if finished != self._finished:
                enough = len(finished) >= FEWEST_TO_CLOSE
                sittings.is_precise_enough = enough and widest(self._answers, sittings.study) <= wanted
            self._finished = finished
        self._revision = revision


def excluded(store: Store, answers: Connection, study: str) -> set[str]:
    """The listeners who leave a place for another: those excluded from any task, and those undone."""
    collected = _stored(store, study)
    with store.reading() as reader:
        study_ids = reader.read(schema.study, ["id"], name=study)["id"]
        undone = collected - set(reader.read(schema.listener, ["key"], study_id=study_ids)["key"])
    return undone | set(answers.view("exclusions", study=study)["listener"])


def _stored(store: Store, study: str, status: str | None = None) -> set[str]:
    """The listeners of whom nothing is waiting."""
    with inboxes.opened(store.folder) as inbox:
        found = inbox.execute(
            "SELECT listener FROM visitor WHERE study = ? AND status = coalesce(?, status) "
            "AND id NOT IN (SELECT visitor_id FROM waiting)",
            (study, status),
        )
        return {listener for (listener,) in found}


def widest(answers: Connection, study: str) -> float:
    """The width of the widest 95% interval of a task's accuracy, or 1 if a task has none yet."""
    intervals = answers.view("task_performance_intervals", study=study)
    widths = intervals.select((pl.col("accuracy_high") - pl.col("accuracy_low")).fill_null(1)).to_series()
    return max(widths, default=1)
