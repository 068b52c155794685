"""Which of a table's columns are standard ones or attributes, where no mapping names them."""

import polars as pl

from ...store.schema import QUESTIONS
from .columns import LISTENER_ATTRIBUTE, NAMES_A_TRIAL, STANDARDS, TRIAL_ATTRIBUTE, Kind
from .headers import attribute_name, fold
from .mapping import Mapping
from .numbers import MISSING
from .pair_lists import name_list_columns
from .personal import impersonal
from .table import Table, column

_SAMPLE = 5000
_DATE_OR_UNIX_TIME = r"^\d{10}(\d{3})?([.,]\d+)?$|\d[-/.]\d+[-/.]\d|[A-Za-z]{3}.*\d\d"
_SPEAKER_ATTRIBUTE = "speaker."


def find_columns(table: Table, kind: Kind, mapping: Mapping) -> dict[str, str]:
    """Each standard column's and attribute's name in the file, beside those that the mapping takes."""
    taken = {table.find(name) for source in mapping.columns.values() for name in source.columns}
    if not table.has_header and not isinstance(mapping.layout.header, tuple):
        listed = name_list_columns(table, kind == "scores") if kind in ("trials", "scores") else {}
        return {name: found for name, found in listed.items() if found not in taken}
    standard = STANDARDS[kind]
    sources = {
        name: found
        for name in standard.columns
        if name not in mapping.columns and (found := table.find(name, *standard.aliases.get(name, ())))
    }
    sources = {name: sources[name] for name in sources if _is_meant(table, name, sources)}
    if kind in ("speakers", "listeners") and (key := standard.columns[0]) not in (*sources, *mapping.columns):
        sources |= {key: "#1"} if _has_named_rows(table) else {}
    others = {
        other: name
        for other in table.columns
        if other not in (*sources.values(), *taken)
        and not other.startswith("#")
        and (name := attribute_name(other))
        and (standard.keeps_other_columns or name.startswith(standard.attributes))
    }
    of_people = [other for other, name in others.items() if _describes_a_person(kind, name)]
    personal = set(of_people).difference(impersonal(table.frame, of_people))
    for other, name in others.items():
        if other not in personal:
            sources.setdefault(name.removeprefix(LISTENER_ATTRIBUTE) if kind == "listeners" else name, other)
    return {name: found for name, found in sources.items() if found not in taken}


def _has_named_rows(table: Table) -> bool:
    """Whether a nameless first column, as R and pandas write, holds keys. Numbers may only count the rows."""
    return "#1" in table.columns and not table.frame["#1"].str.contains(r"^(0|[1-9]\d*)$").all()


def _describes_a_person(kind: Kind, name: str) -> bool:
    if kind == "corpus":
        return name.startswith(_SPEAKER_ATTRIBUTE)
    return kind in ("speakers", "listeners", "responses") and not name.startswith(TRIAL_ATTRIBUTE)


def _is_meant(table: Table, name: str, sources: dict[str, str]) -> bool:
    """Whether a column with an everyday name holds what the standard one does.

    `order` may also be a counterbalancing group, `timestamp` a stopwatch, and `question` a prompt's text.
    """
    rows, cell = table.frame.head(_SAMPLE), column(sources[name])
    if name == "question":
        return any(fold(word) in QUESTIONS for word in table.frame[sources[name]].drop_nulls().unique())
    if fold(sources[name]) == fold(name) or name not in ("trial_number", "answered_at"):
        return True
    rows = rows.filter(~cell.str.to_lowercase().is_in(MISSING))
    if name == "answered_at":
        return rows.select(cell.str.contains(_DATE_OR_UNIX_TIME).all()).item()
    place = pl.struct(column(sources[n]) for n in ("listener", "sitting", name) if n in sources)
    trial = pl.struct(
        column(sources[n]) for n in (name, *NAMES_A_TRIAL, "stimulus_b", "lineup") if n in sources
    )
    is_count, has_one_trial = cell.str.contains(r"^\d+([.,]0+)?$"), trial.n_unique().over(place) == 1
    return rows.select((is_count & has_one_trial).all()).item()
