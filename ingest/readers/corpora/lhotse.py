"""lhotse manifests: recordings with supervisions, or cuts."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from ....store.errors import UserError
from ..records import read_records
from .manifest import Manifest, folders_above

log = logging.getLogger(__name__)

FILE_NAME = re.compile(r"(recordings|supervisions|cuts)[^/]*\.jsonl?(\.gz)?$")
_TEXTS = ("utterance", "speaker", "session", "text", "sex", "age", "variety", "language", "path", "_file")
_SCHEMA = dict.fromkeys(_TEXTS, pl.String) | {
    "start": pl.Float64,
    "end": pl.Float64,
    "channel": pl.Int64,
    "_line": pl.Int64,
}

Record = dict[str, Any]


def is_lhotse(path: Path) -> bool:
    first = next(read_records(path), (0, {}))[1]
    return "id" in first and not {"recording_id", "sources", "supervisions", "tracks"}.isdisjoint(first)


def read_lhotse(files: Sequence[Path]) -> Manifest:
    """Read manifests, with the recordings or supervisions file that lies beside each.

    A supervision is an utterance. So is a cut without any, and a recording where there are none at all.
    Raises UserError for a record that lacks what lhotse always writes.
    """
    halves = (("supervisions", "recordings"), ("recordings", "supervisions"))
    beside = (file.with_name(file.name.replace(*names)) for file in files for names in halves)
    files = [file for file in dict.fromkeys([*files, *beside]) if file.is_file()]
    files.sort(key=lambda file: "recordings" not in file.name)
    recordings: dict[str, Record] = {}
    rows, whole, left_out = [], [], Counter[str]()
    for file in files:
        for line, record in read_records(file):
            place = {"_file": str(file), "_line": line}
            try:
                if "sources" in record:
                    recordings[record["id"]] = {name: record.get(name) for name in ("sources", "transforms")}
                    whole.append(_row({"id": record["id"]}, record, 0.0, place))
                elif "recording_id" in record:
                    rows.append(_row(record, recordings.get(record["recording_id"]), 0.0, place))
                elif "tracks" in record or record.get("type") == "PaddingCut":
                    left_out["mixed or padding cut, which is no span of one file"] += 1
                else:
                    rows.extend(_cut_rows(record, place))
            except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
                raise UserError(
                    f"{file}, line {line}: this is not a lhotse recording, supervision or cut ({error!r})."
                ) from None
    frame = pl.DataFrame(rows or whole, schema=_SCHEMA, orient="row")
    if recordings and (silent := frame["path"].null_count()):
        log.warning(
            f"{silent:,} utterances come from a command, an address or altered audio, and load without audio."
        )
    return Manifest(frame, folders_above(files[0].parent), dict(left_out))


def _cut_rows(cut: Record, place: Record) -> Iterator[tuple[Any, ...]]:
    # A cut's supervisions start from the cut, not from the recording.
    for supervision in cut["supervisions"]:
        yield _row(supervision, cut.get("recording"), float(cut["start"]), place)
    if not cut["supervisions"]:
        yield _row(cut, cut.get("recording"), 0.0, place)


def _row(span: Record, recording: Record | None, offset: float, place: Record) -> tuple[Any, ...]:
    start = end = None
    if "start" in span:
        start = round(offset + float(span["start"]), 8)
        end = round(start + float(span["duration"]), 8)
    channels = span.get("channel")
    channels = channels if isinstance(channels, list) else [channels]
    path, channel = _audio(recording, channels[0] if len(channels) == 1 else None)
    custom = span.get("custom") or {}
    row = place | {
        "utterance": span["id"],
        "session": span.get("recording_id"),
        "sex": span.get("gender"),
        "age": custom.get("age"),
        "variety": custom.get("accent"),
        "path": path,
        **{name: span.get(name) for name in ("speaker", "text", "language")},
    }
    texts = (None if row[name] in (None, "") else str(row[name]).strip() for name in _TEXTS)
    return (*texts, start, end, channel, place["_line"])


def _audio(recording: Record | None, channel: str | None) -> tuple[str | None, int | None]:
    """The file that holds a recording's channel, and that channel's place in it."""
    # Resampling leaves times and voices as they are. A change of speed or reverberation does not.
    if recording is None or any(step["name"] != "Resample" for step in recording.get("transforms") or ()):
        return None, None
    sources = recording["sources"]
    held = [source for source in sources if channel in source["channels"]] if channel else sources
    if len(held) != 1 or held[0]["type"] != "file":
        return None, None
    several = channel and len(held[0]["channels"]) > 1
    return held[0]["source"], held[0]["channels"].index(channel) if several else None
