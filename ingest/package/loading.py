"""Storing a package's tables in one transaction.

Its corpora, models and systems may be shared with other studies, and merge with the stored ones as in any
ingest. Its study is a whole, and is never merged with another of the same name.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.consent import question_namesakes, with_pseudonyms, withdrawn
from ...store.errors import Contradiction, UserError, examples
from ...store.package.tables import LOGS, STEP, Tables, with_ids
from ...store.references import parents
from ...store.transaction import Stored, Transaction
from ...store.upkeep.ownership import root, with_owners
from ..studies.account import WITHDRAWN
from ..studies.trials.items import spell
from ..tally import Tally

AUDIO = "audio"  # the folder within a package where the store looks for recordings that it does not know
DIFFERS = "Load the package into another --store, or first correct the stored row."


def load_package(
    tx: Transaction, tables: Tables, folder: Path, study: str | None = None, other_people: bool = False
) -> list[Tally]:
    """Store a package's study under its own name or another.

    Raises UserError if that name belongs to a study without all of its rows, if it contradicts a stored
    corpus or system, or if it has a speaker who withdrew. Listeners who withdrew are left out.
    """
    own_name: str = tables[schema.study]["name"].item()
    study = study or own_name
    tables = _renamed(tables, own_name, study) if study != own_name else tables
    _require_consent(tx, tables, study, other_people)
    return list(_Loading(tx, tables, folder, study).tallies())


def _renamed(tables: Tables, old: str, new: str) -> Tables:
    """A study that names no corpus finds its stimuli in the one of its own name, which it must now name."""
    links, own = tables[schema.study_corpus], tables[schema.corpus].filter(name=old)
    if links.is_empty():
        links = own.select(id=pl.lit(1, pl.Int64), study_id=pl.lit(1, pl.Int64), corpus_id="id")
    study = tables[schema.study].with_columns(name=pl.lit(new))
    return tables | {schema.study: study, schema.study_corpus: links}


def _require_consent(tx: Transaction, tables: Tables, study: str, other_people: bool) -> None:
    if not other_people:
        question_namesakes(tx, "listener", study, tables[schema.listener]["key"])
    for corpus_id, corpus in tables[schema.corpus].select("id", "name").iter_rows():
        keys = tables[schema.speaker].filter(corpus_id=corpus_id)["key"]
        if len(gone := keys.filter(withdrawn(tx, "speaker", corpus, keys))):
            raise UserError(
                f"The package has the speaker {examples(gone)} of {corpus!r}, who withdrew consent. Load it "
                "into a new --store, run `forget` there, and export it again."
            )
        if not other_people:
            question_namesakes(tx, "speaker", corpus, keys)


class _Loading:
    """Turns the package's row numbers into the store's ids, a table at a time."""

    def __init__(self, tx: Transaction, tables: Tables, folder: Path, study: str) -> None:
        self._tx, self._tables, self._folder, self._study = tx, tables, folder, study
        self._is_new = tx.find(schema.study, study) is None
        self._ids = {
            t: pl.repeat(None, rows.height, dtype=pl.Int64, eager=True) for t, rows in tables.items()
        }

    def tallies(self) -> Iterator[Tally]:
        special = {
            schema.recording: self._recordings,
            schema.utterance: self._utterances,
            schema.listener: self._listeners,
            schema.trial: self._trials,
            schema.system: self._systems,
            schema.model: lambda: [self._put(schema.model, self._rows(schema.model), keep=("source",))],
        }
        for table, rows in self._tables.items():
            if rows.height and table not in LOGS:
                parts = special[table]() if table in special else [self._put(table, self._rows(table))]
                counts = [sum(getattr(p, name) for p in parts) for name in ("added", "unchanged", "updated")]
                yield self._tally(table, *counts)
        yield from self._exclusions()

    def _tally(self, table: sa.Table, added: int, unchanged: int, updated: int = 0) -> Tally:
        if root(table) is schema.study and not self._is_new and added + updated:
            raise self._another_study(f"It has other rows of {table.name}.")
        left_out = self._tables[table].height - added - unchanged - updated
        return Tally(table.name.replace("_", " "), added, unchanged, updated, {WITHDRAWN: left_out})

    def _another_study(self, difference: str) -> UserError:
        return UserError(
            f"The store's study {self._study!r} differs from the package's, and the two are never merged. "
            f"{difference} Give the package another name with --study, or undo the stored study first."
        )

    def _rows(self, table: sa.Table, part: slice = slice(None)) -> pl.DataFrame:
        """Rows that refer to stored ids, with their own place as `_index`. Any that lost an owner go."""
        rows, references = self._tables[table][part], parents(table)
        rows = rows.with_columns(
            *(self._ids[parent].gather(rows[name] - 1).alias(name) for name, parent in references.items()),
            _index=pl.col("id") - 1,
        )
        return rows.drop("id").drop_nulls([name for name in references if not table.c[name].nullable])

    def _put(
        self, table: sa.Table, rows: pl.DataFrame, key: tuple[str, ...] = (), keep: tuple[str, ...] = ()
    ) -> Stored:
        try:
            stored = self._tx.put(table, rows, key=key, keep=keep, remedy=DIFFERS)
        except Contradiction as error:
            if root(table) is schema.study and not self._is_new:
                raise self._another_study(str(error).removesuffix(f" {DIFFERS}")) from None
            raise
        return self._noted(table, stored)

    def _noted(self, table: sa.Table, stored: Stored) -> Stored:
        self._ids[table].scatter(stored.frame["_index"], stored.frame["id"])
        return stored

    def _recordings(self) -> list[Stored]:
        """A file is known by its checksum, wherever the store has it."""
        table, same = schema.recording, ["corpus_id", "checksum"]
        rows = self._rows(table)
        stored = self._tx.read(table, [*same, "path", "modified_ns"], corpus_id=rows["corpus_id"].unique())
        audio = self._folder.resolve() / AUDIO
        rows = _paired(rows, stored.rename({"path": "_known"}), same).with_columns(
            path=pl.coalesce("_known", pl.Series([str(audio / path) for path in rows["path"]])),
            modified_ns=pl.col("modified_ns").fill_null(0),
        )
        return [self._put(table, rows)]

    def _utterances(self) -> list[Stored]:
        """In runs that keep their order, each of which ends before a clip of one of its own rows."""
        sources = self._tables[schema.utterance]["source_id"]
        start, parts = 0, []
        while start < len(sources):
            end = next(iter((sources > start).arg_true()), len(sources))
            parts.append(self._put(schema.utterance, self._rows(schema.utterance, slice(start, end))))
            start = end
        return parts

    def _listeners(self) -> list[Stored]:
        rows = self._rows(schema.listener)
        return [
            self._put(schema.listener, rows.remove(withdrawn(self._tx, "listener", self._study, rows["key"])))
        ]

    def _trials(self) -> list[Stored]:
        """A trial has no one key. Those alike in all that names a trial are told apart by their order."""
        table, items = schema.trial, self._tables[schema.trial_item]
        voices = self._ids[schema.utterance].gather(items["utterance_id"] - 1)
        items = items.with_columns(item_ids=voices).group_by(_index=pl.col("trial_id") - 1)
        rows = self._rows(table).join(
            items.agg(pl.col("item_ids").sort_by("position")), on="_index", how="left", maintain_order="left"
        )
        study_id = self._ids[schema.study].item()
        rows = with_pseudonyms(self._tx, study_id, spell(rows))
        if self._is_new:
            return [self._noted(table, Stored(self._tx.insert(table, rows), rows.height, 0, 0))]
        same = ["task", "key", "stimuli", "condition"]
        rows = _paired(rows, self._tx.read(table, ["id", *same], study_id=study_id), same)
        if rows["id"].has_nulls():
            raise self._another_study("It has other trials.")
        return [self._put(table, rows, key=("id",))]

    def _systems(self) -> list[Stored]:
        """One at a time, as each may calibrate an earlier one. Stored settings keep their own ids."""
        table, parts = schema.system, []
        for row in self._rows(table).iter_slices(1):
            try:
                settings = with_ids(row["settings"].item(), lambda number: int(self._ids[table][number - 1]))
            except (ValueError, LookupError, TypeError, AttributeError):
                raise UserError(
                    f"{row['_file'].item()}: the settings of {row['name'].item()!r} are spoilt."
                ) from None
            stored = (self._tx.find(table, row["name"].item()) or {}).get("settings")
            if stored and settings and json.loads(with_ids(stored, int) or "") == json.loads(settings):
                settings = stored
            parts.append(self._put(table, row.with_columns(settings=pl.lit(settings, pl.String))))
        return parts

    def _exclusions(self) -> Iterator[Tally]:
        """The order of the log is that of the revisions, so it takes one for each change of table."""
        logs = {table: self._rows(table).sort(STEP) for table in LOGS}
        if self._is_new:
            steps = pl.concat(rows.select(STEP, log=pl.lit(table.name)) for table, rows in logs.items())
            runs = steps.sort(STEP).with_columns(run=pl.col("log").rle_id()).partition_by("run")
            for run in runs:
                if run["run"][0]:
                    self._tx.next_revision()
                table = schema.metadata.tables[run["log"][0]]
                self._tx.insert(table, logs[table].join(run, on=STEP, how="semi", maintain_order="left"))
        for table, rows in logs.items():
            if not self._is_new:
                stored = sa.select(table).select_from(with_owners(table)).order_by(table.c.id)
                stored = self._tx.query(stored.where(schema.study.c.name == self._study)).head(rows.height)
                entries = stored.drop("id", "revision_id")
                if not rows.select(entries.columns).equals(entries):
                    raise self._another_study("It has other exclusions.")
                self._tx.supply(table, stored)
            if self._tables[table].height:
                yield self._tally(table, rows.height * self._is_new, rows.height * (not self._is_new))


def _paired(rows: pl.DataFrame, stored: pl.DataFrame, same: list[str]) -> pl.DataFrame:
    """Give the first row with some values the other columns of the first stored one with them, and so on."""
    rows, stored = (each.with_columns(_nth=pl.int_range(pl.len()).over(same)) for each in (rows, stored))
    return rows.join(stored, on=[*same, "_nth"], how="left", nulls_equal=True, maintain_order="left")
