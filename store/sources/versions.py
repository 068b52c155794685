"""The files that were loaded before: which a load names as its old versions, and which it only resembles."""

import json
import logging
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..errors import UserError, examples
from ..references import with_descendants
from ..transaction import Transaction
from . import replacing, supplies
from .ledger import Ledger
from .supplies import ROW, without

log = logging.getLogger(__name__)

# Two loads can be versions of one file only if they agree in these arguments.
DESTINATION = ("study", "system", "model", "method")

# What the rows of a table are about. Two versions of a file share these even where every row has changed.
SUBJECTS = {schema.response: schema.listener, schema.trial: schema.utterance}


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

    def matches(self, recorded: pl.Series, *names: str) -> pl.Series:
        """Whether each batch's recorded arguments agree with this load's in these."""
        ours = [str(self.arguments.get(name)) for name in names]
        alike = [text for text in recorded.unique() if [str(json.loads(text).get(n)) for n in names] == ours]
        return recorded.is_in(alike)

    def among(self, batches: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `command` and `arguments` load into the same place."""
        place = DESTINATION if "study" in self.arguments else ("corpus", *DESTINATION)
        batches = batches.filter(command=self.command)
        return batches.filter(self.matches(batches["arguments"], *place))


def earlier(tx: Transaction, load: Load) -> pl.DataFrame:
    """The standing sources that the same command loaded into the same place."""
    found = load.among(supplies.sources(tx).filter(replaced=False))
    return found.with_columns(
        same_sitting=load.matches(found["arguments"], "sitting", "site"),
        same_mapping=load.matches(found["arguments"], "mapping"),
    )


def named(tx: Transaction, load: Load, sources: pl.DataFrame) -> pl.DataFrame:
    """The sources that --instead-of names. Raises UserError unless each name means one file."""
    chosen = [sources.clear()]
    for text in load.instead_of:
        if numbered := re.fullmatch(r"(.+)@(\d+)", text):
            chosen.append(_with_path(sources.filter(batch_id=int(numbered[2])), numbered[1]))
            continue
        found = _with_path(sources, text)
        found = found.filter(pl.col("same_sitting") | ~pl.col("same_sitting").any().over("name"))
        for versions in found.filter(pl.col("name").is_duplicated()).partition_by("name"):
            _require_one_file(tx, load.table, versions)
        chosen.append(found)
    return pl.concat(chosen).unique("id", maintain_order=True)


def _with_path(sources: pl.DataFrame, name: str) -> pl.DataFrame:
    """The sources at or under this path. A file that has since moved can be named by the end of its path."""
    paths = sources["name"].unique().sort().to_list()
    path, ending = Path(name).resolve(), Path(name).parts
    found = [each for each in paths if path in (Path(each), *Path(each).parents)]
    if not found:
        found = [each for each in paths if Path(each).parts[-len(ending) :] == ending]
        if len(found) > 1:
            raise UserError(f"--instead-of {name} could be {' or '.join(found)}. Give the whole path.")
    if not found:
        known = f" It has loaded {examples(map(supplies.shown, paths), 3)}." if paths else ""
        raise UserError(
            f"--instead-of {name}: this command has not loaded that file here.{known} "
            "If it was loaded before `upgrade`, load the new one with --replace, and undo the old batch."
        )
    return sources.filter(pl.col("name").is_in(found))


def _require_one_file(tx: Transaction, table: sa.Table, versions: pl.DataFrame) -> None:
    """Ever longer downloads under one name are one file, but one week's and the next week's are two."""
    latest = supplies.supplied(tx, versions["id"][-1], table)
    others = without(supplies.supplied(tx, versions["id"], table), latest)
    if tx.read(table, ["id"], id=others).height:
        raise UserError(
            f"{supplies.shown(versions['name'][0])} was loaded {versions.height} times, with different rows. "
            f"Say which to take out, by one or more of: {_options(versions)}. The number is the batch."
        )


def _options(versions: pl.DataFrame) -> str:
    names = (
        f"{supplies.shown(name)}@{batch}" for name, batch in versions.select("name", "batch_id").iter_rows()
    )
    return " ".join(f"--instead-of {shlex.quote(name)}" for name in names)


def require_one_version(
    tx: Transaction, load: Load, ledger: Ledger, sources: pl.DataFrame, checksums: Mapping[str, str]
) -> None:
    """A file under a loaded one's name, or one that repeats most of it, may be meant to take its place.

    `checksums` has that of each path in the load, which is empty for a folder.
    """
    if sources.is_empty():
        return
    table, loaded = load.table, ledger.ids(load.table)
    names = [name for name, checksum in checksums.items() if checksum]
    sources = sources.with_columns(
        unedited=pl.col("checksum") == pl.col("name").replace_strict(checksums, default="")
    ).filter(pl.col("same_sitting") | (pl.col("unedited") & pl.col("same_mapping")))
    shared = supplies.suppliers(tx, table, loaded, sources["id"]).join(
        sources.select("name", source_id="id"), on="source_id"
    )
    changes = tx.read(schema.change, ["row_id"], revision_id=tx.revision or 0, table_name=table.name)
    suspects = sources.filter(pl.col("name").is_in([*names, *shared["name"].unique()]))
    packed = tx.read(schema.supply, source_id=suspects["id"], table_name=table.name, column_name=ROW)
    suspects = suspects.join(packed.select("row_ids", id="source_id"), "id", "left", maintain_order="left")
    sharing = shared["source_id"].unique().implode()
    for (name,), versions in suspects.group_by("name", maintain_order=True):
        # Where one name has held several files, a load can be a version only of those that it overlaps.
        if (overlapped := versions.filter(pl.col("id").is_in(sharing))).height:
            versions = overlapped
        had = supplies.unpack(*versions["row_ids"].drop_nulls())
        if len(lacking := _not_among(had, loaded)):
            lacking = replacing.only_from(tx, table, lacking, versions["id"])
        what = replacing.describe(tx, table, lacking) if len(lacking) else None
        if not what and tx.replace and name in names and not versions["unedited"].any():
            what = _emptied(tx, table, ledger, versions["id"])
        # A file that added no row held only corrections. A later file of corrections may reuse its name.
        if not (what and tx.read(table, ["id"], id=had, revision_id=versions["revision_id"]).height):
            continue
        common = shared.filter(name=name)["id"].unique()
        if name not in names:
            repeats = len(without(common, changes["row_id"])) > 0
            whole_rows = table in (schema.response, schema.trial, schema.score)
            resembles = whole_rows and repeats and len(common) > len(had) / 2
        elif len(common) or versions["same_mapping"].any():
            moved = not versions["same_sitting"].all()
            # --merge has already said that this is a further part with the same listeners.
            redone = not load.arguments.get("merge") and _shares_subjects(tx, table, ledger, versions["id"])
            resembles = tx.replace or len(common) > 0 or moved or redone
        else:  # Another mapping reads another part of an export, such as its second task.
            continue
        name = supplies.shown(name)
        what = f"{name} (batch {versions['batch_id'][-1]}) has {what}, which this load lacks."
        if resembles:
            option = _options(versions) if versions.height > 1 else f"--instead-of {shlex.quote(name)}"
            raise UserError(
                f"{what} If this is a corrected version of that file, add {option}, and they go. "
                "If they should stay, add --keep-both."
            )
        log.warning(f"{what} They stay, unless you load it with {_options(versions)}.")


def _shares_subjects(tx: Transaction, table: sa.Table, ledger: Ledger, source_ids: pl.Series) -> bool:
    subject = SUBJECTS.get(table)
    return subject is not None and supplies.suppliers(tx, subject, ledger.ids(subject), source_ids).height > 0


def _emptied(tx: Transaction, main: sa.Table, ledger: Ledger, source_ids: pl.Series) -> str | None:
    """Describe some values that only these sources state, and that the load leaves empty."""
    others = without(supplies.sources(tx).filter(replaced=False)["id"], source_ids)
    tables = replacing.CLEARED_FIRST if main is schema.response else with_descendants([main])
    for table, columns in supplies.stated_columns(tx, source_ids).items():
        for column in filter(_can_be_empty(table).__contains__, columns if table in tables else ()):
            ids = _not_among(supplies.supplied(tx, source_ids, table, column), ledger.ids(table, column))
            ids = without(ids, supplies.suppliers(tx, table, ids, others, column)["id"])
            if len(ids) and len(ids := tx.read(table, id=ids).drop_nulls(column)["id"]):
                rows = replacing.describe(tx, table, ids)
                return rows if column == ROW else f"the {column} of {rows}"
    return None


def _can_be_empty(table: sa.Table) -> set[str]:
    """The row itself, and the columns that a user's table fills and that do not say which row it is."""
    optional = {column.name for column in table.c if column.nullable and not column.foreign_keys}
    return {ROW, *optional} - set(schema.TRIAL_IDENTITY)


def _not_among(ids: pl.Series, rising: pl.Series) -> pl.Series:
    """Like `without`, in a time that follows the size of `ids` alone."""
    return ids.filter(rising.search_sorted(ids, "left") == rising.search_sorted(ids, "right"))


def warn_of_unrecorded_versions(tx: Transaction, load: Load, ledger: Ledger, paths: Sequence[Path]) -> None:
    """A batch of format 0001 has no sources, only the names of its inputs and the rows that it added."""
    batch, revision = schema.batch, schema.revision
    select = sa.select(batch.c.command, batch.c.arguments, batch.c.inputs, revision.c.id, revision.c.batch_id)
    unrecorded = revision.c.id.not_in(sa.select(schema.source.c.revision_id))
    earlier = revision.c.id.not_in(tx.revisions)  # this load's own sources are recorded last
    found = load.among(tx.query(select.join_from(batch, revision).where(unrecorded, earlier)))
    for row in found.filter(load.matches(found["arguments"], "sitting")).iter_rows(named=True):
        inputs = set(json.loads(row["inputs"])) - {json.loads(row["arguments"]).get("mapping")}
        if inputs and {Path(each).name for each in inputs} <= {path.name for path in paths if path.is_file()}:
            added = tx.read(load.table, ["id"], revision_id=row["id"])["id"]
            if len(lacking := _not_among(added, ledger.ids(load.table))):
                log.warning(
                    f"Batch {row['batch_id']} loaded a file of this name before `upgrade`, with "
                    f"{replacing.describe(tx, load.table, lacking)}, which this load lacks. They stay, "
                    f"unless you now run `earwitness undo {row['batch_id']}`."
                )
