"""Refusing a mistyped value, which would otherwise match nothing or, after `!=`, everything.

A value that the store knows is no mistake, even where a view has no row for it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ..store.errors import UserError, unknown
from ..store.filters import MISSING, Condition, number_sql, passes, predicate
from ..store.quoting import literal, quote
from ..store.snapshot import fields
from ..store.snapshot.catalog import View
from ..store.tasks import TASKS
from .snapshot import Snapshot

MOST_SUGGESTIONS = 2_000

# These have so few values that every question checks them.
NAMED = {name: f"SELECT name AS value FROM raw.{name}" for name in ("study", "corpus", "system", "model")}
NAMED["task"] = fields.among(*TASKS)

# The columns that name something, and a SELECT of all the names, each with its study or corpus.
_OF_A_STUDY = {
    "listener": "SELECT study, listener AS value FROM listeners",
    "trial|trial_key": "SELECT study, trial AS value FROM trials",
    "condition|trial_condition": "SELECT study, condition AS value FROM derived.comparison "
    "UNION ALL SELECT name, condition FROM raw.trial JOIN raw.study AS s ON s.id = study_id",
    "item": "SELECT study, item AS value FROM derived.comparison",
}
_OF_A_CORPUS = {
    "corpus_[ab]": "SELECT name AS corpus, name AS value FROM raw.corpus",
    "speaker(_[ab])?|target": "SELECT corpus, speaker AS value FROM speakers",
    "(utterance|stimulus)(_[ab])?|probe": "SELECT corpus, utterance AS value FROM derived.voice",
}
# A study that names no corpus has one of its own name.
_CORPORA_OF_STUDIES = (
    "SELECT s.name AS study, c.name AS corpus FROM raw.study_corpus "
    "JOIN raw.study AS s ON s.id = study_id JOIN raw.corpus AS c ON c.id = corpus_id "
    "UNION SELECT name, name FROM raw.study"
)


def require_values(snapshot: Snapshot, condition: Condition, stored: str, place: str = "") -> None:
    """Raises UserError, suggesting the nearest, for a value that is no `value` of the SELECT `stored`."""
    if condition.is_numeric:
        return _require_numbers(snapshot, condition, stored)
    asked = pl.Series(
        [text for text in condition.values if condition.exact or text.lower() != MISSING], dtype=pl.String
    )
    known = f"SELECT DISTINCT value FROM ({stored}) WHERE value <> ''"
    equal = replace(condition, operator="=")
    if found := tuple(snapshot.cached_frame(f"{known} AND {predicate('value', equal)}")["value"]):
        # A filter matches loosely, as `f` does `female`. So the stored values that it found are turned into a
        # filter, and whichever asked value fails that filter is the one that matched nothing.
        asked = (
            asked.filter(~passes(asked, replace(equal, values=found))) if len(asked) > 1 else asked.clear()
        )
    if len(asked):
        likeness = f"jaro_similarity(lower(value), lower({literal(asked[0][:200])}))"
        nearest = snapshot.frame(f"FROM ({known}) ORDER BY {likeness} DESC, value LIMIT {MOST_SUGGESTIONS}")
        raise unknown(condition.field, asked[0], nearest["value"], place)
    return None


def _require_numbers(snapshot: Snapshot, condition: Condition, stored: str) -> None:
    known = f"SELECT value FROM ({stored}) WHERE value <> ''"
    if snapshot.cached_frame(f"{known} AND {number_sql('value')} IS NOT NULL LIMIT 1").is_empty():
        for word in snapshot.cached_frame(f"{known} LIMIT 1")["value"]:
            raise UserError(
                f"The filter {str(condition)!r} needs numbers, but {condition.field} has words such as "
                f"{word!r}. List those that you want, as in {condition.field}=a|b."
            )


def require_attribute(snapshot: Snapshot, owner: str, name: str, columns: Sequence[str] = ()) -> None:
    """Raises UserError unless some listener, speaker or other `owner` has the attribute."""
    known = snapshot.cached_frame(f"SELECT DISTINCT name FROM raw.{owner}_attribute")["name"]
    if name not in known:
        raise unknown(f"{owner} attribute", name, [*known, *columns])


def require_in_column(
    snapshot: Snapshot, view: View, condition: Condition, keys: Sequence[Condition]
) -> None:
    """Raises UserError for a value that a text column cannot have in the study or corpus of `keys`."""
    name, scopes = condition.field, {key.field: key for key in keys if key.field in ("study", "corpus")}
    if name in NAMED:
        require_values(snapshot, condition, NAMED[name])
    elif names := _names(_OF_A_STUDY, name):
        require_values(snapshot, condition, *_within(names, scopes.get("study")))
    elif names := _names(_OF_A_CORPUS, name):
        if "study" in scopes and "corpus" not in scopes:
            names = f"SELECT * FROM ({names}) JOIN ({_CORPORA_OF_STUDIES}) USING (corpus)"
        require_values(snapshot, condition, *_within(names, scopes.get("corpus") or scopes.get("study")))
    elif not set(condition.values) <= set(words := re.findall(r"`(\w+)`", view.columns[name].about)):
        # A column's description quotes its fixed words, which are right even where no row has them yet.
        rows = f"SELECT *, {quote(name)} AS _value FROM {view.name}"
        if view.by:  # a statistic of every study would take long
            rows, _ = _within(rows, scopes.get("study"))
        values = f"SELECT _value AS value FROM ({rows})"
        if words:
            require_values(snapshot, condition, f"{values} UNION ALL {fields.among(*words)}")
        elif snapshot.cached_frame(f"{values} WHERE _value IS NOT NULL LIMIT 1").height:
            require_values(snapshot, condition, values)


def _names(selects: dict[str, str], column: str) -> str | None:
    return next((select for pattern, select in selects.items() if re.fullmatch(pattern, column)), None)


def _within(rows: str, key: Condition | None) -> tuple[str, str]:
    """The rows of one study or corpus, and the words that say so in a message."""
    if key is None:
        return rows, ""
    place = f" in {key.field} {' or '.join(map(repr, key.values))}"
    return f"SELECT * FROM ({rows}) WHERE {predicate(key.field, key)}", place
