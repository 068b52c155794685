"""Choosing a corpus's utterances with `--where`, for training, the twin search and the designs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa
from numpy.typing import NDArray

from ...store import schema
from ...store.errors import UserError, examples, unknown
from ...store.filters import Condition, as_numbers, parse, passes
from ...store.reader import Reader
from ...store.vectors import read_vectors
from ..readers.headers import attribute_name

log = logging.getLogger(__name__)

COLUMNS = {
    name: name for name in ("speaker", "sex", "age", "age_band", "variety", "session", "text", "duration")
}
COLUMNS["utterance"] = "key"
# Where any other field is sought, in order of precedence. Each entry has a table, its column for the owner,
# and the matching column of the selected utterances.
NAMED_VALUES = (
    (schema.measurement, "utterance_id", "id"),
    (schema.speaker_measurement, "speaker_id", "speaker_id"),
    (schema.utterance_attribute, "utterance_id", "id"),
    (schema.speaker_attribute, "speaker_id", "speaker_id"),
)


def select_utterances(reader: Reader, corpus: str, where: Sequence[str] = ()) -> pl.DataFrame:
    """A corpus's utterances that pass every filter, in the order of their keys, without clips or enrolments.

    The columns are the utterance table's, `corpus`, `duration`, and the speaker's `speaker` (key), `sex`,
    `age`, `age_band` and `variety`.
    Raises UserError for an unknown corpus or field, and where nothing passes.
    """
    conditions = [parse(text) for text in where]
    corpus_id = reader.named(schema.corpus, corpus)["id"]
    table = schema.utterance
    columns = [column for column in table.c if column.name not in ("kind", "source_id", "revision_id")]
    speakers = reader.read(
        schema.speaker, ["id", "key", "sex", "age", "age_band", "variety"], corpus_id=corpus_id
    ).rename({"id": "speaker_id", "key": "speaker"})
    utterances = (
        reader.query(sa.select(*columns).where(table.c.corpus_id == corpus_id, table.c.kind == "speech"))
        .join(speakers, on="speaker_id", how="left")
        .with_columns(corpus=pl.lit(corpus), duration=pl.col("end_s") - pl.col("start_s"))
        .sort("key")
    )
    if utterances.is_empty():
        raise UserError(f"Corpus {corpus!r} has no utterances. Load them with `earwitness ingest corpus`.")
    kept = pl.repeat(True, utterances.height, eager=True)
    for text, condition in zip(where, conditions, strict=True):
        values = field_values(reader, utterances, condition.field)
        if values is None:
            error = unknown(
                f"field of corpus {corpus!r} called", condition.field, _fields(reader, utterances)
            )
            raise UserError(f"{error} Measurements such as snr come from `earwitness measure`.")
        verdicts = _passes(values, replace(condition, field=attribute_name(condition.field)), text)
        if lacking := verdicts.filter(kept).null_count():
            log.warning(
                f"The filter {text!r} leaves out {lacking:,} utterances that have no {condition.field}."
            )
        passing = verdicts.fill_null(False)
        if not (kept & passing).any():
            raise UserError(
                f"The filter {text!r} leaves no utterance of corpus {corpus!r}. "
                + _describe(values.filter(kept))
            )
        kept &= passing
    return utterances.filter(kept)


def field_values(reader: Reader, utterances: pl.DataFrame, field: str) -> pl.Series | None:
    """A column, measurement or attribute for each selected utterance, or None if none of them has it."""
    if attribute_name(field) in COLUMNS:
        return utterances[COLUMNS[attribute_name(field)]]
    found = []
    for table, owner, ours in NAMED_VALUES:
        named = sa.func.replace(sa.func.lower(table.c.name), " ", "_") == attribute_name(field)
        select = sa.select(table.c[owner].label("owner"), table.c.value)
        if "method" in table.c:  # What a user supplied outranks what `measure` estimated.
            select = select.order_by(table.c.method != schema.OWN_METHOD)
        rows = reader.query(select.where(named | (table.c.name == field)).order_by(table.c.id))
        latest = rows.unique("owner", keep="last")
        values = utterances.select(owner=ours).join(latest, on="owner", how="left", maintain_order="left")
        if values["value"].count():
            found.append(values["value"])
    return pl.select(pl.coalesce(found).alias(field)).to_series() if found else None


def with_takes(reader: Reader, utterances: pl.DataFrame) -> pl.DataFrame:
    """Add `take`, the id of the first of the copies that several microphones made of one stretch of speech.

    The attribute `take` names it, or else the key less its microphone, as in `p225_001_mic2`.
    """
    stated, microphone = (
        pl.lit(field_values(reader, utterances, name)).cast(pl.String) for name in ("take", "microphone")
    )
    from_key = pl.when(microphone.is_not_null()).then(pl.col("key").str.strip_suffix(microphone))
    # A value that several speakers have, such as 1, counts repetitions and does not name a stretch of speech.
    names_speech = pl.col("speaker_id").n_unique().over("take") == 1
    first_copy = pl.col("id").min().over("take")
    return utterances.with_columns(take=pl.coalesce(stated, from_key)).with_columns(
        take=pl.when(pl.col("take").is_not_null() & names_speech).then(first_copy).otherwise("id")
    )


def with_speakers(utterances: pl.DataFrame) -> pl.DataFrame:
    """The utterances whose speaker is known, with a warning about the others. Raises UserError if none is."""
    nameless = utterances.filter(pl.col("speaker_id").is_null())["key"]
    if len(nameless) == utterances.height:
        raise UserError(
            "None of these utterances has a speaker. Give the corpus a speaker column or --pattern."
        )
    if len(nameless):
        log.warning(f"Left out {len(nameless):,} utterances with no speaker: {examples(nameless)}.")
    return utterances.drop_nulls("speaker_id")


def warn_of_unknown_sex(utterances: pl.DataFrame) -> None:
    """For jobs that compare speakers only within a sex."""
    if len(keys := utterances.filter(pl.col("sex").is_null())["speaker"].unique().sort()):
        log.warning(
            f"{len(keys):,} speakers have no sex ({examples(keys)}), so they are compared only with each "
            "other. `earwitness ingest speakers` can add it."
        )


def with_vectors(
    reader: Reader, model: Mapping[str, Any], utterances: pl.DataFrame
) -> tuple[pl.DataFrame, NDArray[np.float32]]:
    """The selected utterances that have a vector, and those vectors, with a warning about the others.

    Raises UserError if none has.
    """
    found, vectors = read_vectors(reader, model, utterances["id"])
    missing = utterances.filter(~found)
    if not found.any():
        raise UserError(
            f"No utterance of corpus {missing['corpus'][0]!r} has a vector of model {model['name']!r}. "
            "Run `earwitness embed` or `earwitness ingest embeddings` first."
        )
    if missing.height:
        log.warning(
            f"Left out {missing.height:,} utterances with no {model['name']} vector: "
            f"{examples(missing['key'])}."
        )
    return utterances.filter(found), vectors


def _passes(values: pl.Series, condition: Condition, text: str) -> pl.Series:
    """As `passes`, but a word among numbers is refused, and a value that nobody has is named."""
    if condition.is_numeric:
        if len(words := values.filter(as_numbers(values).is_null()).drop_nulls().unique(maintain_order=True)):
            raise UserError(f"The filter {text!r} compares numbers, but the field holds {examples(words)}.")
    elif condition.operator == "!=" or len(condition.values) > 1:
        distinct, field = values.unique(), condition.field
        if absent := [v for v in condition.values if not passes(distinct, Condition(field, "=", (v,))).any()]:
            log.warning(f"The filter {text!r} names {examples(absent)}, which no utterance has.")
    return passes(values, condition)


def _describe(values: pl.Series) -> str:
    if not values.count():
        return "None of them has a value for it."
    if values.dtype.is_numeric():
        return f"The values run from {values.min():.4g} to {values.max():.4g}."
    return f"The values are {examples(values.drop_nulls().unique().sort(), 12)}."


def _fields(reader: Reader, utterances: pl.DataFrame) -> set[str]:
    names = set(COLUMNS)
    for table, owner, ours in NAMED_VALUES:
        owned = reader.among(table.c[owner], utterances[ours].drop_nulls().unique())
        names.update(reader.query(sa.select(table.c.name).where(owned).distinct())["name"])
    return names
