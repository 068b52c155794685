"""Keeping the stored recordings and their files together: checking them, and following a move."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from ...store import schema
from ...store.batch import Batch
from ...store.errors import UserError, examples
from ...store.folder import Store
from .decoding import checksum, explained, is_untouched, probe
from .side_by_side import for_each_file
from .sound import BadAudio

_ANOTHER = "the file is not the one that was ingested"
_COLUMNS = ("id", "corpus_id", "path", "checksum", "size_bytes", "modified_ns", "samples")


Look = Callable[[str, str, int], tuple[str | None, int]]  # from a path, its checksum and its samples


@dataclass(frozen=True)
class Checked:
    """The number of files that were in order, and the fault of each other by its path."""

    good: int
    faults: dict[str, str]


def check_recordings(store: Store, *, quick: bool = False) -> Checked:
    """Compare each file with its checksum and length. A `quick` check skips those with the stored time."""
    with store.reading() as reader:
        files = reader.read(schema.recording, _COLUMNS).unique(["path", "checksum"], maintain_order=True)
    return _outcome(_inspect(files, _same_sound, quick))


def relocate(store: Store, batch: Batch, old: Path, new: Path, corpus: str | None = None) -> Checked:
    """Point the recordings under one folder to the same files under another.

    One that is not there, or differs, keeps its path. Raises UserError if no recording is under `old`.
    """
    with store.reading() as reader:
        chosen = {"corpus_id": reader.named(schema.corpus, corpus)["id"]} if corpus else {}
        stored = reader.read(schema.recording, _COLUMNS, **chosen)
    target = _spellings(new)[0]
    for source in _spellings(old):
        if (moving := _under(stored, source)).height:
            break
    else:
        if _under(stored, target).height:
            return Checked(0, {})
        folders = stored["path"].str.replace(r"[/\\][^/\\]*$", "").unique(maintain_order=True)
        where = f" They are in {examples(folders, 3)}." if len(folders) else ""
        raise UserError(f"No recording is stored under {old}.{where}")

    moving = moving.with_columns(
        before="path", path=target.rstrip(os.sep) + pl.col("path").str.strip_prefix(source.rstrip(os.sep))
    )
    inspected = _inspect(moving, _same_bytes, quick=True)
    found = inspected.filter(pl.col("fault").is_null())
    with batch.transaction() as transaction:
        now = transaction.read(schema.recording, ["id", "path", "checksum"], id=found["id"])
        found = found.join(now.rename({"path": "before"}), on=["id", "before", "checksum"], how="semi")
        taken = transaction.matching(schema.recording, found.select("corpus_id", "path"), ["id"])
        if (taken := taken.join(found, on=["id", "path"], how="anti")).height:
            raise UserError(
                f"The corpus already has {taken.height:,} of these files as other recordings, such as "
                f"{examples(taken['path'], 3)}. Undo the batch that loaded them, and relocate again."
            )
        transaction.update(schema.recording, found.select("id", "path", "modified_ns"))
    return _outcome(inspected)


def _spellings(folder: Path) -> list[str]:
    folder = folder.expanduser()
    return [os.path.abspath(folder), str(folder.resolve())]  # noqa: PTH100 (this one leaves links alone)


def _under(recordings: pl.DataFrame, folder: str) -> pl.DataFrame:
    path = pl.col("path")
    return recordings.filter((path == folder) | path.str.starts_with(folder.rstrip(os.sep) + os.sep))


def _inspect(files: pl.DataFrame, look: Look, quick: bool) -> pl.DataFrame:
    """Add each file's `fault`, if it has one, and bring its `modified_ns` up to date."""
    inspect, columns = partial(_inspect_file, look, quick), {"fault": pl.String, "modified_ns": pl.Int64}
    return files.with_columns(for_each_file(inspect, files[_COLUMNS[2:]], columns))


def _inspect_file(
    look: Look, quick: bool, path: str, known: str, size: int, modified_ns: int, samples: int
) -> tuple[str | None, int]:
    try:
        if quick and is_untouched(path, size, modified_ns):
            return None, modified_ns
        return look(path, known, samples)
    except BadAudio as error:
        return error.reason, modified_ns


def _same_bytes(path: str, known: str, _samples: int) -> tuple[str | None, int]:
    with explained():
        return None if checksum(path) == known else _ANOTHER, Path(path).stat().st_mtime_ns


def _same_sound(path: str, known: str, samples: int) -> tuple[str | None, int]:
    found = probe(path)
    if found.checksum == known and found.samples != samples:
        seconds, stored = found.samples / found.sample_rate, samples / found.sample_rate
        return f"it decodes to {seconds:.3f} s, and is stored as {stored:.3f} s", found.modified_ns
    return None if found.checksum == known else _ANOTHER, found.modified_ns


def _outcome(inspected: pl.DataFrame) -> Checked:
    faults = dict(inspected.drop_nulls("fault").select("path", "fault").iter_rows())
    return Checked(inspected["fault"].null_count(), faults)
