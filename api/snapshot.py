"""One published generation of the store, which never changes, so its answers can be cached."""

import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary, finalize

import duckdb

from ..store.errors import UserError
from ..store.layout import SNAPSHOT
from ..store.snapshot import catalog
from ..store.snapshot.attach import attach, with_enough_memory
from . import deadline

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

CACHED_ANSWERS = 128
LARGEST_CACHED_BYTES = 16 * 2**20

_MISSING: Any = object()


def private_folder(owner: object) -> Path:
    """A temporary folder that only this user can read, and that lasts as long as its owner."""
    folder = mkdtemp(prefix="earwitness-")
    finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class Snapshot:
    """An open `analytics.duckdb`. Threads may share it, and it outlives the file's replacement."""

    def __init__(self, folder: Path, path: Path | None = None) -> None:
        self.folder, path = folder, path or folder / SNAPSHOT
        try:
            self._instance = attach(path, spill=private_folder(self))
        except duckdb.Error as error:
            raise UserError(f"Cannot read {path}: {error}") from None
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()
        self._computing: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    @cached_property
    def has_these_views(self) -> bool:
        """False for a file that another version published, in which this version's SQL may not run."""
        return self.frame("SELECT fingerprint FROM derived.state").item() == catalog.fingerprint()

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """A connection for one thread, to be closed after use. Raises Overdue after the thread's deadline."""
        deadline.check()
        return deadline.watched(self._instance.cursor().execute("USE analytics"))

    def answer(self, sql: str, read: Callable[[duckdb.DuckDBPyRelation], T], parameters: object = None) -> T:
        """Run a user's query, and `read` its rows. Raises UserError with DuckDB's own message."""
        with self.cursor() as cursor:

            def run() -> T:
                if (rows := cursor.sql(sql, params=parameters)) is None:
                    raise UserError("That statement gives no rows. End with a SELECT.")
                return read(rows)

            try:
                return with_enough_memory(cursor, run)
            except duckdb.Error as error:
                raise UserError(str(error)) from None

    def frame(self, sql: str) -> "pl.DataFrame":
        """Run a query of our own making. Raises UserError where a filter's value does not suit its column."""
        with self.cursor() as cursor:
            try:
                return with_enough_memory(cursor, lambda: cursor.sql(sql).pl())
            except duckdb.ConversionException:
                pass  # DuckDB's own message would show our SQL, which means nothing to the user.
        raise UserError(
            "A filter does not suit its column. Give a number for a number, true or false for a flag, "
            "and a time as in 2024-01-31."
        )

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of `compute`, remembered under a key for as long as this generation is current.

        Threads that want the same answer at the same time compute it once.
        """
        with self._lock:
            turn = self._computing.setdefault(key, threading.Lock())
        while not turn.acquire(timeout=0.1):
            deadline.check()
        try:
            answer = self._recall(key)
            if answer is _MISSING:
                answer = compute()
                self._remember(key, answer)
            return answer
        finally:
            turn.release()

    def cached_frame(self, sql: str) -> "pl.DataFrame":
        """`frame`, run once for each generation. The caller gets a copy of its own."""
        return self.cached(sql, lambda: self.frame(sql)).clone()

    def _recall(self, key: Hashable) -> Any:
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
            return self._answers.get(key, _MISSING)

    def _remember(self, key: Hashable, answer: object) -> None:
        import polars as pl

        if isinstance(answer, pl.DataFrame) and answer.estimated_size() > LARGEST_CACHED_BYTES:
            return
        with self._lock:
            self._answers[key] = answer
            if len(self._answers) > CACHED_ANSWERS:
                self._answers.popitem(last=False)
