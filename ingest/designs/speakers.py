"""The speakers and utterances that a listening design may draw on."""

import logging
from collections.abc import Sequence

import polars as pl

from ...analysis.designs.material import Speaker, Utterance
from ...store import schema
from ...store.errors import UserError, examples, unknown
from ...store.filters import as_numbers
from ...store.reader import Reader
from ..corpora.selection import field_values, warn_of_unknown_sex, with_speakers
from .storing import Request

log = logging.getLogger(__name__)


def playable(reader: Reader, request: Request) -> pl.DataFrame:
    """The selected utterances with a speaker, less those whose audio is missing or has failed a job.

    A corpus with no audio at all is kept whole, since its trials can still be planned and scored.
    Each gets its `snr`, and the `duration` that it will have as a stimulus.
    """
    utterances = with_speakers(request.select(reader))
    failed = reader.read(schema.failure, ["corpus_id", "subject"]).unique().with_columns(failed=True)
    utterances = utterances.join(
        failed,
        left_on=["corpus_id", "key"],
        right_on=["corpus_id", "subject"],
        how="left",
        maintain_order="left",
    )
    has_audio = pl.col("recording_id").is_not_null()
    unusable = has_audio.any().over("corpus_id") & (~has_audio | pl.col("failed").is_not_null())
    if len(keys := utterances.filter(unusable)["key"]):
        log.warning(
            f"Left out {len(keys):,} utterances whose audio is missing or unusable: {examples(keys)}."
        )
    if len(keys) == utterances.height:
        raise UserError("No selected utterance has usable audio. `earwitness status` says why.")
    warn_of_unknown_sex(utterances)
    snr = field_values(reader, utterances, "snr")
    utterances = utterances.with_columns(
        pl.col("duration").clip(upper_bound=request.clip_seconds if request.clip_seconds > 0 else None),
        snr=pl.lit(None, pl.Float64) if snr is None else as_numbers(snr),
    )
    return utterances.filter(~unusable).drop("failed")


def as_speakers(utterances: pl.DataFrame) -> list[Speaker]:
    """Group utterances for a design. Texts match whatever their case and punctuation."""
    words = (
        pl.col("text").str.to_lowercase().str.replace_all(r"[^\w]+", " ").str.strip_chars().replace("", None)
    )
    # Where everyone says the same thing, no trial can vary the text.
    text = pl.when(words.n_unique().over("corpus_id") > 1).then(words)
    source = pl.format("{}/{}", "speaker_id", pl.coalesce("session", pl.format("#{}", "recording_id")))
    groups = (
        utterances.with_columns(text=text, source=source, variety=pl.col("variety").str.to_lowercase())
        .group_by("speaker_id", "speaker", "corpus", "sex", "variety")
        .agg("id", "text", "source", "take", "duration", "snr")
        .sort("corpus", "speaker")
    )
    return [
        Speaker(number, key, corpus, sex, variety, list(map(Utterance, *said)))
        for number, key, corpus, sex, variety, *said in groups.iter_rows()
    ]


def find_speakers(speakers: Sequence[Speaker], names: Sequence[str]) -> list[Speaker]:
    """Look up `KEY` or `CORPUS:KEY`. Raises UserError for a name that fits nobody, or several."""
    found = []
    for name in names:
        fitting = [s for s in speakers if s.key == name] or [
            s for s in speakers if f"{s.corpus}:{s.key}" == name
        ]
        if not fitting:
            raise unknown("usable speaker", name, (speaker.key for speaker in speakers))
        if len(fitting) > 1:
            raise UserError(f"Several corpora have a speaker {name!r}. Write {fitting[0].corpus}:{name}.")
        found += fitting
    return list(dict.fromkeys(found))
