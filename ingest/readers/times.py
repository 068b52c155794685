"""Dates and times as people and programs spell them, brought to ISO 8601."""

import re
from contextlib import suppress
from datetime import date, datetime

import polars as pl

from .numbers import refuse
from .words import respell, without_missing

DATE_ORDERS = ("dmy", "mdy", "ymd")

_LOCAL = "%Y-%m-%dT%H:%M:%S%.f"
_UTC = f"{_LOCAL}+00:00"
_FIRST_YEAR, _LAST_YEAR = 1980, 2200  # narrow enough to tell seconds from milliseconds
_PARTS = (
    r"(?i)^(?<date>.*?)(?:(?:[\s_,]+(?:at )?|T)"
    r"(?<hour>\d\d?)[:h](?<minute>\d\d)(?:[:.](?<second>\d\d(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.?m\.?)?\s*"
    r"(?<utc>Z|UTC|GMT)?(?:(?<sign>[-+])(?<zone_hours>\d\d?):?(?<zone_minutes>\d\d)?)?(?: \(.*\))?)?$"
)
_WEEKDAY_OR_ORDINAL = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_EXAMPLE = "Write it as in 2024-05-12 14:30:00."


def parse_times(frame: pl.DataFrame, column: str, order: str | None = None, source: str = "") -> pl.Series:
    """Spell a text column in ISO 8601: in UTC where a cell gives its zone, and otherwise as it stands.

    Raises UserError for a cell that is no time, or a column that leaves day and month open.
    """
    cells = frame[column]
    if not cells.count():
        return cells
    if (plain := _from_iso(cells)) is not None:
        return plain
    cells = respell(frame, column, without_missing)
    times = _from_counts(cells)
    if times is None:
        parts = cells.str.extract_groups(_PARTS).struct.unnest()
        times = _with_clock(parts, _dates(frame, column, parts["date"], order, source))
    if (wrong := times.is_null() & cells.is_not_null()).any():
        refuse(frame, wrong, column, f"is not a date and time that earwitness knows. {_EXAMPLE}", source)
    return times.alias(column)


def _from_iso(cells: pl.Series) -> pl.Series | None:
    """The quick way, for a column that a program wrote in one ISO spelling."""
    first = cells.drop_nulls()[0]
    if not (found := re.fullmatch(r"\d{4}-\d\d-\d\d([T ])[\d:.]+(Z|[-+]\d\d:\d\d)?", first)):
        return None
    spelling = f"%Y-%m-%d{found[1]}%H:%M:%S%.f{'%#z' if found[2] else ''}"
    times = cells.str.to_datetime(spelling, time_unit="us", strict=False)
    if times.dt.year().is_between(_FIRST_YEAR, _LAST_YEAR).sum() != cells.count():
        return None
    return times.dt.to_string(_UTC if found[2] else _LOCAL)


def _from_counts(cells: pl.Series) -> pl.Series | None:
    """Seconds or milliseconds since 1970 in UTC, or a spreadsheet's days since 1899 on the local clock."""
    # `1.73394E+12` stays unread: a spreadsheet has rounded it to the nearest three hours.
    numbers = cells.str.extract(r"^(\d+([.,]\d+)?)$").str.replace(",", ".").cast(pl.Float64)
    for milliseconds, count_in_1970, spelling in (
        (1000, 0, _UTC),
        (1, 0, _UTC),
        (86_400_000, 25_569, _LOCAL),
    ):
        since_1970 = (numbers - count_in_1970) * milliseconds
        years = 1970 + since_1970 / (365.25 * 86_400_000)
        if years.is_between(_FIRST_YEAR, _LAST_YEAR).sum() == cells.count():
            return since_1970.round().cast(pl.Int64).cast(pl.Datetime("ms")).dt.to_string(spelling)
    return None


def _dates(frame: pl.DataFrame, column: str, cells: pl.Series, order: str | None, source: str) -> pl.Series:
    """The dates in the one order of day, month and year that fits the whole column."""
    spelt = cells.drop_nulls().unique(maintain_order=True).to_list()
    readings = [[_date(cell, each) for cell in spelt] for each in ([order] if order else DATE_ORDERS)]
    fewest = min(reading.count(None) for reading in readings)
    best, *others = (reading for reading in readings if reading.count(None) == fewest)
    for other in others if not fewest else ():
        for cell, one, another in zip(spelt, best, other, strict=True):
            if one != another:
                problem = (
                    f"could be {one:%d %B %Y} or {another:%d %B %Y}. Write the year first, or give "
                    '`date_order = "dmy"`, `"mdy"` or `"ymd"` in a mapping.'
                )
                refuse(frame, (cells == cell).fill_null(False), column, problem, source)
    return cells.replace_strict(spelt, best, default=None, return_dtype=pl.Date)


def _date(cell: str, order: str) -> date | None:
    words = " ".join(re.findall(r"[^\W_]+", _WEEKDAY_OR_ORDINAL.sub("", cell)))
    if re.search("[A-Za-z]", words):
        spellings = [f"{day} %{year}" for day in ("%d %b", "%d %B", "%b %d", "%B %d") for year in "Yy"]
        spellings += ["%Y %b %d", "%Y %B %d"]
    elif re.match(r"\d{4}", words):
        spellings = ["%Y %m %d"] + ["%Y%m%d"] * (len(words) == 8 and words.isdigit())
    else:
        # Wherever dates are written with points, the day comes first.
        spelling = " ".join(f"%{part}" for part in ("dmy" if "." in cell else order))
        spellings = [spelling, spelling.replace("y", "Y")]
    for spelling in spellings:
        with suppress(ValueError):
            found = datetime.strptime(words, spelling).date()
            return found if _FIRST_YEAR <= found.year <= _LAST_YEAR else None
    return None


def _with_clock(parts: pl.DataFrame, dates: pl.Series) -> pl.Series:
    hour, minute, second, zone_hours, zone_minutes = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    half = pl.col("half").str.to_lowercase()
    possible = (hour <= pl.when(half.is_null()).then(23).otherwise(12)) & (minute < 60) & (second < 61)
    hour = pl.when(half == "a").then(hour % 12).when(half == "p").then(hour % 12 + 12).otherwise(hour)
    offset = (zone_hours * 60 + zone_minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    microseconds = (((hour * 60 + minute - offset) * 60 + second) * 1e6).round().cast(pl.Int64)
    time = pl.when(possible).then(
        pl.col("date").cast(pl.Datetime("us")) + microseconds.cast(pl.Duration("us"))
    )
    spelt = (
        pl.when(pl.col("hour").is_null())
        .then(pl.col("date").cast(pl.String))
        .when(pl.col("utc").is_not_null() | pl.col("sign").is_not_null())
        .then(time.dt.to_string(_UTC))
        .otherwise(time.dt.to_string(_LOCAL))
    )
    return parts.with_columns(date=dates).select(spelt).to_series()
