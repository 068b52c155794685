"""Publishing: build the next snapshot aside, then swap it in.

Revisions that only inserted are appended to a copy of the last snapshot. Anything else rebuilds from empty.
"""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb
import polars as pl
import sqlalchemy as sa
from filelock import FileLock, Timeout

from .. import schema
from ..batch import now
from ..database import Database
from ..layout import PUBLISHING, PUBLISHING_LOCK, LostData, require_writable
from ..pages import pages
from ..quoting import literal
from ..reader import Reader
from . import build, catalog
from .attach import State, attach, read_state, with_enough_memory
from .derive import derive
from .swap import discard, swap

# DuckDB 1.x clients cannot open the newer formats, and dashboard drivers lag.
STORAGE = "STORAGE_VERSION 'v1.4.0'"
ROWS_PER_READ = 500_000

Inserted = Mapping[int, Mapping[str, Sequence[pl.DataFrame]]]

_empty_files: dict[str, bytes] = {}  # by the fingerprint of their views


def publish(
    database: Database, path: Path, inserted: Inserted, *, rebuild: bool = False, wait: bool = True
) -> None:
    """Bring the snapshot at `path` up to date. `inserted` has the rows of revisions still in memory.

    Raises OSError if it cannot be written, and leaves the last one in place.
    """
    if not (inserted or rebuild or path.with_name(PUBLISHING).exists()) and is_published(database, path):
        return
    with suppress(Timeout), work_folder(path, wait=wait) as work, database.reading() as connection:
        refresh(Reader(connection), path, work, inserted, rebuild=rebuild)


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


def refresh(reader: Reader, path: Path, work: Path, inserted: Inserted, *, rebuild: bool = False) -> None:
    """Publish what a reader sees, building it in the `work_folder`."""
    state = read_state(path)
    require_history(reader, state, path.parent)
    since = None if rebuild else _appendable_since(reader, state)
    if since == reader.last_revision:
        return
    built = work / path.name
    if since is not None:
        shutil.copyfile(path, built)
    fill(reader, built, since, inserted, state.generation + 1 if state else 1)
    swap(built, path)


def require_history(reader: Reader, state: State | None, folder: Path) -> None:
    """Raises LostData unless the database has been through the revision that a snapshot holds."""
    if state and _token(reader, state.revision) != state.token:
        raise LostData(folder, "lacks changes that were published from it: it is an older copy, or another's")


def is_current(reader: Reader, state: State | None) -> bool:
    """Whether a snapshot holds every revision, with this version's views."""
    return _appendable_since(reader, state) == reader.last_revision


def _appendable_since(reader: Reader, state: State | None) -> int | None:
    """The snapshot's revision, if all that happened since can be appended to it."""
    if not state or (state.fingerprint, state.schema_version) != (catalog.fingerprint(), schema.VERSION):
        return None
    later = schema.revision.c.id > state.revision
    rewritten = reader.connection.scalar(sa.select(sa.exists().where(later, schema.revision.c.rewrites)))
    return None if rewritten or _token(reader, state.revision) != state.token else state.revision


def _token(reader: Reader, revision: int) -> str | None:
    return reader.connection.scalar(
        sa.select(schema.revision.c.token).where(schema.revision.c.id == revision)
    )


def fill(reader: Reader, path: Path, since: int | None, inserted: Inserted, generation: int) -> None:
    """Add to a snapshot file the revisions after `since`, or make a new file where that is None."""
    revision = reader.last_revision
    wanted = range((since or 0) + 1, revision + 1)
    rewritten = since is None and not reader.read(schema.revision, ["id"], rewrites=True).is_empty()
    in_memory = not rewritten and all(number in inserted for number in wanted)
    if since is None:
        _lay_out(path)
    with closing(attach(path, STORAGE, path.parent / "spill")) as snapshot:
        snapshot.begin()
        for table, columns in build.published().items():
            if in_memory and table.info.get("entity"):
                frames = (frame for number in wanted for frame in inserted[number].get(table.name, ()))
            else:
                # Ids are allotted under the writer lock and never reused, so they rise with the revisions.
                (last,) = snapshot.execute(f"SELECT coalesce(max(id), 0) FROM raw.{table.name}").fetchall()[0]
                frames = pages(reader, sa.select(*columns), table.c.id, ROWS_PER_READ, last)
            build.append(snapshot, table, frames)
        snapshot.commit()
        with_enough_memory(snapshot, lambda: derive(snapshot, since or 0))
        token = _token(reader, revision)
        texts = (token, catalog.fingerprint(), schema.VERSION, now()[:19])
        values = ", ".join(literal(text) if text else "NULL" for text in texts)
        snapshot.execute(
            "DELETE FROM derived.state; "
            f"INSERT INTO derived.state VALUES ({generation}, {revision}, {values}); "
            "CHECKPOINT analytics"
        )


def _lay_out(path: Path) -> None:
    """Write a snapshot with no rows. Binding every view is most of a small rebuild, so it is done once."""
    if empty := _empty_files.get(catalog.fingerprint()):
        path.write_bytes(empty)
        return
    with closing(attach(path, STORAGE)) as snapshot:
        snapshot.begin()
        build.create(snapshot)
        snapshot.execute("COMMIT; CHECKPOINT analytics")
    _empty_files[catalog.fingerprint()] = path.read_bytes()
