"""Find utterances' audio in the store, check that it is as ingested, and deal it into chunks."""

import logging
from collections.abc import Iterator
from dataclasses import fields

import numpy as np
import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import UserError
from ...store.reader import Reader
from .decoding import ChangedAudio, require_unchanged
from .sound import BadAudio
from .span import Span

log = logging.getLogger(__name__)

WIDE_BAND_RATE = 16000
_FINGERPRINT = ("path", "checksum", "size_bytes", "modified_ns")


def with_audio(reader: Reader, chosen: sa.ColumnElement[bool]) -> pl.DataFrame:
    """The chosen utterances with their recordings' columns, which are null where there is no audio.

    Enrolments are left out: they are scored from their members.
    """
    utterance, recording = schema.utterance, schema.recording
    select = sa.select(
        *utterance.c["id", "corpus_id", "key", "speaker_id", "start_s", "end_s", "channel"],
        *recording.c["sample_rate", *_FINGERPRINT],
    )
    select = select.select_from(utterance.outerjoin(recording)).where(chosen, utterance.c.kind != "enrolment")
    return reader.query(select).sort("id")


def of_corpus(reader: Reader, corpus: str) -> pl.DataFrame:
    """A corpus's utterances, as `with_audio` gives them. Raises UserError if none has audio."""
    utterances = with_audio(reader, schema.utterance.c.corpus_id == reader.named(schema.corpus, corpus)["id"])
    if utterances["path"].is_null().all():
        raise UserError(
            f"Corpus {corpus!r} has no audio. Load its recordings with `earwitness ingest corpus`, or load "
            "ready results with `ingest embeddings` or `ingest measurements`."
        )
    return utterances


def check_files(utterances: pl.DataFrame) -> pl.DataFrame:
    """Add `reason`, where a file cannot be found or has changed, and `changed`, to tell the two apart."""
    problems = []
    for fingerprint in utterances.select(_FINGERPRINT).unique().iter_rows():
        try:
            require_unchanged(*fingerprint)
        except BadAudio as error:
            problems.append((*fingerprint[:2], error.reason, isinstance(error, ChangedAudio)))
    types = {"path": pl.String, "checksum": pl.String, "reason": pl.String, "changed": pl.Boolean}
    found = pl.DataFrame(problems, schema=types, orient="row").unique()
    joined = utterances.join(found, on=["path", "checksum"], how="left", maintain_order="left")
    return joined.with_columns(pl.col("changed").fill_null(False))


def warn_of_narrow_band(utterances: pl.DataFrame) -> None:
    """Say how many utterances were sampled too slowly to compare fairly with the others."""
    narrow = utterances.filter(pl.col("sample_rate") < WIDE_BAND_RATE)
    if narrow.height:
        log.warning(
            f"Warning: {narrow.height:,} of {utterances.height:,} utterances are narrow-band, such as "
            f"{narrow['key'][0]!r} at {narrow['sample_rate'][0]:,} Hz. Compare them with wide-band speech "
            "only with care."
        )


def chunks(utterances: pl.DataFrame, seconds: float, cores: int) -> Iterator[tuple[pl.DataFrame, list[Span]]]:
    """Deal utterances into chunks of about `seconds` of audio, the longest first.

    Chunks shrink as the work runs out, so that the cores finish together.
    """
    ordered = utterances.sort(pl.col("end_s") - pl.col("start_s"), "id", descending=[True, False])
    ends = (ordered["end_s"] - ordered["start_s"]).cum_sum().to_numpy()
    start, dealt = 0, 0.0
    while start < len(ends):
        size = np.clip((ends[-1] - dealt) / (2 * cores), min(seconds / 8, 30), seconds)
        stop = int(np.searchsorted(ends, dealt + size)) + 1
        rows = ordered[start:stop]
        yield rows, [Span(*row) for row in rows.select(field.name for field in fields(Span)).iter_rows()]
        start, dealt = start + rows.height, ends[start + rows.height - 1]
