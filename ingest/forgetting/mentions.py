"""Finding a person's key in text that is not theirs, such as the note "sat beside p07".

A match proves nothing, as "12 May" has the key `may`. So it is listed, and blanked only where the user says.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.consent import BLANK, PSEUDONYM, SHORTEST
from ...store.errors import UserError, unknown
from ...store.reader import Reader
from ...store.references import ENTITIES
from ...store.upkeep.ownership import root, with_owners
from .records import Edit, as_json
from .rows import Doomed

_NOT_PROSE = ("checksum", "weights_hash", "stimuli", "preprocessing", "answered_at")
_JSON = ("arguments", "inputs", "old", "settings", "filters")
# The store finds withdrawals by these arguments of a batch.
_NEEDED_ARGUMENTS = ("study", "corpus", "corpora")


@dataclass(frozen=True)
class Mention:
    """A cell that holds the key. `scope` is its study or corpus, and `shown` the text that matched."""

    place: str
    scope: str | None
    shown: str
    blanked: Edit


def find_mentions(
    reader: Reader, key: str, scopes: Collection[str], doomed: Doomed, edits: Sequence[Edit] = ()
) -> list[Mention]:
    """The cells that will hold the key once these rows are deleted and these edits made.

    It counts as a word, in either case: p07 is in P07_day2.csv and p07b, but not in p070. A place outside
    the person's `scopes` has its own before it, as in `wave2:listener.note`.
    """
    if len(key) < SHORTEST:
        return []
    word = re.compile(_as_word(key), re.IGNORECASE)
    edited = {(edit.column, edit.row_id): edit.text for edit in edits}
    mentions = []
    for column in _prose():
        for row_id, text, place, scope in doomed.spares(
            column.table, _candidates(reader, column, key)
        ).rows():
            shown, blanked = _blank(column, edited.get((column, row_id)) or text, word)
            if shown:
                place = place if scope is None or scope in scopes else f"{scope}:{place}"
                mentions.append(Mention(place, scope, shown[0], Edit(column, row_id, blanked)))
    return mentions


def choose(mentions: Sequence[Mention], places: Collection[str]) -> list[Mention]:
    """The mentions in these places. Raises UserError for a place that has none, or that cannot be blanked."""
    for place in set(places) - (known := {mention.place for mention in mentions}):
        raise unknown("text with the key in", place, known)
    chosen = [mention for mention in mentions if mention.place in places]
    for mention in chosen:
        column = mention.blanked.column
        if column.name in column.table.info.get("key", ()) and column.table is not schema.failure:
            raise UserError(
                f"{mention.place} is the name by which later ingests know a row, so it cannot be blanked. "
                "To change it, undo the batch that stored it, and load that again under another name."
            )
    return chosen


def _prose() -> Iterator[sa.Column[str]]:
    """The columns that can hold a user's words."""
    yield from (schema.batch.c.arguments, schema.batch.c.inputs, schema.change.c.old)
    for table in ENTITIES:
        checks = {constraint.name for constraint in table.constraints}
        for column in table.c if table is not schema.supply else ():
            is_choice = f"ck_{table.name}_{column.name}_known" in checks
            if isinstance(column.type, sa.Text) and not is_choice and column.name not in _NOT_PROSE:
                yield column


def _candidates(reader: Reader, column: sa.Column[str], key: str) -> pl.DataFrame:
    """The id, text, place and scope of the cells that may hold the key."""
    table, owner = column.table, root(column.table)
    place = sa.literal(f"{table.name}.{column.name}")
    if table.name.endswith("_attribute") and column.name == "value":
        place = sa.literal(f"{table.name.removesuffix('_attribute')}.") + table.c.name
    # SQLite folds the case of ASCII alone, and JSON escapes some characters, so those match anything.
    conditions = [column.ilike(f"%{re.sub('[^A-Za-z0-9]', '%', key)}%")]
    if table is schema.change:
        with_bytes = (schema.embedding.name, schema.supply.name)
        conditions.append(table.c.table_name.not_in(with_bytes))
    scope = sa.cast(sa.null(), sa.Text) if owner is None else owner.c.name
    select = sa.select(table.c.id, column.label("text"), place.label("place"), scope.label("scope"))
    return reader.query(select.select_from(with_owners(table)).where(*conditions).order_by(table.c.id))


def _blank(column: sa.Column[str], text: str, word: re.Pattern[str]) -> tuple[list[str], str]:
    """The texts within a cell that hold the key, and the cell without it."""
    shown = []

    def blank(part: str) -> str:
        if part.startswith(PSEUDONYM):
            return part
        if (blanked := BLANK.join(word.sub(BLANK, each) for each in part.split(BLANK))) != part:
            shown.append(part)
        return blanked

    if column.name not in _JSON:
        return shown, blank(text)
    value = json.loads(text)
    if column is schema.batch.c.inputs:
        return shown, as_json({blank(path): checksum for path, checksum in value.items()})
    spared = (*_NOT_PROSE, "parameters", *(_NEEDED_ARGUMENTS if column.table is schema.batch else ()))
    return shown, as_json(_each_text(value, blank, spared))


def _each_text(value: Any, change: Callable[[str], str], spared: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_each_text(each, change, spared) for each in value]
    if isinstance(value, dict):
        return {name: v if name in spared else _each_text(v, change, spared) for name, v in value.items()}
    return change(value) if isinstance(value, str) else value


def _as_word(key: str) -> str:
    """A pattern for the key where it does not run on into more letters, or more digits."""

    def like(character: str) -> str:
        return r"\d" if character.isdigit() else r"[^\W\d_]" if character.isalpha() else "(?!)"

    return f"(?<!{like(key[0])}){re.escape(key)}(?!{like(key[-1])})"
