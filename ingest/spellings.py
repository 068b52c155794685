"""Labels and people's keys that a table spells in more than one way."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from ..store.consent import any_spelling
from ..store.errors import examples
from .readers.numbers import refuse
from .readers.words import respell

log = logging.getLogger(__name__)


def one_case(frame: pl.DataFrame, column: str, stored: Iterable[str]) -> pl.Series:
    """A column of labels in which `Quiet`, `quiet` and `QUIET` have the stored spelling, or else the first.

    Where one spelling is like `aB`, letter case is taken to mean something, and they all stay apart.
    """
    stored = dict.fromkeys(stored)
    alike = defaultdict[str, list[str]](list)
    for label in stored | dict.fromkeys(frame[column].drop_nulls().unique(maintain_order=True)):
        alike[label.lower()].append(label)
    standard = {
        label: labels[0]
        for labels in alike.values()
        if len(labels) > 1 and not any(map(_has_coded_case, labels))
        for label in labels[1:]
        if label not in stored
    }
    if not standard:
        return frame[column]
    log.info(f"In {column!r}, took {examples(standard)} for {examples(standard.values())}.")
    return respell(frame, column, lambda label: standard.get(label, label))


def _has_coded_case(label: str) -> bool:
    return re.search(r"\b[a-z][A-Z]", label) is not None


def check_keys(frame: pl.DataFrame, column: str, stored: pl.Series, *, strict: bool = True) -> None:
    """Warn of a new listener or speaker whose key is another's but for letter case or leading zeros.

    If `strict`, raises UserError where the other is stored and is not in the table, as after a spreadsheet
    has turned `007` into `7`. The two are then almost surely one person.
    """
    given = frame[column].drop_nulls().unique(maintain_order=True)
    keys = pl.concat([stored.alias(column), given]).unique(maintain_order=True).to_frame("key")
    key = pl.col("key")
    keys = keys.with_columns(plain=any_spelling(keys["key"]))
    alike = keys.with_columns(other=key.first().over("plain")).filter(
        key != pl.col("other"), ~key.is_in(stored.implode())
    )
    if strict and (slips := alike.filter(~pl.col("other").is_in(given.implode()))).height:
        first = frame[column].is_in(slips["key"].implode()) & frame[column].is_first_distinct()
        problem = (
            f"would be a new {column}, but {slips['other'][0]!r} is stored. If they are one person, spell "
            f"the key as stored. If they are two, first load a table of both with `ingest {column}s`."
        )
        refuse(frame, first.fill_null(False), column, problem)
    if alike.height:
        log.warning(
            f"Warning: the {column}s {examples(alike['key'])} are not the same as "
            f"{examples(alike['other'])}, since letter case and leading zeros count in a key. "
            "If they should be, undo this and correct them."
        )
