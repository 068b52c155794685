"""Finding a person's key within other text, such as the path data/p07.csv or the item "f01 + f02"."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.consent import PSEUDONYM, TRIAL_LABELS
from ...store.reader import Reader
from ...store.upkeep import backup
from ...store.upkeep.references import ENTITIES
from .person import Person
from .rows import Doomed

BLANK = "[forgotten]"
SHORTEST = 3  # a shorter key, found in another row's text, is more likely a coincidence

_SCOPE_ARGUMENTS = ("study", "corpus", "corpora")
_NOT_PROSE = ("checksum", "weights_hash", "stimuli", "preprocessing")
_REVISABLE = (schema.trial, schema.trial_attribute, schema.speaker_attribute, schema.utterance_attribute)


@dataclass(frozen=True)
class Edit:
    """New text for one cell."""

    column: sa.Column[str]
    row_id: int
    text: str


class Mentions:
    """Matches a key as a word, in either case: p07 is in P07_day2.csv and p07b, but not in p070."""

    def __init__(self, reader: Reader, person: Person, utterance_keys: Iterable[str] = ()) -> None:
        self._reader, self._person = reader, person
        self.is_distinctive = len(person.key) >= SHORTEST
        self._key = re.compile(_as_word(person.key), re.IGNORECASE)
        # The longest first, so that the whole of f01/take2 goes.
        keys = sorted({person.key, *(key for key in utterance_keys if len(key) >= SHORTEST)}, key=len)
        self._any_key = re.compile("|".join(map(_as_word, reversed(keys))), re.IGNORECASE)

    def rows(self, column: sa.Column[str], *conditions: sa.ColumnElement[bool]) -> pl.DataFrame:
        """The rows whose text in a column has the person's key."""
        if not self.is_distinctive:
            conditions = (sa.false(),)
        select = sa.select(column.table).where(
            column.icontains(self._person.key, autoescape=True), *conditions
        )
        rows = self._reader.query(select)
        return rows.filter(self._matches(self._key, rows[column.name]))

    def failures(self, doomed: Doomed) -> pl.Series:
        """The failures, recorded or cleared, of a speaker's files and utterances."""
        columns = ["id", "corpus_id", "subject"]
        cleared = doomed.history(schema.failure).filter("_deleted").select(columns)
        rows = pl.concat([self._reader.read(schema.failure, columns), cleared])
        rows = rows.filter(pl.col("corpus_id").eq_missing(self._person.scope_id))
        theirs = pl.concat([doomed.values(schema.utterance, "key"), doomed.values(schema.recording, "path")])
        named = self._matches(self._key, rows["subject"]) & self.is_distinctive
        return rows.filter(named | rows["subject"].is_in(theirs.implode()))["id"]

    def attributes(self, studies: pl.Series) -> Iterator[tuple[sa.Table, pl.Series]]:
        """Others' attributes that name the person, as in sibling=f01. A shared value is a category."""
        owners: list[tuple[sa.Table, sa.ColumnElement[bool]]] = [
            (schema.trial, schema.trial.c.study_id.in_(studies.to_list()))
        ]
        if self._person.role == "listener":
            owners.append((schema.listener, schema.listener.c.study_id == self._person.scope_id))
        else:
            in_corpus = (schema.speaker, schema.utterance)
            owners += [(owner, owner.c.corpus_id == self._person.scope_id) for owner in in_corpus]
        for owner, in_scope in owners if not self._person.key.isdigit() else ():
            table = schema.metadata.tables[f"{owner.name}_attribute"]
            rows = self.rows(
                table.c.value, table.c[f"{owner.name}_id"].in_(sa.select(owner.c.id).where(in_scope))
            )
            yield table, rows.filter(pl.len().over("name", "value") == 1)["id"]

    def labels(self, doomed: Doomed, studies: pl.Series) -> pl.DataFrame:
        """The keys, items and conditions that name the person, in trials that stay."""
        trial = schema.trial
        in_scope = trial.c.study_id.in_(studies.to_list())
        return pl.concat(
            doomed.spares(trial, self.rows(trial.c[name], in_scope))
            .select("id", "study_id", column=pl.lit(name), label=name)
            .filter(~pl.col("label").str.starts_with(PSEUDONYM))
            for name in TRIAL_LABELS
        )

    def old_values(self, doomed: Doomed) -> pl.Series:
        """The changes that keep a label or attribute which named the person."""
        found = [pl.Series(dtype=pl.Int64)]
        if self.is_distinctive and not (self._person.elsewhere or self._person.key.isdigit()):
            for table in (*_REVISABLE, schema.listener_attribute):
                changes = doomed.history(table)
                for name in TRIAL_LABELS if table is schema.trial else ("value",):
                    found.append(changes.filter(self._matches(self._key, changes[name]))["_change"])
        return pl.concat(found)

    def edits(self, doomed: Doomed, studies: pl.Series) -> list[Edit]:
        """The batches' arguments and inputs, training settings and exclusions' reasons, without the key."""
        exclusion, listener = schema.exclusion, schema.listener
        in_scope = sa.select(listener.c.id).where(listener.c.study_id.in_(studies.to_list()))
        reasons = doomed.spares(
            exclusion, self.rows(exclusion.c.reason, exclusion.c.listener_id.in_(in_scope))
        )
        edits = [
            Edit(exclusion.c.reason, row_id, self._key.sub(BLANK, reason))
            for row_id, reason in reasons.select("id", "reason").iter_rows()
        ]
        if self._person.role == "speaker":
            trained = self._reader.read(schema.trained, ["id", "settings"], corpus_id=self._person.scope_id)
            for row_id, settings in trained.iter_rows():
                edits += _edit(schema.trained.c.settings, row_id, settings, self._blank(json.loads(settings)))
        for row in self._reader.read(schema.batch).iter_rows(named=True):
            edits += self._batch_edits(row)
        return edits

    def remaining(self) -> dict[str, int]:
        """The number of rows that still have the key, by table and column."""
        columns = [
            column
            for table in (ENTITIES if self.is_distinctive else ())
            for column in table.c
            if isinstance(column.type, sa.Text) and column.name not in _NOT_PROSE
        ]
        counts = {f"{column.table.name}.{column.name}": self._count(column) for column in columns}
        if not self._person.key.isdigit():
            without_bytes = schema.change.c.table_name != schema.embedding.name
            counts["old values kept for undo"] = self._count(schema.change.c.old, without_bytes)
        return {place: count for place, count in counts.items() if count}

    def _count(self, column: sa.Column[str], *conditions: sa.ColumnElement[bool]) -> int:
        texts = self.rows(column, *conditions)[column.name]
        return int((~texts.str.starts_with(PSEUDONYM)).sum())

    def _batch_edits(self, row: dict[str, Any]) -> list[Edit]:
        arguments, inputs = json.loads(row["arguments"]), json.loads(row["inputs"])
        scopes = json.dumps([arguments.get(name) for name in _SCOPE_ARGUMENTS])
        if json.dumps(self._person.scope) not in scopes and any(
            json.dumps(other) in scopes for other in self._person.elsewhere
        ):
            return []  # this batch is about a namesake
        # A number such as 1 is also in the scale 1:5, and in the date of a backup that must still be found.
        spared = (*_SCOPE_ARGUMENTS, "confidence_scale", "rating_scale")
        spared += (backup.ARGUMENT,) if self._person.key.isdigit() else ()
        arguments = {
            name: value if name in spared else self._blank(value) for name, value in arguments.items()
        }
        inputs = {self._blank(path): checksum for path, checksum in inputs.items()}
        return [
            *_edit(schema.batch.c.arguments, row["id"], row["arguments"], arguments),
            *_edit(schema.batch.c.inputs, row["id"], row["inputs"], inputs),
        ]

    def _blank(self, value: Any) -> Any:
        if isinstance(value, str):
            return BLANK.join(self._any_key.sub(BLANK, part) for part in value.split(BLANK))
        if isinstance(value, list):
            return [self._blank(each) for each in value]
        return {name: self._blank(each) for name, each in value.items()} if isinstance(value, dict) else value

    @staticmethod
    def _matches(pattern: re.Pattern[str], texts: pl.Series) -> pl.Series:
        return pl.Series([bool(text and pattern.search(text)) for text in texts], dtype=pl.Boolean)


def _edit(column: sa.Column[str], row_id: int, old: str, new: object) -> list[Edit]:
    return [] if json.loads(old) == new else [Edit(column, row_id, json.dumps(new, ensure_ascii=False))]


def _as_word(key: str) -> str:
    """A pattern for the key where it does not run on into more letters, or more digits."""

    def like(character: str) -> str:
        return r"\d" if character.isdigit() else r"[^\W\d_]" if character.isalpha() else "(?!)"

    return f"(?<!{like(key[0])}){re.escape(key)}(?!{like(key[-1])})"
