"""Publishing: build the next snapshot aside, then swap it in."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from .. import schema
from ..batch import Written
from ..database import Database
from ..layout import PUBLISHING, PUBLISHING_LOCK, LostData, require_writable
from ..reader import Reader
from . import catalog
from .attach import State, read_state
from .filling import Last, fill, token_of
from .swap import discard, swap


def publish(
    database: Database,
    path: Path,
    written: Mapping[int, Written],
    *,
    rebuild: bool = False,
    wait: bool = True,
) -> None:
    """Bring the snapshot at `path` up to date. `written` has the revisions still in memory.

    Raises OSError if it cannot be written, and leaves the last one in place.
    """
    if not (written or rebuild or path.with_name(PUBLISHING).exists()) and is_published(database, path):
        return
    with suppress(Timeout), work_folder(path, wait=wait) as work, database.reading() as connection:
        refresh(Reader(connection), path, work, written, rebuild=rebuild)


def is_published(database: Database, path: Path) -> bool:
    """Whether the snapshot at `path` is up to date. It takes no lock, and so needs no right to write."""
    state = read_state(path)
    with database.reading() as connection:
        return is_current(Reader(connection), state)


@contextmanager
def work_folder(path: Path, *, wait: bool = True) -> Iterator[Path]:
    """An empty folder beside the snapshot, held under the publishing lock. Raises Timeout unless waiting."""
    work = path.with_name(PUBLISHING)
    require_writable(path.parent)
    with _publishing_lock(path, wait):
        discard(work)  # left by a publisher that was killed
        work.mkdir(exist_ok=True)
        try:
            yield work
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise OSError(f"Cannot write the snapshot: {str(error).splitlines()[0]}") from error
        finally:
            discard(work)


@contextmanager
def _publishing_lock(path: Path, wait: bool) -> Iterator[None]:
    """The system releases it if the holder dies."""
    file = path.with_name(PUBLISHING_LOCK)
    with FileLock(file).acquire(blocking=wait):
        yield
    if not file.exists():  # on Windows the library deletes it, but it marks the folder as a store's
        file.touch()


def refresh(
    reader: Reader, path: Path, work: Path, written: Mapping[int, Written], *, rebuild: bool = False
) -> None:
    """Publish what a reader sees, building it in the `work_folder`."""
    state = read_state(path)
    require_history(reader, state, path.parent)
    last = Last(path, state.revision) if state and _has_these_views(state) and not rebuild else None
    if not last or last.revision != reader.last_revision:
        fill(reader, work / path.name, state.generation + 1 if state else 1, last, written)
        swap(work / path.name, path)


def require_history(reader: Reader, state: State | None, folder: Path) -> None:
    """Raises LostData unless the database has been through the revision that a snapshot holds."""
    if state and token_of(reader, state.revision) != state.token:
        raise LostData(folder, "lacks changes that were published from it: it is an older copy, or another's")


def is_current(reader: Reader, state: State | None) -> bool:
    """Whether a snapshot holds every revision, with this version's views."""
    latest = (reader.last_revision, token_of(reader, reader.last_revision))
    return state is not None and _has_these_views(state) and (state.revision, state.token) == latest


def _has_these_views(state: State) -> bool:
    return (state.fingerprint, state.schema_version) == (catalog.fingerprint(), schema.VERSION)
