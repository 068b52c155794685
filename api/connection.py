"""The Python interface: a store's answers as Polars frames."""

import logging
import os
import shutil
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..store.errors import UserError
from ..store.glance import is_plainly_current
from ..store.layout import SNAPSHOT, LostData, is_snapshot_copy, store_folder
from ..store.snapshot.attach import identify
from .methods import Methods
from .snapshot import Snapshot, private_folder

if TYPE_CHECKING:  # `sql` and `status` need none of these, and importing them would double their time
    import polars as pl

    from ..store.folder import Store
    from .questions import Texts

log = logging.getLogger(__name__)


class Connection(Methods):
    """Answers from a store's newest snapshot.

    Each view and each analysis is a method, as in `speaker_sensitivity("pilot")`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / SNAPSHOT
        self._open: tuple[tuple[int, int], Snapshot] | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"connect({str(self.folder)!r})"

    def current_snapshot(self) -> Snapshot:
        """The newest snapshot, opened. It stays as it is when a newer one is published."""
        with self._lock:
            try:
                file = identify(self._path)
            except FileNotFoundError:
                if not self._open:
                    raise
                file = self._open[0]  # on Windows the file is missing for a moment while it is replaced
            if not self._open or self._open[0] != file:
                self._open = (file, Snapshot(self.folder, self._path))
            return self._open[1]

    def catch_up(self) -> None:
        """Bring the snapshot up to date, in case a writer was stopped or wrote from another machine.

        A snapshot that cannot be refreshed still answers, with a warning. Raises LostData if it holds
        what the database does not.
        """
        if is_snapshot_copy(self.folder) or is_plainly_current(self.folder):
            self._path = self.folder / SNAPSHOT
            return
        from ..store.folder import Store

        exists = self._path.exists()
        try:
            self._publish(Store.open(self.folder), wait=not exists)
        except (UserError, OSError) as error:
            if not exists or isinstance(error, LostData):
                raise
            log.warning("These answers may be out of date. %s", error)

    def _publish(self, store: "Store", wait: bool) -> None:
        """Where this user cannot replace a snapshot that is behind, keep a private one up to date."""
        from ..store.snapshot.publish import is_published, publish

        path = store.snapshot
        try:
            store.publish(wait=wait)
        except PermissionError:
            if not is_published(store.database, path):
                path = self._private_snapshot
                publish(store.database, path, {})
        self._path = path

    @cached_property
    def _private_snapshot(self) -> Path:
        path = private_folder(self) / SNAPSHOT
        with suppress(FileNotFoundError):
            shutil.copyfile(self.folder / SNAPSHOT, path)  # appending to it is quicker than building anew
        return path

    def view(self, name: str, /, study: "Texts" = None, **options: Any) -> "pl.DataFrame":
        """A view, by its keys and with `where`, `subset`, `group_by` and `order_by`.

        Raises UserError for an unknown view, column, attribute or value.
        """
        from . import questions

        return questions.view(self.current_snapshot(), name, study=study, **options)

    def sql(self, query: str, parameters: object = None) -> "pl.DataFrame":
        """Run DuckDB SQL on the snapshot. Raises UserError with DuckDB's own message."""
        return self.current_snapshot().answer(query, lambda rows: rows.pl(), parameters)

    def graphql(self, query: str, variables: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Run a GraphQL query, and return the response with its `data` and any `errors`."""
        from .graphql.schema import execute

        return execute(self.current_snapshot(), query, variables)


def connect(folder: str | os.PathLike[str] | None = None) -> Connection:
    """Open a store, or a folder that holds only a copy of its `analytics.duckdb`.

    The default is EARWITNESS_STORE, else ./earwitness-store. Raises UserError if there is no store.
    """
    connection = Connection(store_folder(folder))
    connection.catch_up()
    return connection
