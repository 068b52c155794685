"""Text cells under standard names, as the numbers, times and standard words that they spell."""

import polars as pl

from ...store.errors import PLACE
from ...store.schema import QUESTIONS
from .columns import JOINED, KEYS, REALS, STANDARDS, WHOLE_NUMBERS, Kind
from .damage import require_whole_keys, without_error_values
from .mapped import Mapped
from .mapping import Mapping, Source
from .numbers import parse_numbers, plain_if_numbers
from .table import Table
from .tasks import TASK_WORDS, spell_responses, without_other_tasks
from .text import one_spelling
from .times import parse_times
from .words import TRUTHS, choose, respell, without_missing

_WORDS = {"truth": TRUTHS, "task": TASK_WORDS, "question": {word: word for word in QUESTIONS}}
_DESCRIPTION = ("sex", "age", "variety", "text", "group")


def typed(mapped: Mapped, kind: Kind, table: Table, mapping: Mapping) -> pl.DataFrame:
    """Raises UserError for a cell that its column cannot hold, or that could mean two things."""
    standard, frame = STANDARDS[kind], mapped.frame.with_columns(_file=pl.lit(table.file))
    if not table.is_ascii:
        frame = frame.with_columns(one_spelling(pl.col(pl.String).exclude("path", "_file")))
    if kind in ("trials", "responses"):
        frame = without_other_tasks(frame)
    labels = {
        name: source.columns[0] if source.columns and len(mapping.repeats) < 2 else name
        for name, source in mapped.sources.items()
    }
    place, columns = frame.select(PLACE), []
    for name in mapped.frame.drop("_line").columns:
        source, label = mapped.sources.get(name, Source()), labels.get(name, name)
        is_standard = name in standard.columns
        # Each column is converted in a small frame, as every step on a wide frame is slow.
        cells = place.hstack([frame[name]])
        if table.may_be_damaged and is_standard and name in KEYS:
            require_whole_keys(cells, name, label)
        elif table.may_be_damaged and (not is_standard or name in _DESCRIPTION):
            cells = cells.with_columns(without_error_values(cells, name, label))
        is_real = name in REALS if is_standard else kind == "measurements"
        is_whole = is_standard and name in WHOLE_NUMBERS
        is_shifted = source.add is not None or source.multiply is not None
        if is_real or is_whole or is_shifted:
            values = parse_numbers(
                cells,
                name,
                whole=is_standard and not is_real,
                decimal=mapping.layout.decimal,
                separator=table.separator,
                source=label,
            )
            if is_shifted:
                shifted = values * (1 if source.multiply is None else source.multiply) + (source.add or 0)
                values = shifted.cast(values.dtype)
            if name == "rt_ms" and mapped.time_unit == "s":
                values = (values * 1000).round(6)
            if not (is_real or is_whole):
                values = values.cast(pl.String).str.strip_suffix(".0")
        elif is_standard:
            values = _standard_text(cells, name, label, mapping)
        else:
            values = plain_if_numbers(cells, name, mapping.layout.decimal, table.separator, label)
        columns.append(values.alias(name))
    frame = frame.with_columns(columns)
    if kind == "responses" and "response" in frame.columns:
        frame = spell_responses(frame, labels.get("response", ""))
    return frame


def _standard_text(frame: pl.DataFrame, name: str, label: str, mapping: Mapping) -> pl.Series:
    if name in _WORDS:
        return choose(frame, name, _WORDS[name], label)
    if name == "answered_at":
        return parse_times(frame, name, mapping.date_order, label)
    if name in ("reason", "group"):
        return respell(frame, name, without_missing)
    if name == "item":
        return frame[name].replace("NA", None)
    if name in JOINED:
        return _joined(frame[name])
    return frame[name]


def _joined(cells: pl.Series) -> pl.Series:
    """Lists as `a|b`, also where pandas wrote `['a', 'b']` or R `c("a", "b")`."""
    inside = cells.str.extract(r"""^(?:\[|c\()['"](.*)['"][\])]$""")
    cells = inside.str.replace_all(r"""['"][,\s]+['"]""", "|").fill_null(cells)
    return cells.str.replace_all(r"\s*\|\s*", "|").replace("NA", None)
