"""The inbox: who is taking part in a browser, and the answers that wait to enter the system of record.

It is a SQLite file of its own, so that no other command's turn at writing holds a listener up. It alone has
recruiters' ids, which are personal data.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .errors import UserError

INBOX = "inbox.sqlite"
FORMAT = 2
WAIT_SECONDS = 60

# `token` is the digest of the browser's secret, and `tab` the one page that may answer. Times are Unix times.
# `steps` is JSON, and `next` the place in it. `score` counts right answers in the headphone check.
# A `waiting` row has rows of a standard table as JSON, and the reason if the store refused them.
_TABLES = f"""
CREATE TABLE IF NOT EXISTS visitor (
    id INTEGER PRIMARY KEY AUTOINCREMENT, study TEXT NOT NULL, listener TEXT NOT NULL, recruit TEXT,
    token TEXT NOT NULL UNIQUE, tab TEXT NOT NULL, list TEXT, protocol INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'active', headphones TEXT, score INTEGER NOT NULL DEFAULT 0,
    next INTEGER NOT NULL DEFAULT 0, trials INTEGER NOT NULL, answered INTEGER NOT NULL DEFAULT 0,
    judged INTEGER NOT NULL DEFAULT 0, correct INTEGER NOT NULL DEFAULT 0,
    started_at REAL NOT NULL, seen_at REAL NOT NULL, UNIQUE (study, listener), UNIQUE (study, recruit)
);
CREATE TABLE IF NOT EXISTS schedule (
    visitor_id INTEGER PRIMARY KEY REFERENCES visitor ON DELETE CASCADE, steps TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS waiting (
    id INTEGER PRIMARY KEY AUTOINCREMENT, visitor_id INTEGER NOT NULL REFERENCES visitor ON DELETE CASCADE,
    kind TEXT NOT NULL, rows TEXT NOT NULL, refused TEXT
);
PRAGMA user_version = {FORMAT};
"""


def connect(folder: Path | None) -> sqlite3.Connection:
    """Open a store's inbox, or create it. Without a folder, it is in memory and keeps nothing."""
    path = folder / INBOX if folder else ":memory:"
    connection = sqlite3.connect(path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    # A journal that is emptied at each commit, and secure deletes, leave nothing of someone who withdraws.
    for setting in (
        "journal_mode = TRUNCATE",
        "synchronous = FULL",
        "secure_delete = ON",
        "foreign_keys = ON",
    ):
        connection.execute(f"PRAGMA {setting}")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise UserError(f"{path} has a newer format. Install a newer earwitness.")
    if not version:
        connection.executescript(f"BEGIN IMMEDIATE; {_TABLES} COMMIT;")
    return connection


@contextmanager
def opened(folder: Path) -> Iterator[sqlite3.Connection]:
    """A store's inbox. For a store that has none it is an empty one, and no file is made."""
    with closing(connect(folder if (folder / INBOX).exists() else None)) as connection:
        yield connection


def count_waiting(folder: Path) -> list[sqlite3.Row]:
    """The number of `answers` that wait, for each `study` and each reason why they were `refused`, if any."""
    with opened(folder) as inbox:
        return inbox.execute(
            "SELECT study, refused, count(*) AS answers FROM waiting JOIN visitor ON visitor.id = visitor_id "
            "GROUP BY study, refused ORDER BY study, refused"
        ).fetchall()


def damage(folder: Path) -> list[str]:
    """What SQLite finds wrong with the inbox."""
    try:
        with opened(folder) as inbox:
            return [verdict for (verdict,) in inbox.execute("PRAGMA integrity_check") if verdict != "ok"]
    except sqlite3.DatabaseError as error:
        return [str(error)]


def copy(folder: Path, target: Path) -> None:
    """Copy a store's inbox, if it has one, into another folder."""
    if (folder / INBOX).exists():
        with opened(folder) as inbox:
            inbox.execute("VACUUM INTO ?", (str(target / INBOX),))


def forget(folder: Path, study: str, listener: str) -> None:
    """Delete a listener, with their recruiter's id and the answers that still wait."""
    with opened(folder) as inbox:
        inbox.execute("DELETE FROM visitor WHERE study = ? AND listener = ?", (study, listener))
