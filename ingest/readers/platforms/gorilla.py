"""Gorilla's exports, from Task Builder 1 or 2: a row for each event."""

from dataclasses import replace

from ..mapping import Mapping, Source
from ..table import Table, column
from .preset import Preset, lowered, numbers, present, sources


def gorilla(table: Table, mapping: Mapping) -> Preset:
    table.require("Response Type", "Zone Type")
    if table.find("Zone Type"):  # Task Builder 1
        answered = lowered(table, "Zone Type").str.starts_with("response_")
        timed_out = lowered(table, "Timed Out") == "1"
        answered &= column(table.require("Response")).is_not_null()
    else:
        answered = lowered(table, "Response Type") == "response"
        timed_out = lowered(table, "Response Type") == "timedout"
    defaults = sources(
        listener=table.require("Participant Private ID"),
        response=table.find("Response"),
        rt_ms=table.find("Reaction Time"),
    )
    # A spreadsheet rounds the timestamp to 1.73394E+12, which is no longer the time of the answer.
    if (time := table.find("UTC Timestamp")) and table.frame[time].str.contains(r"(?i)e\+").any():
        table = replace(table, frame=table.frame.drop(time))
    defaults |= sources(answered_at=table.find("UTC Timestamp"))
    plays = ("audio play requested", "audio started")
    if "response" in defaults and table.frame.select(lowered(table, "Response").is_in(plays).any()).item():
        defaults["listens"] = Source(count={"Response": plays})
    return Preset(
        table,
        defaults,
        never={"end-of-file mark": lowered(table, table.columns[0]) == "end of file"},
        answered=answered,
        timed_out=timed_out,
        trial=(*present(table, "Tree Node Key", "Repeat Key", "Display"), table.require("Trial Number")),
        screen=present(table, "Display", "Screen", "Screen Name", "Screen Number"),
        control=present(table, "Zone Type", "Component Name", "Tag"),
        part=present(table, "Zone Name", "Object Name"),
        counter=numbers(table, "Trial Number"),
        clock=numbers(table, "UTC Timestamp"),
    )
