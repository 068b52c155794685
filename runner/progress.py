"""For the researcher: how far each listener has come, whom to pay, and the methods for a paper."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ..api.connection import Connection
from ..store import inbox as inboxes
from ..store import schema
from ..store.errors import UserError
from ..store.folder import Store
from ..store.layout import is_writable
from . import recruiting
from .keeper import excluded, widest
from .methods import methods
from .protocol import Protocol, stored_protocols

STATUSES = ("finished", "in progress", "dropped out", "screened out")
PAY = {"finished": "in full", "screened_out": "for screening"}

_COLUMNS = {
    **dict.fromkeys(("listener", "recruit", "list", "status", "headphones"), pl.String),
    **dict.fromkeys(("answered", "trials", "protocol"), pl.Int64),
    **dict.fromkeys(("started_at", "seen_at"), pl.Float64),
}


@dataclass(frozen=True)
class Progress:
    """In `listeners`, whom to `pay` is apart from who is `excluded`. `links` go after the address."""

    summary: Sequence[str]
    listeners: pl.DataFrame
    links: Sequence[str]
    methods: str

    @property
    def filled(self) -> pl.DataFrame:
        """The `listeners` for reading, with blanks for what is missing, and without the empty columns."""
        shown = self.listeners.with_columns(excluded=pl.when("excluded").then(pl.lit("yes")))
        return shown.select(each for each in shown if each.count()).fill_null("")


def progress(store: Store, study: str) -> Progress:
    """Raises UserError for a study that has never been run."""
    with store.reading() as reader:
        if not (protocols := stored_protocols(reader, reader.named(schema.study, study)["id"])):
            raise UserError(
                f"Study {study!r} has not been run. Start it with `earwitness run --study {study}`."
            )
        links = recruiting.personal_ids(reader, study, protocols[-1].recruiting.personal_links)
        if is_writable(store.folder):
            inboxes.drop_withdrawn(store.folder, reader)
    answers, settings = Connection(store.folder), protocols[-1].recruiting
    with inboxes.opened(store.folder) as inbox:
        rows = inbox.execute(
            f"SELECT {', '.join(_COLUMNS)} FROM visitor WHERE study = ? ORDER BY id", (study,)
        )
        visitors = pl.DataFrame(list(map(tuple, rows)), _COLUMNS, orient="row")
    status, idle = pl.col("status"), pl.col("seen_at") < time.time() - 60 * settings.idle_minutes
    at_it = pl.when(idle).then(pl.lit("dropped out")).otherwise(pl.lit("in progress"))
    listeners = visitors.select(
        *("listener", "recruit"),
        pl.when(status == "active").then(at_it).otherwise(status.str.replace("_", " ")).alias("status"),
        status.replace_strict(PAY, default=None, return_dtype=pl.String).alias("pay"),
        pl.col("listener").is_in(list(excluded(store, answers, study))).alias("excluded"),
        *("list", "headphones", "answered", "trials", "protocol"),
        started=pl.from_epoch(pl.col("started_at").cast(pl.Int64)).dt.strftime("%Y-%m-%d %H:%M UTC"),
        minutes=((pl.col("seen_at") - pl.col("started_at")) / 60).round(1),
    )
    summary = _summary(listeners, protocols[-1], answers, study)
    summary += (each.describe() for each in inboxes.count_waiting(store.folder) if each.study == study)
    addresses = [f"?{recruiting.LINK_PARAMETER}={link}" for link in links]
    return Progress(
        summary, listeners, addresses, methods(protocols, listeners, answers.view("trials", study=study))
    )


def _summary(listeners: pl.DataFrame, protocol: Protocol, answers: Connection, study: str) -> list[str]:
    counts, settings = Counter(listeners["status"]), protocol.recruiting
    usable = listeners.filter(status="finished", excluded=False)
    lines = [f"Listeners: {', '.join(f'{counts[status]:,} {status}' for status in STATUSES)}."]
    wanted = f" of {settings.listeners:,}" if settings.listeners else ""
    lines.append(f"Finished and not excluded: {usable.height:,}{wanted}.")
    if names := sorted(listeners["list"].drop_nulls().unique()):
        shares = (f"{usable.filter(list=name).height:,} in {name!r}" for name in names)
        lines.append(f"Those by list: {', '.join(shares)}.")
    if listeners["headphones"].count():
        lines.append(f"Failed the headphone check: {listeners.filter(headphones='failed').height:,}.")
    if settings.interval_width:
        width = widest(answers, study)
        lines.append(f"Widest interval of accuracy: {width:.3f}, to close at {settings.interval_width:g}.")
    return lines
