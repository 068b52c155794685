"""The table that Praat collects from an ExperimentMFC."""

from dataclasses import replace

import polars as pl

from ..mapping import Mapping, Source
from ..numbers import refuse
from ..table import Table, column
from .preset import FILE_NAME, Preset, sources


def praat(table: Table, mapping: Mapping) -> Preset:
    defaults = sources(
        listener=table.find("subject") or FILE_NAME,
        response=table.require("response"),
        rt_ms=table.find("reactionTime"),
    )
    # Praat writes ? for an undefined cell, and a goodness of 0 where none was given.
    frame = table.frame.with_columns(column(table.require("response")).replace("?", None))
    if goodness := table.find("goodness"):
        frame = frame.with_columns(column(goodness).replace(["0", "?"], None))
        if frame[goodness].null_count() < frame.height:
            defaults |= sources(confidence=goodness)
    if not {"stimulus_a", "probe", "trial"} & set(mapping.columns):
        sounds = table.require("stimulus")
        if (wrong := frame[sounds].str.count_matches(",") != 1).any():
            refuse(
                frame.with_columns(_file=pl.lit(table.file)),
                wrong.fill_null(False),
                sounds,
                "is not two sounds. Say which to use in the mapping, such as "
                '`stimulus_a = { column = "stimulus", split = ",", part = 1 }`.',
            )
        for part, name in enumerate(("stimulus_a", "stimulus_b"), 1):
            defaults[name] = Source((sounds,), split=",", parts=(part,))
    return Preset(replace(table, frame=frame), defaults, "s")
