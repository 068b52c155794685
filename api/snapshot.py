"""One published generation of the store, which never changes, so its answers can be cached."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import polars as pl

from ..store.errors import UserError
from ..store.layout import SNAPSHOT
from ..store.snapshot.attach import attach

T = TypeVar("T")

CACHED_ANSWERS = 128
LARGEST_CACHED_BYTES = 16 * 2**20


class Snapshot:
    """An open `analytics.duckdb`. Threads may share it, and it outlives the file's replacement."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._instance = attach(folder / SNAPSHOT)
        except duckdb.Error as error:
            raise UserError(f"Cannot read {folder / SNAPSHOT}: {error}") from None
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """A connection for one thread, to be closed after use."""
        return self._instance.cursor().execute("USE analytics")

    def frame(self, sql: str) -> pl.DataFrame:
        """Run a query of our own making. Raises UserError where a filter's value does not suit its column."""
        with self.cursor() as cursor:
            try:
                return cursor.sql(sql).pl()
            except duckdb.ConversionException as error:
                raise UserError(f"A filter does not suit its column. {str(error).splitlines()[0]}") from None

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of `compute`, remembered under a key for as long as this generation is current."""
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        answer = compute()
        if not isinstance(answer, pl.DataFrame) or answer.estimated_size() <= LARGEST_CACHED_BYTES:
            with self._lock:
                self._answers[key] = answer
                if len(self._answers) > CACHED_ANSWERS:
                    self._answers.popitem(last=False)
        return answer

    def cached_frame(self, sql: str) -> pl.DataFrame:
        """`frame`, run once for each generation. The caller gets a copy of its own."""
        return self.cached(sql, lambda: self.frame(sql)).clone()
