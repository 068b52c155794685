"""Where a store is, and the files in its folder."""

import errno
import os
from pathlib import Path

from .errors import UserError

SQLITE = "store.sqlite"
ADDRESS = "database.url"  # only where the system of record is PostgreSQL
SNAPSHOT = "analytics.duckdb"
PUBLISHING = "publishing"  # the folder in which the next snapshot is built
WRITING_LOCK = "write.lock"
PUBLISHING_LOCK = "publish.lock"  # it stays, and tells a store's folder from one with a copy of the snapshot


class LostData(UserError):
    """The database lacks what the snapshot has, so the snapshot may be the last copy and must be kept."""

    def __init__(self, folder: Path, fault: str) -> None:
        super().__init__(
            f"The database of the store in {folder} {fault}. Its {SNAPSHOT} may hold the last copy of some "
            "data, so nothing was changed. Put the right database back or, to go on without that data, move "
            f"{SNAPSHOT} to a folder of its own, where --store can still query it."
        )


def store_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """The folder given, else that of EARWITNESS_STORE, else ./earwitness-store."""
    return Path(given or os.environ.get("EARWITNESS_STORE") or "earwitness-store").expanduser()


def has_database(folder: Path) -> bool:
    return (folder / SQLITE).exists() or (folder / ADDRESS).exists()


def is_snapshot_copy(folder: Path) -> bool:
    """Whether a folder was given a copy of a snapshot, and never had a database."""
    return (folder / SNAPSHOT).exists() and not (has_database(folder) or (folder / PUBLISHING_LOCK).exists())


def require_store(folder: Path) -> None:
    """Raises UserError unless the folder holds a system of record."""
    if has_database(folder):
        return
    if is_snapshot_copy(folder):
        raise UserError(
            f"There is only a snapshot in {folder}. It answers questions, but this needs a store's database."
        )
    raise (
        LostData(folder, f"({SQLITE} or {ADDRESS}) is missing")
        if (folder / SNAPSHOT).exists()
        else no_store(folder)
    )


def no_store(folder: Path) -> UserError:
    return UserError(
        f"There is no store in {folder}. Name one with --store or EARWITNESS_STORE, "
        "or start one with `earwitness ingest` or `earwitness demo`."
    )


def is_writable(*paths: Path) -> bool:
    """Whether this user may write to all of these that exist."""
    return all(os.access(path, os.W_OK) for path in paths if path.exists())


def require_writable(*paths: Path) -> None:
    """Raises PermissionError otherwise."""
    for path in paths:
        if not is_writable(path):
            raise PermissionError(
                errno.EACCES, "You can read this, but the command must write to it", str(path)
            )


def replace_durably(finished: Path, path: Path) -> None:
    """Rename a file so that, even after a power cut, `path` is either what it was or the whole new file."""
    _flush(finished)
    finished.replace(path)
    _flush(path.parent)


def _flush(path: Path) -> None:
    if os.name == "posix":  # elsewhere, neither a folder nor a read-only file can be flushed
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
