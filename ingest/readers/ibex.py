"""The results of PCIbex and Ibex, whose comments name the columns anew wherever they change."""

import re
from collections import defaultdict
from itertools import cycle

import polars as pl

from ...store.errors import UserError
from .headers import unique_names

_ANNOUNCEMENT = re.compile(r"(?m)^# (Columns below this comment are as follows|The lines below this comment)")
_COLUMN = re.compile(r"#\s+(?:Col\. )?(\d{1,4})[.:] (.+?)\.?\s*$")
_LINE_OF_GROUP = re.compile(r"# Line (\d+):")


def is_ibex(text: str) -> bool:
    return bool(_ANNOUNCEMENT.search(text, 0, 10_000))


def read_ibex(text: str, file: str) -> pl.DataFrame:
    """Text cells under their names, and `_line`. Raises UserError for a row that its comments do not fit."""
    group: list[list[str]] = [[]]  # the names on each line of a group that repeats, which is mostly one line
    headers, rows = None, defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("#"):
            if _ANNOUNCEMENT.match(line):
                group, headers = [[]], None
            elif (part := _LINE_OF_GROUP.match(line)) and part[1] != "1":
                group.append([])
            elif named := _COLUMN.match(line):
                # A comment may give only the last columns, and those before it keep their names.
                group[-1], headers = [*group[-1][: int(named[1]) - 1], named[2]], None
        elif line.strip():
            headers = headers or cycle([tuple(names) for names in group])
            header, cells = next(headers), line.split(",")
            if len(cells) != len(header):
                raise UserError(
                    f"{file}, line {number}: this row has {len(cells)} cells, but the comments above it "
                    f"name {len(header)}. Download the results again, or correct the row."
                )
            rows[header].append([*cells, number])
    frames = [
        pl.DataFrame(
            part, dict.fromkeys(unique_names(header, file), pl.String) | {"_line": pl.Int64}, orient="row"
        )
        for header, part in rows.items()
    ]
    if not frames:
        return pl.DataFrame()
    cells = pl.col(pl.String).str.replace_many({"%2C": ",", "%0A": "\n"}).replace("NULL", None)
    return pl.concat(frames, how="diagonal").sort("_line").with_columns(cells)
