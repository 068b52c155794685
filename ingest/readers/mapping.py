"""A mapping file: what a study's own table calls things. `docs/reference/mappings.md` describes it."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from ...store.errors import UserError, unknown
from ...store.schema import QUESTIONS, SCALES
from .columns import ATTRIBUTES
from .headers import attribute_name, fold
from .table import Layout
from .text import known_encoding, read_text
from .times import DATE_ORDERS
from .words import TRUTHS

PLATFORMS = ("gorilla", "jspsych", "psychopy", "praat", "qualtrics", "pcibex")
MAX_MAPPING_CHARACTERS = 5_000_000
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")

Words = dict[str, tuple[str, ...]]
"""Names with the cells that go with each: a column's wanted values, or an answer's spellings."""


@dataclass(frozen=True)
class Source:
    """Where one standard column's values come from."""

    columns: tuple[str, ...] = ()
    template: str | None = None
    value: str | None = None
    where: Words = field(default_factory=dict)
    look: str | None = None
    count: Words = field(default_factory=dict)
    split: str | None = None
    parts: tuple[int, ...] = ()
    pattern: str | None = None
    multiply: float | None = None
    add: float | None = None
    optional: bool = False

    @property
    def names(self) -> list[str]:
        """Every column of the file that this refers to."""
        return [*self.columns, *PLACEHOLDER.findall(self.template or ""), *self.where, *self.count]


@dataclass(frozen=True)
class Mapping:
    file: str = ""
    platform: str | None = None
    layout: Layout = field(default_factory=Layout)
    columns: dict[str, Source] = field(default_factory=dict)
    repeats: tuple[dict[str, Source], ...] = ()
    stack: tuple[str, ...] = ()
    keep: Words = field(default_factory=dict)
    drop: Words = field(default_factory=dict)
    values: dict[str, Words] = field(default_factory=dict)
    non_answers: Words = field(default_factory=dict)
    time_unit: str | None = None
    date_order: str | None = None
    unfinished: bool = False
    question: str | None = None
    score_scale: str | None = None
    confidence_scale: tuple[float, float] | None = None
    rating_scale: tuple[float, float] | None = None

    @property
    def names_columns(self) -> bool:
        """Whether only the columns that it names are read. Attributes alone add to the standard ones."""
        has_standard = any(not name.startswith(ATTRIBUTES) for name in self.columns)
        return has_standard or bool(self.repeats or self.stack or self.platform)

    @property
    def names(self) -> list[str]:
        sources = [source for group in (self.columns, *self.repeats) for source in group.values()]
        return [*self.keep, *self.drop, *(name for source in sources for name in source.names)]


_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("platform", "time_unit", "separator", "encoding", "sheet", "decimal"), str),
    **dict.fromkeys(("date_order", "question", "score_scale", "rows"), str),
    **dict.fromkeys((prefix[:-1] for prefix in ATTRIBUTES), dict),
    **dict.fromkeys(("columns", "keep", "drop", "answers", "non_answers", "values"), dict),
    **dict.fromkeys(("confidence_scale", "rating_scale", "stack"), str | list),
    **{"header": bool | list, "repeat": list, "unfinished": bool},
}
_SOURCE_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("template", "look", "split", "pattern"), str),
    **dict.fromkeys(("where", "count"), dict),
    **dict.fromkeys(("multiply", "add"), int | float),
    **{"column": str | int | list, "value": str | int | float, "part": int | list, "optional": bool},
}


