"""What each listening platform's export looks like, so that a mapping need not say."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import polars as pl

from ...store.errors import UserError
from .mapping import Mapping, Source
from .numbers import refuse
from .table import Table

FILE_NAME, FOLDER_NAME = "(file)", "(folder)"


@dataclass(frozen=True)
class Preset:
    """One export, as its platform lays it out. Each expression is about a row of `table`."""

    table: Table
    defaults: dict[str, Source] = field(default_factory=dict)
    time_unit: str = "ms"
    never: dict[str, pl.Expr] = field(default_factory=dict)
    """Rows that are no data at all, by reason."""
    answered: pl.Expr | None = None
    """The row holds an answer. None: every row is an answer or a non-answer."""
    timed_out: pl.Expr | None = None
    trial: tuple[str, ...] = ()
    """Columns that the rows of one trial share, where the platform has such."""
    screen: tuple[str, ...] = ()
    """Columns that tell one screen of a trial from another."""
    control: tuple[str, ...] = ()
    """Columns that tell one button set or slider of a screen from another."""
    button: pl.Expr | None = None
    """The row's `response` is a button's index from 0."""
    counter: pl.Expr | None = None
    """The platform's number for the trial, from 1."""
    clock: pl.Expr | None = None
    """A number that grows through a listener's run."""


def column(name: str) -> pl.Expr:
    """A column by its exact name: `pl.col` would take `*` or `^a$` for a pattern."""
    is_pattern = name == "*" or name.startswith("^")
    return pl.selectors.by_name(name).as_expr() if is_pattern else pl.col(name)


def _present(table: Table, *names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found for name in names if (found := table.find(name))))


def _defaults(**columns: str | None) -> dict[str, Source]:
    return {name: Source((found,)) for name, found in columns.items() if found}


def _lower(table: Table, *names: str) -> pl.Expr:
    found = table.find(*names)
    return column(found).str.to_lowercase().fill_null("") if found else pl.lit("")


def _number(table: Table, *names: str) -> pl.Expr | None:
    found = table.find(*names)
    return column(found).str.replace(",", ".").cast(pl.Float64, strict=False) if found else None


def gorilla(table: Table, mapping: Mapping) -> Preset:
    table.require("Response Type", "Zone Type")
    if table.find("Zone Type"):  # Task Builder 1
        answered = _lower(table, "Zone Type").str.starts_with("response_")
        timed_out = _lower(table, "Timed Out") == "1"
        answered &= column(table.require("Response")).is_not_null()
    else:
        answered = _lower(table, "Response Type") == "response"
        timed_out = _lower(table, "Response Type") == "timedout"
    defaults = _defaults(
        listener=table.require("Participant Private ID"),
        response=table.find("Response"),
        rt_ms=table.find("Reaction Time"),
    )
    # A spreadsheet rounds the timestamp to 1.73394E+12, which is no longer the time of the answer.
    if (time := table.find("UTC Timestamp")) and table.frame[time].str.contains(r"(?i)e\+").any():
        table = replace(table, frame=table.frame.drop(time))
    defaults |= _defaults(answered_at=table.find("UTC Timestamp"))
    plays = ("audio play requested", "audio started")
    if "response" in defaults and table.frame.select(_lower(table, "Response").is_in(plays).any()).item():
        defaults["listens"] = Source(count={"Response": plays})
    return Preset(
        table,
        defaults,
        never={"end-of-file mark": _lower(table, table.columns[0]) == "end of file"},
        answered=answered,
        timed_out=timed_out,
        trial=(*_present(table, "Tree Node Key", "Repeat Key", "Display"), table.require("Trial Number")),
        screen=_present(table, "Display", "Screen", "Screen Name", "Screen Number"),
        control=_present(table, "Zone Type", "Component Name"),
        counter=_number(table, "Trial Number"),
        clock=_number(table, "UTC Timestamp"),
    )


