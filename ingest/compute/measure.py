"""Measure F0, formants, syllable rate, net speech and SNR for the utterances of a corpus."""

import logging
from collections.abc import Sequence

import polars as pl

from ...analysis.acoustics.summary import summarise
from ...analysis.acoustics.voice import RATE
from ...store import schema
from ...store.batch import Batch
from ...store.folder import Store
from ...store.reader import Reader
from ...store.schema import OWN_METHOD
from ...store.transaction import Transaction
from ..audio.sound import BadAudio
from ..audio.span import Span
from ..audio.utterances import check_files, of_corpus, with_audio
from .audio_job import Outcome, run_job
from .workers import Workers

log = logging.getLogger(__name__)

Values = dict[str, float]


def measure_corpus(
    store: Store, batch: Batch, corpus: str, workers: Workers, *, again: bool = False
) -> Outcome:
    """Measure what is not yet measured. Raises UserError for an unknown corpus, or one without audio."""
    with store.reading() as reader:
        utterances = of_corpus(reader, corpus)
        redone = utterances if again else utterances.join(_outdated(reader, utterances["id"]), "id", "semi")
    if redone.height:  # What has no audio at hand is kept, since it could not be measured.
        ids = check_files(redone.drop_nulls("path")).filter(pl.col("reason").is_null())["id"]
        if len(ids) and not again:
            log.info(f"Measuring again the {len(ids):,} utterances that an earlier earwitness measured.")
        with batch.transaction() as transaction:
            stored = transaction.read(schema.measurement, ["id"], utterance_id=ids, method=OWN_METHOD)
            transaction.delete(schema.measurement, stored["id"])
    return run_job(store, batch, _Measuring(), utterances, workers)


def measure_utterances(store: Store, batch: Batch, ids: pl.Series) -> Outcome:
    """Measure those of these utterances that have audio and are not yet measured."""
    with store.reading() as reader:
        utterances = with_audio(reader, reader.among(schema.utterance.c.id, ids))
    return run_job(store, batch, _Measuring(), utterances, Workers())


def _outdated(reader: Reader, ids: pl.Series) -> pl.DataFrame:
    """The `id` of each one measured before `upgrade`, when an offset in the audio changed the values."""
    upgrades = reader.read(schema.batch, ["id"], command="upgrade")["id"]
    upgraded = reader.read(schema.revision, ["id"], batch_id=upgrades)["id"].min() or 0
    columns, asked = ["utterance_id", "revision_id"], ids if upgraded else ids.clear()
    found = reader.read(schema.measurement, columns, utterance_id=asked, name="net_speech", method=OWN_METHOD)
    return found.filter(pl.col("revision_id") < upgraded).select(id="utterance_id")


class _Measuring:
    """Both the job and, as it holds nothing, its task."""

    name = "measure"
    chunk_seconds = 600
    threaded = False

    def task(self) -> "_Measuring":
        return self

    def __call__(self, spans: Sequence[Span]) -> list[Values | BadAudio]:
        return [span.attempt(summarise, RATE) for span in spans]

    def done(self, reader: Reader, ids: pl.Series) -> pl.Series:
        found = reader.read(
            schema.measurement, ["utterance_id"], utterance_id=ids, name="net_speech", method=OWN_METHOD
        )
        return found["utterance_id"]

    def save(self, transaction: Transaction, ids: pl.Series, results: Sequence[Values]) -> None:
        rows = [
            (utterance_id, name, OWN_METHOD, value)
            for utterance_id, values in zip(ids, results, strict=True)
            for name, value in values.items()
        ]
        frame = pl.DataFrame(rows, schema=["utterance_id", "name", "method", "value"], orient="row")
        transaction.put(schema.measurement, frame)
