"""A transaction that loads files: recording them as sources, perhaps in the place of earlier versions."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..consent import withdrawn_files
from ..errors import UserError, unknown
from ..transaction import Transaction
from . import replacing, supplies
from .ledger import EVERY_FILE, Ledger
from .supplies import without

log = logging.getLogger(__name__)

# Two loads can be versions of one file only if they agree in these arguments.
DESTINATION = ("study", "system", "model", "method", "sitting")

# The packed sets of ids that loaded files are credited with, by their name, a table and a column.
Credits = Mapping[tuple[str, str, str], Sequence[bytes]]


@dataclass(frozen=True)
class Load:
    """What an ingest command reads. `table` is the one that a row of its files becomes a row of.

    With `by_file`, each file is a source of its own. Otherwise they are one, under the name of `path`.
    """

    command: str
    arguments: Mapping[str, Any]
    table: sa.Table
    path: Path
    by_file: bool = False
    instead_of: Sequence[str] = ()
    keep_both: bool = False


@contextmanager
def loading(tx: Transaction, load: Load, checksum: Callable[[Path], str]) -> Iterator[None]:
    """Surround the writes of a load.

    Raises UserError for a file that may be a corrected version of a loaded one, unless the load says which.
    """
    earlier = _earlier(tx, load)
    old = _named(earlier, load.instead_of)
    before = replacing.begin(tx, old["id"])
    tx.ledger = ledger = Ledger(load.by_file)
    yield
    _note_the_study(tx, ledger, load.table)
    replacing.carry_speakers(tx, old["id"], ledger, load.table)
    tx.ledger = None
    files = {file: Path(file).resolve() for file in ledger.files()} or {EVERY_FILE: load.path.resolve()}
    gone = withdrawn_files(tx, {file: checksum(path) for file, path in files.items()})
    files = {file: path for file, path in files.items() if file not in gone}
    others = earlier.join(old, on="id", how="anti")
    if not tx.replace:
        others = others.filter(pl.col("name").is_in([str(path) for path in files.values()]))
    credited = _credited(tx, others)
    if not load.keep_both:
        _require_one_version(tx, load, ledger, others, credited, list(files.values()))
    if files and (tx.revision or not all(_is_on_record(ledger, *each, credited) for each in files.items())):
        _record(tx, ledger, files, checksum)
    replacing.finish(tx, old["id"], load.table, before)


def _earlier(tx: Transaction, load: Load) -> pl.DataFrame:
    """The standing sources that the same command loaded into the same place."""

    def destination(arguments: Mapping[str, Any]) -> list[Any]:
        return [
            arguments.get(name)
            for name in (DESTINATION if "study" in arguments else ("corpus", *DESTINATION))
        ]

    found = supplies.sources(tx).filter(command=load.command, replaced=False)
    here = [
        text
        for text in found["arguments"].unique()
        if destination(json.loads(text)) == destination(load.arguments)
    ]
    return found.filter(pl.col("arguments").is_in(here))


def _named(earlier: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """The sources with these paths. A file that has since moved can be named by the end of its path."""
    chosen: set[str] = set()
    paths = earlier["name"].unique().sort().to_list()
    for name in names:
        path, ending = Path(name).resolve(), Path(name).parts
        found = [each for each in paths if path in (Path(each), *Path(each).parents)]
        if not found:
            found = [each for each in paths if Path(each).parts[-len(ending) :] == ending]
            if len(found) > 1:
                raise UserError(f"--instead-of {name} could be {' or '.join(found)}. Give the whole path.")
        if not found:
            raise UserError(
                f"{unknown('loaded file', name, paths)} This command must have loaded it here. "
                "For a file from before `upgrade`, load the new one with --replace, and undo the old batch."
            )
        chosen.update(found)
    return earlier.filter(pl.col("name").is_in(list(chosen)))


def _note_the_study(tx: Transaction, ledger: Ledger, table: sa.Table) -> None:
    """A load is credited with what it would have made of its study, had it come first."""
    studies = tx.read(schema.study, id=ledger.ids(schema.study))
    corpora = tx.read(schema.study_corpus, study_id=studies["id"])
    if corpora.is_empty() and len(ledger.ids(schema.utterance)):
        ledger.note(schema.corpus, tx.read(schema.corpus, name=studies["name"]))
    if table is schema.response:  # which are read by the scales and corpora that their study remembers
        ledger.note(schema.study, studies)
        ledger.note(schema.study_corpus, corpora)


def _require_one_version(
    tx: Transaction,
    load: Load,
    ledger: Ledger,
    earlier: pl.DataFrame,
    credited: Credits,
    paths: Sequence[Path],
) -> None:
    """A file under a loaded one's name, or one that repeats most of it, may be meant to take its place."""
    table, names = load.table, [str(path) for path in paths if not path.is_dir()]
    if earlier.is_empty():
        return
    loaded = ledger.ids(table)
    shared = supplies.suppliers(tx, table, loaded, earlier["id"]).join(
        earlier.select("name", source_id="id"), on="source_id"
    )
    changed = tx.read(schema.change, ["row_id"], revision_id=tx.revision or 0, table_name=table.name)[
        "row_id"
    ]
    suspects = earlier.filter(pl.col("name").is_in([*names, *shared["name"].unique()]))
    for (name,), versions in suspects.group_by("name", maintain_order=True):
        had = supplies.unpack(*credited.get((name, table.name, supplies.ROW), ()))
        if (lacking := _not_among(had, loaded)).is_empty():
            continue
        lacking = replacing.only_from(tx, table, lacking, versions["id"])
        common = shared.filter(name=name)["id"].unique()
        # A file that added no row was one of corrections, and the next such may have the same name.
        if (
            lacking.is_empty()
            or not tx.read(table, ["id"], id=had, revision_id=versions["revision_id"]).height
        ):
            continue
        if name in names:
            resembles = tx.replace or len(common) > 0
        else:
            repeats = len(without(common, changed)) > 0
            resembles = (
                table in (schema.response, schema.trial, schema.score)
                and repeats
                and len(common) > len(had) / 2
            )
        what = f"{name} (batch {versions['batch_id'][-1]}) has {replacing.describe(tx, table, lacking)}"
        if resembles:
            raise UserError(
                f"{what}, which this load lacks. If this is a corrected version of that file, add "
                f"--instead-of {name}, and they go. If they should stay, add --keep-both."
            )
        log.warning(f"{what}, which this load lacks. They stay, unless you load it with --instead-of {name}.")


def _not_among(ids: pl.Series, rising: pl.Series) -> pl.Series:
    """Like `without`, in a time that follows the size of `ids` alone."""
    return ids.filter(rising.search_sorted(ids, "left") == rising.search_sorted(ids, "right"))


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
