"""Storing speakers, from a speaker table or from a corpus's own columns."""

import logging
from collections.abc import Mapping
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.batch import Batch
from ...store.consent import question_namesakes, withdrawn
from ...store.errors import PLACE
from ...store.transaction import Stored, Transaction
from ..readers.corpora.speaker_tables import read_speakers
from ..readers.numbers import refuse
from ..readers.words import respell, without_missing
from ..spellings import check_keys, one_case
from ..tally import Tally

log = logging.getLogger(__name__)

WITHDREW = "the speaker withdrew consent"
DESCRIPTION = ("sex", "age", "variety")

_SEXES = {
    **dict.fromkeys(("f", "female", "woman", "female_feminine"), "f"),
    **dict.fromkeys(("m", "male", "man", "male_masculine"), "m"),
}
# One age, as people type it: `34 years`, `about 34`. The group is the number.
_ONE_AGE = r"(?i)^(?:about|approx\.?|ca?\.?|~)?\s*(\d+(?:\.\d+)?)\s*(?:years?(?: old)?|yrs?\.?|y)?$"


def ingest_speakers(
    batch: Batch, path: Path, corpus: str, mapping: Path | None = None, *, other_people: bool = False
) -> Tally:
    """Store a speaker table. Raises UserError for a bad row, and Contradiction for one that is disputed."""
    rows = read_speakers(path, mapping)
    if rows.frame["speaker"].has_nulls():
        refuse(rows.frame, rows.frame["speaker"].is_null(), "speaker", "needs the speaker's key.")
    attributes = {name: name for name in rows.frame.columns if name not in ("speaker", *DESCRIPTION, *PLACE)}
    with batch.transaction() as transaction:
        if not other_people:
            question_namesakes(transaction, "speaker", corpus, rows.frame["speaker"])
        corpus_id = transaction.put(schema.corpus, {"name": corpus}).id
        gone = withdrawn(transaction, "speaker", corpus, rows.frame["speaker"])
        stored = put_speakers(transaction, corpus_id, rows.frame.filter(~gone), attributes, describes=True)
    return Tally.of("speakers", stored, rows.left_out | {WITHDREW: int(gone.sum())})


def put_speakers(
    transaction: Transaction,
    corpus_id: int,
    frame: pl.DataFrame,
    attributes: Mapping[str, str],
    *,
    describes: bool = False,
) -> Stored:
    """Store the distinct speakers of a frame. `attributes` gives each such column's stored name.

    Raises UserError if a table that only `describes` speakers misspells a stored key.
    """
    described = [name for name in ("speaker", *DESCRIPTION, *attributes) if name in frame.columns]
    frame = frame.drop_nulls("speaker").unique(described, keep="first", maintain_order=True)
    before = transaction.read(schema.speaker, ["id", "key", "variety"], corpus_id=corpus_id)
    check_keys(frame, "speaker", before["key"], strict=describes)
    if not describes and "NA" in frame["speaker"] and "NA" not in before["key"]:
        log.warning(
            "Warning: NA is taken as one speaker's key. For an unknown speaker, leave the cell empty."
        )
    if "variety" in frame.columns:
        frame = frame.with_columns(one_case(frame, "variety", before["variety"].drop_nulls()))
    rows = frame.select(pl.col("^(_file|_line|variety)$"), corpus_id=pl.lit(corpus_id), key=frame["speaker"])
    if "sex" in frame.columns:
        sexes = respell(frame, "sex", lambda sex: _SEXES.get(sex.lower()) or without_missing(sex.lower()))
        rows = rows.with_columns(sexes)
    if "age" in frame.columns:
        rows = rows.with_columns(_ages(frame))
    stored = transaction.put(schema.speaker, rows)
    put_attributes(transaction, schema.speaker_attribute, frame, stored.frame["id"], attributes)
    return recount(transaction, stored, before["id"], schema.speaker, schema.speaker_attribute)


def put_attributes(
    transaction: Transaction, table: sa.Table, frame: pl.DataFrame, ids: pl.Series, names: Mapping[str, str]
) -> None:
    """Store the filled cells of some text columns as attributes of the rows' owners."""
    owner = table.info["key"][0]
    for column, name in names.items():
        rows = frame.select(
            pl.col("^(_file|_line)$"), ids.alias(owner), name=pl.lit(name), value=frame[column]
        )
        if (rows := rows.drop_nulls("value")).height:
            transaction.put(table, rows)


def recount(
    transaction: Transaction, stored: Stored, before: pl.Series, table: sa.Table, attributes: sa.Table
) -> Stored:
    """Count a known row as updated where only its attributes changed."""
    if transaction.revision is None or not stored.unchanged:
        return stored
    owner, change = attributes.info["key"][0], schema.change
    mine = transaction.read(change, ["table_name", "row_id"], revision_id=transaction.revision)
    replaced = mine.filter(table_name=attributes.name)["row_id"]
    touched = pl.concat(
        [
            mine.filter(table_name=table.name)["row_id"],
            transaction.read(attributes, [owner], id=replaced)[owner],
            *(rows[owner] for rows in transaction.inserted.get(attributes.name, ())),
        ]
    ).unique()
    updated = int((touched.is_in(before.implode()) & touched.is_in(stored.frame["id"].implode())).sum())
    return Stored(stored.frame, stored.added, updated, stored.unchanged + stored.updated - updated)


def _ages(frame: pl.DataFrame) -> list[pl.Series]:
    """A number is an age, as is `about 34`. Anything else, such as `twenties` or `18-29`, is an age band."""
    text = respell(frame, "age", without_missing)
    years = text.str.normalize("NFKC").str.replace(",", ".", literal=True)
    years = years.str.replace(_ONE_AGE, "$1").cast(pl.Float64, strict=False)
    if (wrong := ~years.is_between(0, 150).fill_null(True)).any():
        refuse(frame, wrong, "age", "is not an age in years. Correct it, or leave it empty.")
    return [years, text.str.to_lowercase().set(years.is_not_null(), None).alias("age_band")]