def jspsych(table: Table, mapping: Mapping) -> Preset:
    plugin = column(table.require("trial_type"))
    ids = ("listener", "subject_id", "participant_id", "subject", "participant", "prolific_pid", "run_id")
    listener, index, rt = table.find(*ids), table.find("trial_index"), table.find("rt")
    if listener and table.frame[listener].drop_nulls().n_unique() == 1:
        table = replace(table, frame=table.frame.with_columns(column(listener).max()))
    if not listener and "listener" not in mapping.columns and index and (table.frame[index] == "0").sum() > 1:
        raise UserError(
            f"{table.file} holds several runs, but no column that is known to identify the listener. "
            'Name it under [columns] in the mapping: `listener = "…"`.'
        )
    # jsPsych's own CSV spells a missing value `null`.
    present = [name for name in (rt, table.find("response")) if name]
    table = replace(table, frame=table.frame.with_columns(column(n).replace("null", None) for n in present))
    answered = column(rt).is_not_null() & (column(rt) != "NA") if rt else pl.lit(False)
    return Preset(
        table,
        _defaults(listener=listener or FILE_NAME, response=table.find("response"), rt_ms=rt),
        answered=answered,
        timed_out=~answered & plugin.str.contains("response|survey"),
        button=plugin.str.contains("button-response"),
        clock=_number(table, "trial_index"),  # which counts screens, and not trials
    )


def psychopy(table: Table, mapping: Mapping) -> Preset:
    defaults = _defaults(listener=table.find("participant") or FILE_NAME)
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
    defaults |= _defaults(rt_ms=table.find(f"{component}.rt", f"{component}.time"))
    answered = column(name).is_not_null() & (column(name) != "None")
    shown = pl.any_horizontal(column(n).is_not_null() for n in _present(table, name, f"{component}.started"))
    # A row holds the count, from 0, of each loop that it is in. Loops inside loops have no one count.
    loops = [_number(table, n) for n in table.columns if n.endswith(".thisN")]
    alone = pl.sum_horizontal(0, *(loop.is_not_null() for loop in loops if loop is not None)) == 1
    counter = pl.when(alone).then(pl.coalesce(loops) + 1) if loops else None
    started, rt = _number(table, f"{component}.started"), _number(table, f"{component}.rt")
    if started is not None and rt is not None and (start := table.find("expStart")):
        zero = column(start).str.to_datetime("%Y-%m-%d %Hh%M.%S%.f %z", time_unit="us", strict=False)
        time = zero + ((started + rt) * 1000).round().cast(pl.Int64, strict=False).cast(pl.Duration("ms"))
        frame = table.frame.with_columns(time.dt.to_string("%FT%T%.fZ").alias("(time)"))
        table, defaults = replace(table, frame=frame), defaults | _defaults(answered_at="(time)")
    clock = _number(table, f"{component}.started", "thisRow.t")
    return Preset(table, defaults, "s", {}, answered, shown & ~answered, counter=counter, clock=clock)


def praat(table: Table, mapping: Mapping) -> Preset:
    defaults = _defaults(
        listener=table.find("subject") or FILE_NAME,
        response=table.require("response"),
        rt_ms=table.find("reactionTime"),
    )
    # Praat writes ? for an undefined cell, and a goodness of 0 where none was given.
    frame = table.frame.with_columns(column(table.require("response")).replace("?", None))
    if goodness := table.find("goodness"):
        frame = frame.with_columns(column(goodness).replace(["0", "?"], None))
        if frame[goodness].null_count() < frame.height:
            defaults |= _defaults(confidence=goodness)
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


def qualtrics(table: Table, mapping: Mapping) -> Preset:
    listener = table.require("ResponseId")
    never = {
        "Qualtrics header row": _lower(table, listener).str.contains(r'^response id$|^\{"importid"'),
        # A numeric export codes a preview as 1, a test as 2 and spam as 8, 9 or 12.
        "preview, test or spam": _lower(table, "Status").str.contains("preview|test|spam|^(1|2|8|9|12|17)$"),
    }
    if not mapping.unfinished:
        never["unfinished"] = _lower(table, "Finished").is_in(["false", "0"])
    return Preset(table, _defaults(listener=listener), "s", never)


@dataclass(frozen=True)
class Platform:
    prepare: Callable[[Table, Mapping], Preset]
    marks: tuple[str, ...]
    """Columns by which its exports are recognised."""


PRESETS = {
    "gorilla": Platform(gorilla, ("Participant Private ID", "Trial Number")),
    "jspsych": Platform(jspsych, ("trial_type", "trial_index")),
    "psychopy": Platform(psychopy, ("expName", "psychopyVersion")),
    "praat": Platform(praat, ("stimulus", "response", "reactionTime")),
    "qualtrics": Platform(qualtrics, ("ResponseId", "Finished")),
}


def recognise_platform(table: Table) -> str | None:
    return next((name for name, platform in PRESETS.items() if all(map(table.find, platform.marks))), None)
