"""A transaction that loads files: recording them as sources, perhaps in the place of earlier versions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..consent import withdrawn_files
from ..transaction import Transaction
from . import replacing, supplies, versions
from .ledger import EVERY_FILE, Ledger
from .supplies import without
from .versions import Load

# The packed sets of ids that loaded files are credited with, by their name, a table and a column.
Credits = Mapping[tuple[str, str, str], Sequence[bytes]]


@contextmanager
def loading(tx: Transaction, load: Load, checksum: Callable[[Path], str]) -> Iterator[None]:
    """Surround the writes of a load.

    Raises UserError for a file that may be a corrected version of a loaded one, unless the load says which.
    """
    earlier = versions.earlier(tx, load)
    old = versions.named(tx, load, earlier)
    replacing.begin(tx, old["id"], load.table)
    tx.ledger = ledger = Ledger(load.by_file)
    yield
    if old.height and not load.arguments.get("replace"):
        replacing.require_agreement(tx)
    _note_the_study(tx, ledger, load.table)
    replacing.carry_speakers(tx, old["id"], ledger, load.table)
    tx.ledger = None
    files = {file: Path(file).resolve() for file in ledger.files()} or {EVERY_FILE: load.path.resolve()}
    digests = {file: checksum(path) for file, path in files.items()}
    gone = withdrawn_files(tx, digests)
    files = {file: path for file, path in files.items() if file not in gone}
    by_path = {str(path): digests[file] for file, path in files.items()}
    others = earlier.join(old, on="id", how="anti")
    if not tx.replace:
        others = others.filter(pl.col("name").is_in(list(by_path)))
    credited = _credited(tx, others.filter(pl.col("same_sitting"), pl.col("name").is_in(list(by_path))))
    if not load.keep_both:
        # Where --instead-of named one file, the user has already chosen among the files of that name.
        unsettled = others.join(old, on="name", how="anti")
        versions.require_one_version(tx, load, ledger, unsettled, by_path)
        versions.warn_of_unrecorded_versions(tx, load, ledger, list(files.values()))
    if files and (tx.revision or not all(_is_on_record(ledger, *each, credited) for each in files.items())):
        _record(tx, ledger, files, checksum)
    replacing.finish(tx, old["id"], load.table)


def _note_the_study(tx: Transaction, ledger: Ledger, table: sa.Table) -> None:
    """A load is credited with what it would have made of its study, had it come first."""
    studies = tx.read(schema.study, id=ledger.ids(schema.study))
    corpora = tx.read(schema.study_corpus, study_id=studies["id"])
    if corpora.is_empty() and len(ledger.ids(schema.utterance)):
        ledger.note(schema.corpus, tx.read(schema.corpus, name=studies["name"]))
    # Responses are read by the scales and corpora that their study remembers, so they rely on those too.
    if table is schema.response:
        ledger.note(schema.study, studies)
        ledger.note(schema.study_corpus, corpora)


def _is_on_record(ledger: Ledger, file: str, path: Path, credited: Credits) -> bool:
    """Whether a file has already been credited with all that it now states."""
    for table, column, ids in ledger.supplies(file):
        packed = credited.get((str(path), table.name, column), ())
        if supplies.pack(ids) not in packed and len(without(pl.Series(ids), supplies.unpack(*packed))):
            return False
    return True


def _credited(tx: Transaction, sources: pl.DataFrame) -> Credits:
    found = tx.read(schema.supply, source_id=sources["id"]).join(sources, left_on="source_id", right_on="id")
    grouped = found.group_by("name", "table_name", "column_name").agg("row_ids")
    return {(name, table, column): packed for name, table, column, packed in grouped.iter_rows()}


def _record(
    tx: Transaction, ledger: Ledger, files: Mapping[str, Path], checksum: Callable[[Path], str]
) -> None:
    named = [{"name": str(path), "checksum": checksum(path), "replaced": False} for path in files.values()]
    rows = [
        (source_id, table.name, column, supplies.pack(ids))
        for file, source_id in zip(files, tx.insert(schema.source, pl.DataFrame(named))["id"], strict=True)
        for table, column, ids in ledger.supplies(file)
    ]
    tx.insert(
        schema.supply, pl.DataFrame(rows, ["source_id", "table_name", "column_name", "row_ids"], orient="row")
    )
