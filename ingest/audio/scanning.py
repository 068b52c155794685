"""Looking at a corpus's audio files, and fitting each utterance's span and channel to its file."""

from dataclasses import fields
from typing import Any

import polars as pl

from .decoding import AudioInfo, is_untouched, probe, read
from .side_by_side import for_each_file
from .sound import BadAudio

INFO = tuple(field.name for field in fields(AudioInfo))
MISSING = "the file is missing"
#: A segment may end this many seconds after its file, as it may in Kaldi, and is then cut to fit.
OVERSHOOT = 0.5

_SECONDS_OF_CHANNELS_COMPARED = 10
_SCHEMA = {"path": pl.String, "checksum": pl.String, **dict.fromkeys(INFO[1:], pl.Int64)} | {
    "_reason": pl.String,
    "_channels_differ": pl.Boolean,
}


def probe_files(paths: pl.Series, known: pl.DataFrame) -> pl.DataFrame:
    """A row for each distinct path, with its AudioInfo or a `_reason`.

    A file whose size and time are those of a `known` recording is not read again.
    """
    distinct = paths.drop_nulls().unique(maintain_order=True).to_frame("path")
    files = distinct.join(known.select("path", *INFO), on="path", how="left", maintain_order="left")
    return for_each_file(_probe_file, files, _SCHEMA)


def _probe_file(path: str, *known: Any) -> tuple[Any, ...]:
    try:
        info = AudioInfo(*known)
        if not (info.checksum and is_untouched(path, info.size_bytes, info.modified_ns)):
            info = probe(path)
    except BadAudio as error:
        return (path, *[None] * len(INFO), error.reason, False)
    return (path, *vars(info).values(), None, info.channels > 1 and _channels_differ(path, info))


def _channels_differ(path: str, info: AudioInfo) -> bool:
    """An early warning from the file's start. Whatever decodes the file checks all of it."""
    try:
        read(path, info.sample_rate, end=min(_SECONDS_OF_CHANNELS_COMPARED, info.samples / info.sample_rate))
    except BadAudio as error:
        return "channels differ" in error.reason
    return False


def fit_to_files(frame: pl.DataFrame, channel: int | None) -> pl.DataFrame:
    """Complete `start`, `end` and `channel` from the files' columns, with a `_reason` where they do not fit.

    `channel` is for the files that have several, where the manifest names none.
    """
    rate, channels, start, end = pl.col("sample_rate"), pl.col("channels"), pl.col("start"), pl.col("end")
    length = pl.col("samples") / rate
    if "_start_sample" in frame.columns:
        frame = frame.with_columns(start=pl.col("_start_sample") / rate)
    if "_end_sample" in frame.columns:
        frame = frame.with_columns(end=pl.col("_end_sample") / rate)
    frame = frame.with_columns(
        start=pl.when(rate.is_not_null() | end.is_not_null()).then(start.fill_null(0.0)).otherwise(start),
        end=end.fill_null(length),
        channel=pl.col("channel").fill_null(pl.when(channels > 1).then(pl.lit(channel, pl.Int64))),
    )
    reason = (
        pl.when((end > length + OVERSHOOT) | (start >= length))
        .then(pl.format("the span {} to {} s is not within the file's {} s", start, end, length.round(3)))
        .when(pl.col("channel") >= channels)
        .then(pl.format("there is no channel {}: the file has {}, counted from 0", "channel", channels))
        .when(pl.col("_channels_differ") & pl.col("channel").is_null())
        .then(
            pl.lit("its channels differ, and may hold different speakers; choose one with --channel 0 or 1")
        )
    )
    return frame.with_columns(
        _reason=pl.col("_reason").fill_null(reason), end=pl.when(end > length).then(length).otherwise(end)
    )
