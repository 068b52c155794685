"""Making the next snapshot file: from the last one and the revisions since, or from the database alone.

New rows are appended to a copy of the last file. But rows deleted from a DuckDB file can still be read in its
bytes, so after an update or a delete, the rows that stay are carried over to a new file.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import sqlalchemy as sa
from duckdb import DuckDBPyConnection

from .. import schema
from ..batch import Written, now
from ..pages import pages
from ..quoting import literal
from ..reader import Reader
from . import build, catalog
from .attach import attach, with_enough_memory
from .derive import derive, keep_the_rest
from .outdated import find_outdated

# DuckDB 1.x clients cannot open the newer formats, and dashboard drivers lag.
STORAGE = "STORAGE_VERSION 'v1.4.0'"
ROWS_PER_READ = 500_000

_empty_files: dict[str, bytes] = {}  # by the fingerprint of their views


@dataclass(frozen=True)
class Last:
    """A snapshot of this history and with these views, and the revision that it holds."""

    path: Path
    revision: int


def token_of(reader: Reader, revision: int) -> str | None:
    revisions = schema.revision.c
    return reader.connection.scalar(sa.select(revisions.token).where(revisions.id == revision))


def fill(
    reader: Reader, path: Path, generation: int, last: Last | None = None, written: Mapping[int, Written] = {}
) -> None:
    """Write the file. `written` has what this process wrote, by revision, and saves reading it back."""
    later = schema.revision.c.id > (last.revision if last else 0)
    rewrites = reader.query(sa.select(schema.revision.c.id).where(later, schema.revision.c.rewrites))["id"]
    # Only the process that wrote a revision knows which rows it rewrote. Any other must start from empty.
    if not written.keys() >= set(rewrites):
        last, written = None, {}
    since, revision = last.revision if last else 0, reader.last_revision
    wanted = range(since + 1, revision + 1)
    known = [written[number] for number in wanted if number in written]
    inserted = _by_table(each.inserted for each in known) if len(known) == len(wanted) else None
    rewritten = _by_table(each.rewritten for each in known)
    carries = bool(last) and any(table.name in rewritten for table in build.published())

    if not last:
        _lay_out(path)
    elif not carries:
        shutil.copyfile(last.path, path)
    with closing(attach(path, STORAGE, path.parent / "spill")) as snapshot:
        if last and carries:
            snapshot.execute(f"ATTACH {literal(str(last.path))} AS last (READ_ONLY)")
            snapshot.execute("COPY FROM DATABASE last TO analytics (SCHEMA)")
        snapshot.begin()
        for table, columns in build.published().items():
            if inserted is not None and table.info.get("entity"):
                frames = inserted[table.name]
            else:
                # Ids are allotted under the writer lock and never reused, so they rise with the revisions.
                top = _highest_id(snapshot, f"{'last.' if carries else ''}raw.{table.name}")
                frames = pages(reader, sa.select(*columns), table.c.id, ROWS_PER_READ, top)
            stale = pl.concat(rewritten[table.name]).unique() if table.name in rewritten else None
            if carries:
                build.carry_over(snapshot, table, stale)
            if stale is not None:
                build.append(snapshot, table, [reader.read(table, [c.name for c in columns], id=stale["id"])])
                frames = (frame.join(stale, on="id", how="anti") for frame in frames)
            build.append(snapshot, table, frames)
        outdated = find_outdated(snapshot, since, rewritten.keys() if carries else ())
        if carries:
            keep_the_rest(snapshot, outdated)
        snapshot.commit()
        with_enough_memory(snapshot, lambda: derive(snapshot, outdated))
        texts = (token_of(reader, revision), catalog.fingerprint(), schema.VERSION, now()[:19])
        values = ", ".join(literal(text) if text else "NULL" for text in texts)
        snapshot.execute(
            "DELETE FROM derived.state; "
            f"INSERT INTO derived.state VALUES ({generation}, {revision}, {values}); "
            "CHECKPOINT analytics"
        )


def _by_table(revisions: Iterable[Mapping[str, list[pl.DataFrame]]]) -> dict[str, list[pl.DataFrame]]:
    joined = defaultdict(list)
    for tables in revisions:
        for name, frames in tables.items():
            joined[name] += frames
    return joined


def _highest_id(snapshot: DuckDBPyConnection, table: str) -> int:
    return snapshot.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchall()[0][0]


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
