"""Putting a finished snapshot in the place of the last, which on Windows takes more than a rename."""

import secrets
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path

from ..layout import replace_durably

WAITS_S = (0.1, 0.2, 0.4, 0.8, 1.5)  # for a program that opens the file for one query, or a virus scanner


class HeldOpen(PermissionError):
    """Another program has the snapshot open, in a way that lets nobody rename it."""


def swap(built: Path, path: Path) -> None:
    """Raises HeldOpen, and leaves the last snapshot as it was, where the system does not allow it."""
    built.chmod(built.stat().st_mode & 0o444)  # a client in read-write mode would lock out all others
    path.with_name(path.name + ".wal").unlink(missing_ok=True)  # or it would be replayed on the new file
    for wait in (0, *WAITS_S):
        time.sleep(wait)
        with suppress(PermissionError):
            return replace_durably(built, path)
        with suppress(PermissionError):
            return _move_aside_for(built, path)
    raise HeldOpen(
        f"{path} cannot be replaced while another program holds it open. Close that program, and then run "
        "`earwitness status`."
    )


def _move_aside_for(built: Path, path: Path) -> None:
    """Windows will not replace a file that is read-only or open.

    It does rename a read-only one, and an open one whose readers share deletion, as newer DuckDBs do.
    """
    old = path.rename(built.with_name(f"replaced-{secrets.token_hex(4)}"))
    try:
        replace_durably(built, path)
    except BaseException:
        if not path.exists():
            old.rename(path)
        raise


def discard(folder: Path) -> None:
    """Delete a folder of work, as far as the system allows. Windows deletes no read-only file."""
    for file in folder.glob("*"):
        with suppress(OSError):
            file.chmod(file.stat().st_mode | stat.S_IWUSR)
    shutil.rmtree(folder, ignore_errors=True)
