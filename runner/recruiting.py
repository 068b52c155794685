"""Who may join a study, and which list they get."""

import hmac
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Sequence
from random import Random

from ..store.consent import digests
from ..store.reader import Reader
from .protocol import Recruiting
from .steps import Refused

LINK_PARAMETER = "id"
MOST_LISTENERS = 20_000  # of one study, whatever became of them

_RECRUITERS_ID = re.compile(r"[\w@.+-]{1,128}")


def personal_ids(reader: Reader, study: str, count: int) -> list[str]:
    """What follows `?id=` in each personal link. Nobody can make one up without the store's salt."""
    secrets = digests(reader, f"links to {study}", map(str, range(1, count + 1)))
    return [f"{number}-{secret[:20]}" for number, secret in enumerate(secrets, 1)]


def identify(recruiting: Recruiting, given: str, links: Sequence[str]) -> str | None:
    """The id by which a person is known on any device. Raises Refused if the link should have had one."""
    if recruiting.id_parameter:
        # A recruiter's placeholder that was never filled in would make everyone one person.
        if not _RECRUITERS_ID.fullmatch(given):
            raise Refused("bad_link")
        return given
    if recruiting.personal_links:
        number = given.partition("-")[0][:10]
        known = number.isascii() and number.isdecimal() and 0 < int(number) <= len(links)
        if not (known and hmac.compare_digest(given.encode(), links[int(number) - 1].encode())):
            raise Refused("bad_link")
        return f"link {int(number)}"
    return None


def places(
    inbox: sqlite3.Connection, study: str, recruiting: Recruiting, excluded: Collection[str]
) -> list[sqlite3.Row]:
    """The listeners who hold a place: those who finished or are still at it, unless they are excluded."""
    holders = inbox.execute(
        "SELECT listener, list, status FROM visitor WHERE study = ? "
        "AND (status = 'finished' OR status = 'active' AND seen_at > ?)",
        (study, time.time() - 60 * recruiting.idle_minutes),
    )
    return [holder for holder in holders if holder["listener"] not in excluded]


def require_room(
    inbox: sqlite3.Connection, study: str, recruiting: Recruiting, holders: Sequence[sqlite3.Row]
) -> None:
    """Raises Refused if enough listeners have finished, or may yet."""
    wanted = recruiting.listeners or MOST_LISTENERS
    (ever,) = inbox.execute("SELECT count(*) FROM visitor WHERE study = ?", (study,)).fetchone()
    if ever >= MOST_LISTENERS or sum(holder["status"] == "finished" for holder in holders) >= wanted:
        raise Refused("closed")
    if len(holders) >= wanted:
        raise Refused("full")


def emptiest(lists: Sequence[str | None], holders: Sequence[sqlite3.Row], random: Random) -> str | None:
    taken = Counter(holder["list"] for holder in holders)
    return min(lists, key=lambda name: (taken[name], random.random()))
