"""A person's own part of the store's records: commands that were about them, and files of theirs alone."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.consent import BLANK, SCOPES, TABLES, blanked
from ...store.reader import Reader
from ...store.sources.supplies import supplied, suppliers
from .person import Person
from .rows import Doomed

# The arguments that list people by their keys.
_LISTS = {"listener": ("listeners",), "speaker": ("target", "foil")}


@dataclass(frozen=True)
class Edit:
    """New text for one cell."""

    column: sa.Column[str]
    row_id: int
    text: str


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def own_files(reader: Reader, person: Person) -> pl.DataFrame:
    """The `id` and `checksum` of the sources that supplied this person, and no other listener or peer."""
    table, sources = TABLES[person.role], reader.read(schema.source, ["id", "checksum"])
    theirs = {(table, row_id) for row_id in person.ids}
    alone = [
        source
        for source in suppliers(reader, table, person.ids, sources["id"])["source_id"].unique()
        if all(
            (people, row_id) in theirs
            for people in {table, schema.listener}
            for row_id in supplied(reader, source, people)
        )
    ]
    return sources.filter(pl.col("id").is_in(alone))


def own_records(reader: Reader, person: Person, doomed: Doomed, files: pl.DataFrame) -> list[Edit]:
    """The edits that take out their key, the reason for excluding them, and the names of their files."""
    edits = [Edit(schema.source.c.name, source_id, BLANK) for source_id in files["id"]]
    excluded_alone = _batches_that_excluded_only(reader, doomed)
    checksums = set(files["checksum"])
    for batch_id, *texts in reader.read(schema.batch, ["id", "arguments", "inputs"]).iter_rows():
        arguments, inputs = map(json.loads, texts)
        paths = [path for path, checksum in inputs.items() if checksum in checksums]
        if paths:
            others = {path: checksum for path, checksum in inputs.items() if path not in paths}
            edits.append(Edit(schema.batch.c.inputs, batch_id, as_json(others)))
        kept = blanked(arguments, paths)
        if person.scope in _listed(arguments.get(SCOPES[person.role].name)):
            kept |= _own_arguments(kept, person, batch_id in excluded_alone)
        if kept != arguments:
            edits.append(Edit(schema.batch.c.arguments, batch_id, as_json(kept)))
    return edits


def own_failures(reader: Reader, person: Person, doomed: Doomed) -> pl.Series:
    """The failures, recorded or cleared, of a speaker's files and utterances."""
    columns = ["id", "corpus_id", "subject"]
    cleared = doomed.history(schema.failure).filter("_deleted").select(columns)
    rows = pl.concat([reader.read(schema.failure, columns), cleared])
    theirs = pl.concat([doomed.values(schema.utterance, "key"), doomed.values(schema.recording, "path")])
    in_corpus = pl.col("corpus_id").eq_missing(person.scope_id)
    return rows.filter(in_corpus, pl.col("subject").is_in(theirs.implode()))["id"]


def _own_arguments(arguments: Mapping[str, Any], person: Person, excluded_alone: bool) -> dict[str, Any]:
    own = {name: blanked(arguments[name], [person.key]) for name in _LISTS[person.role] if name in arguments}
    # A reason that was given for several listeners is the others' too, until they are all forgotten.
    if excluded_alone or set(own.get("listeners", ())) == {BLANK}:
        own |= {name: BLANK for name in ("reason", "where") if name in arguments}
    return own


def _batches_that_excluded_only(reader: Reader, doomed: Doomed) -> set[int]:
    exclusion, revision = schema.exclusion, schema.revision
    rows = reader.query(sa.select(exclusion.c.id, revision.c.batch_id).join(revision))
    own = pl.col("id").is_in(doomed.ids[exclusion].implode())
    return set(rows.filter(own.all().over("batch_id"))["batch_id"])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
