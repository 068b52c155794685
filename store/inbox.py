"""The inbox: who is taking part in a browser, and the answers that wait to enter the system of record.

It is a SQLite file of its own, so that no other command's turn at writing holds a listener up. It alone has
recruiters' ids, which are personal data.
"""

import json
import shlex
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock

from .consent import withdrawn
from .errors import UserError
from .layout import is_writable
from .reader import Reader

INBOX = "inbox.sqlite"
CLEARING_LOCK = "inbox.lock"
FORMAT = 1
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


@dataclass(frozen=True)
class Waiting:
    """A number of a study's answers that wait, with the reason if the store `refused` them."""

    study: str
    refused: str | None
    answers: int

    def describe(self) -> str:
        command = shlex.join(["earwitness", "run", "--study", self.study, "--collect"])
        counted = f"Answers to {self.study!r} in the inbox: {self.answers:,}."
        if self.refused:
            return f"{counted} The store refused them: {self.refused} Put that right, and run `{command}`."
        return f"{counted} If its server has stopped, `{command}` stores them."


def count_waiting(folder: Path) -> list[Waiting]:
    with opened(folder) as inbox:
        rows = inbox.execute(
            "SELECT study, refused, count(*) FROM waiting JOIN visitor ON visitor.id = visitor_id "
            "GROUP BY study, refused ORDER BY study, refused"
        )
        return [Waiting(*row) for row in rows]


def study_of(folder: Path, listener: str) -> str | None:
    """The study that a listener took in a browser, whether or not the store has them yet."""
    with opened(folder) as inbox:
        found = inbox.execute("SELECT study FROM visitor WHERE listener = ?", (listener,)).fetchone()
    return found and found["study"]


def damage(folder: Path) -> list[str]:
    """What SQLite finds wrong with the inbox."""
    try:
        with opened(folder) as inbox:
            return [verdict for (verdict,) in inbox.execute("PRAGMA integrity_check") if verdict != "ok"]
    except sqlite3.DatabaseError as error:
        return [str(error)]


def clearing(folder: Path) -> AbstractContextManager[object]:
    """Held to delete answers that the store has. A backup holds it, so none falls between its two copies."""
    has_one = (folder / INBOX).exists() and is_writable(folder)
    return FileLock(folder / CLEARING_LOCK) if has_one else nullcontext()


def copy(folder: Path, target: Path) -> bool:
    """Copy a store's inbox into another folder, and say whether it has one."""
    if not (folder / INBOX).exists():
        return False
    with opened(folder) as inbox:
        inbox.execute("VACUUM INTO ?", (str(target / INBOX),))
    return True


def drop_withdrawn(folder: Path, reader: Reader, stimuli: Collection[str] = ()) -> None:
    """Delete the listeners who withdrew, with their recruiter's ids, and what waits about these stimuli."""
    with opened(folder) as inbox:
        rows = map(tuple, inbox.execute("SELECT id, study, listener FROM visitor"))
        visitors = pl.DataFrame(list(rows), ["id", "study", "listener"], orient="row")
        for (study,), own in visitors.group_by("study"):
            gone = own.filter(withdrawn(reader, "listener", study, own["listener"]))
            inbox.executemany("DELETE FROM visitor WHERE id = ?", gone.select("id").rows())
        for number, text in inbox.execute("SELECT id, rows FROM waiting").fetchall() if stimuli else ():
            kept = [row for row in json.loads(text) if row.get("stimulus") not in stimuli]
            if len(kept) < len(json.loads(text)):
                inbox.execute(
                    "UPDATE waiting SET rows = ?, refused = NULL WHERE id = ?", (json.dumps(kept), number)
                )
        if inbox.total_changes:
            # One of SQLite's pages can keep a copy of a deleted row, until the file is rewritten.
            inbox.execute("VACUUM")
