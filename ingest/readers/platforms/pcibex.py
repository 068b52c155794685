"""PCIbex's results: a row for each event."""

from dataclasses import replace

from ....store.errors import UserError
from ..mapping import Mapping
from ..table import Table, column
from .preset import Preset, lowered, numbers, present, sources

_ANSWERS = ("pressedkey", "key", "selection", "selected", "choice")


def pcibex(table: Table, mapping: Mapping) -> Preset:
    # The hash of an IP address is easily reversed, so the time of a submission alone stands for its listener.
    listener = table.require("Results reception time", "Time results were received")
    address = table.find("MD5 hash of participant's IP address")
    if (
        address
        and "listener" not in mapping.columns
        and table.frame.n_unique([listener, address]) > table.frame[listener].n_unique()
    ):
        raise UserError(
            f"{table.file} has two submissions that came in the same second. Under [columns] in the "
            'mapping, name a logged column that tells listeners apart: `listener = "…"`.'
        )
    if time := table.find("EventTime"):
        table = replace(table, frame=table.frame.with_columns(column(time).replace("Never", None)))
    value = table.require("Value")
    asks, has_value = lowered(table, "Parameter").is_in(_ANSWERS), column(value).fill_null("NA") != "NA"
    return Preset(
        table,
        sources(listener=listener, response=value, answered_at=time),
        answered=asks & has_value,
        timed_out=asks & ~has_value,
        trial=(listener, table.require("Order number of item", "Item number")),
        control=present(table, "PennElementName"),
        clock=numbers(table, "EventTime"),
    )