def read_mapping(path: Path) -> Mapping:
    """Raises UserError if the file is not TOML, or has a setting that is unknown or of the wrong kind."""
    text = read_text(path, "utf-8")
    try:
        if len(text) > MAX_MAPPING_CHARACTERS:
            raise UserError(f"A mapping may have at most {MAX_MAPPING_CHARACTERS:,} characters.")
        return _mapping(tomllib.loads(text), str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(
            f'{path} is not valid TOML: {error}. Put text, and names with spaces, in "straight quotes", '
            "and a pattern in 'single quotes'."
        ) from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _mapping(settings: dict[str, Any], file: str) -> Mapping:
    _check(settings, _SETTINGS, "setting")
    attributes = {
        prefix + name: source
        for prefix in ATTRIBUTES
        for name, source in settings.get(prefix[:-1], {}).items()
    }
    values = {attribute_name(name): _words(words, name) for name, words in settings.get("values", {}).items()}
    if "truth" in values:
        values["truth"] = _with_spoofs_apart(values["truth"])
    if "answers" in settings:
        values["response"] = _words(settings["answers"], "answers")
    return Mapping(
        file=file,
        platform=_choice(settings, "platform", PLATFORMS),
        layout=_layout(settings),
        columns=_sources(settings.get("columns", {}) | attributes),
        repeats=tuple(_sources(repeat) for repeat in settings.get("repeat", [])),
        stack=_cells(settings.get("stack", []), "stack"),
        keep=_words(settings.get("keep", {}), "keep"),
        drop=_words(settings.get("drop", {}), "drop"),
        values=values,
        non_answers=_words(settings.get("non_answers", {}), "non_answers"),
        time_unit=_choice(settings, "time_unit", ("ms", "s")),
        date_order=_choice(settings, "date_order", DATE_ORDERS),
        question=_choice(settings, "question", QUESTIONS),
        score_scale=_choice(settings, "score_scale", SCALES),
        unfinished=settings.get("unfinished", False),
        confidence_scale=_scale(settings, "confidence_scale"),
        rating_scale=_scale(settings, "rating_scale"),
    )


def _check(settings: dict[str, Any], allowed: dict[str, Any], what: str) -> None:
    for name, value in settings.items():
        if name not in allowed:
            raise unknown(what, name, allowed)
        if not isinstance(value, allowed[name]) or value in ("", []):
            raise UserError(f"`{name}` cannot be {value!r}. The page on mappings has an example of it.")


def _choice(settings: dict[str, Any], name: str, choices: Collection[str]) -> str | None:
    if name not in settings:
        return None
    if (choice := settings[name].strip().lower()) not in choices:
        raise unknown(name, settings[name], choices)
    return choice


def _layout(settings: dict[str, Any]) -> Layout:
    header, separator = settings.get("header"), settings.get("separator")
    if separator and (len(separator.encode()) != 1 or separator in '"\n\r'):
        raise UserError('`separator` must be one plain character, such as ";" or "\\t".')
    return Layout(
        header=_cells(header, "header") if isinstance(header, list) else header,
        separator=separator,
        encoding=settings.get("encoding") and known_encoding(settings["encoding"]),
        sheet=settings.get("sheet"),
        rows=settings.get("rows"),
        decimal=_choice(settings, "decimal", (".", ",")),
    )


def _scale(settings: dict[str, Any], name: str) -> tuple[float, float] | None:
    return None if settings.get(name) is None else parse_scale(f"`{name}`", settings[name])


def parse_scale(setting: str, stated: Any) -> tuple[float, float]:
    """Read `1:5`, or a list of two numbers. Raises UserError, naming the setting, for anything else."""
    try:
        low, high = map(float, stated.split(":") if isinstance(stated, str) else stated)
    except (TypeError, ValueError):
        low = high = 0.0
    if not -float("inf") < low < high < float("inf"):
        raise UserError(f"{setting} takes the lowest and then the highest value, as in 1:5, not {stated!r}.")
    return low, high


def _with_spoofs_apart(truths: Words) -> Words:
    """A spoof is a different voice, but among other speakers' trials it would distort every error rate."""
    different = truths.get("different", ())
    if not (spoofs := tuple(cell for cell in different if TRUTHS.get(fold(cell)) == "spoof")):
        return truths
    others = tuple(cell for cell in different if cell not in spoofs)
    return truths | {"different": others, "spoof": truths.get("spoof", ()) + spoofs}


def _cells(stated: Any, name: str) -> tuple[str, ...]:
    cells = stated if isinstance(stated, list) else [stated]
    if not all(isinstance(cell, str | int | float) for cell in cells):
        raise UserError(
            f"`{name}` must be a value or a list of values. Put a name that contains a dot in quotes."
        )
    return tuple(str(cell).strip() for cell in cells)


def _words(stated: Any, name: str) -> Words:
    if not isinstance(stated, dict):
        raise UserError(f'`{name}` must be a table of lines such as `same = "S"`.')
    return {key: _cells(cells, key) for key, cells in stated.items()}


def _sources(stated: Any) -> dict[str, Source]:
    if not isinstance(stated, dict):
        raise UserError('Each `repeat` must be a table of lines such as `response = "Q1"`.')
    return {attribute_name(name): _source(source, name) for name, source in stated.items()}


def _source(stated: Any, name: str) -> Source:
    settings = stated if isinstance(stated, dict) else {"column": stated}
    _check(settings, _SOURCE_SETTINGS, f"setting for `{name}` called")
    if sum(way in settings for way in ("column", "template", "value", "count")) != 1:
        raise UserError(f"`{name}` needs exactly one of `column`, `template`, `value` and `count`.")
    parts = _cells(settings.get("part", []), "part")
    if not all(re.fullmatch("[1-9][0-9]{0,3}", part) for part in parts) or (
        parts and "split" not in settings
    ):
        raise UserError(f"`part` of `{name}` counts from 1, and needs `split`.")
    if pattern := settings.get("pattern"):
        try:
            pl.Series([""]).str.contains(pattern)
        except pl.exceptions.PolarsError as error:
            cause = next((line for line in str(error).splitlines() if line.startswith("error")), "error")
            raise UserError(
                f"The pattern of `{name}` is not a usable regular expression ({cause})."
            ) from None
        if not re.search(r"(?<!\\)\((?!\?[^P<])", pattern):
            raise UserError(f"The pattern of `{name}` needs (brackets) around the part to keep.")
    return Source(
        columns=_cells(settings.get("column", []), name),
        template=settings.get("template"),
        value=str(settings["value"]).strip() if "value" in settings else None,
        where=_words(settings.get("where", {}), "where"),
        look=_choice(settings, "look", ("before", "after")),
        count=_words(settings.get("count", {}), "count"),
        split=settings.get("split"),
        parts=tuple(map(int, parts)),
        pattern=pattern,
        multiply=settings.get("multiply"),
        add=settings.get("add"),
        optional=settings.get("optional", False),
    )
