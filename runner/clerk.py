"""The one thread that works on the inbox. What arrives during one write to the disk shares the next."""

import queue
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

Work = Callable[[sqlite3.Connection], T]


class Clerk:
    def __init__(self, inbox: sqlite3.Connection) -> None:
        self._inbox = inbox
        self._queue = queue.SimpleQueue[tuple[Work[Any], Future[Any]]]()
        threading.Thread(target=self._serve, name="inbox", daemon=True).start()

    def submit(self, work: Work[T]) -> Future[T]:
        """The result comes once the work is on disk. Work that raises an error changes nothing."""
        future = Future[T]()
        self._queue.put((work, future))
        return future

    def _serve(self) -> None:
        while True:
            group = [self._queue.get()]
            while not self._queue.empty():
                group.append(self._queue.get())
            group = [(work, future) for work, future in group if future.set_running_or_notify_cancel()]
            try:
                self._inbox.execute("BEGIN IMMEDIATE")
                outcomes = [self._attempt(work) for work, _ in group]
                self._inbox.execute("COMMIT")
            except sqlite3.Error as error:  # such as a full disk: nobody is told that their answer is safe
                self._inbox.rollback()
                outcomes = [error] * len(group)
            for (_, future), outcome in zip(group, outcomes, strict=True):
                (future.set_exception if isinstance(outcome, Exception) else future.set_result)(outcome)

    def _attempt(self, work: Work[Any]) -> Any:
        self._inbox.execute("SAVEPOINT work")
        try:
            outcome = work(self._inbox)
        except Exception as error:
            self._inbox.execute("ROLLBACK TO work")
            outcome = error
        self._inbox.execute("RELEASE work")
        return outcome
