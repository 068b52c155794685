"""Where a store is, and the files in its folder."""

import os
from pathlib import Path

from .errors import UserError

SQLITE = "store.sqlite"
ADDRESS = "database.url"  # only where the system of record is PostgreSQL
SNAPSHOT = "analytics.duckdb"


def store_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """The folder given, else that of EARWITNESS_STORE, else ./earwitness-store."""
    return Path(given or os.environ.get("EARWITNESS_STORE") or "earwitness-store").expanduser()


def has_database(folder: Path) -> bool:
    return (folder / SQLITE).exists() or (folder / ADDRESS).exists()


def require_store(folder: Path) -> None:
    """Raises UserError unless the folder holds a system of record."""
    if not has_database(folder):
        raise UserError(
            f"There is no store in {folder}. Name one with --store or EARWITNESS_STORE, "
            "or start one with `earwitness ingest` or `earwitness demo`."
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
