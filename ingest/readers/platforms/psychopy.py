"""PsychoPy's and Pavlovia's data: a row for each pass through a loop."""

from dataclasses import replace

import polars as pl

from ..cells import has_stimuli
from ..mapping import Mapping
from ..table import Table, column
from .preset import FILE_NAME, Preset, numbers, present, sources

_TIME = "(time)"


def psychopy(table: Table, mapping: Mapping) -> Preset:
    defaults = sources(listener=table.find("participant") or FILE_NAME)
    # A cell such as ["space","a"] lists every key pressed. The last is the one that counts.
    lists = [n for n in table.columns if n.lower().endswith((".keys", ".rt", ".time", ".clicked_name"))]
    last = r"""^\[(?:.*,)?\s*['"]?(.*?)['"]?\]$"""
    cleaned = (column(name).str.replace(last, "$1").replace("", None) for name in lists)
    table = replace(table, frame=table.frame.with_columns(cleaned))
    answer = mapping.columns.get("response") or mapping.columns.get("rating")
    if answer is None or not answer.columns:
        return Preset(table, defaults, "s")
    name = table.require(answer.columns[0])
    component = name.rpartition(".")[0]
    defaults |= sources(rt_ms=table.find(f"{component}.rt", f"{component}.time"))
    answered = column(name).is_not_null() & (column(name) != "None")
    shown = pl.any_horizontal(column(n).is_not_null() for n in present(table, name, f"{component}.started"))
    # A row has a count, from 0, for each loop that it is in. In nested loops, no one count is the order.
    loops = [column(n).cast(pl.Float64, strict=False) for n in table.columns if n.endswith(".thisN")]
    depth = pl.sum_horizontal(0, *(loop.is_not_null() for loop in loops))
    if not table.find(f"{component}.started"):
        # On Pavlovia, a timeout leaves the component's cells empty. Such a row is known by having stimuli,
        # and by being in the same loops as the rows that have answers.
        in_its_loops = answered.any().over(depth, *(loop.is_null() for loop in loops))
        shown |= in_its_loops & has_stimuli(table, mapping.columns)
    if (time := _answered_at(table, component)) is not None:
        table = replace(table, frame=table.frame.with_columns(time.alias(_TIME)))
        defaults |= sources(answered_at=_TIME)
    return Preset(
        table,
        defaults,
        "s",
        answered=answered,
        timed_out=shown & ~answered,
        counter=pl.when(depth == 1).then(pl.coalesce(loops) + 1) if loops else None,
        clock=numbers(table, f"{component}.started", "thisRow.t"),
    )


def _answered_at(table: Table, component: str) -> pl.Expr | None:
    """From version 2023.2, `expStart` is the moment from which the components' start times are counted."""
    started, rt = numbers(table, f"{component}.started"), numbers(table, f"{component}.rt")
    if started is None or rt is None or not (start := table.find("expStart")):
        return None
    zero = column(start).str.to_datetime("%Y-%m-%d %Hh%M.%S%.f %z", time_unit="us", strict=False)
    elapsed = ((started + rt) * 1000).round().cast(pl.Int64, strict=False).cast(pl.Duration("ms"))
    return (zero + elapsed).dt.to_string("%FT%T%.fZ")
