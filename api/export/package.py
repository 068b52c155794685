"""Writing a whole study, with its corpora, as a data package."""

import json
import os
import shutil
from pathlib import Path, PurePath

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.consent import SCOPES, SHORTEST, Role, withdrawn
from ...store.dependence.rules import calibrated
from ...store.errors import UserError, examples
from ...store.package.descriptor import DESCRIPTOR, describe, readme
from ...store.package.tables import LOGS, STEP, TABLES, Tables, columns, file_name, with_ids
from ...store.reader import Reader
from ...store.references import parents
from ...store.spreadsheet_text import spreadsheet_safe
from ...store.upkeep.ownership import root, with_owners


def export_package(reader: Reader, study: str, folder: Path, keep_mentions: bool = False) -> dict[str, int]:
    """Write the package into a new folder, whole or not at all, and count the rows of each file.

    Raises UserError for a folder that holds anything and, unless told to keep it, for text that holds the
    key of someone who withdrew.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder. Name a new one.")
    tables = _renumbered(_portable(_gather(reader, reader.named(schema.study, study)["id"])))
    if not keep_mentions:
        _require_no_mentions(reader, tables)
    tables = {table: frame for table, frame in tables.items() if frame.height}
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.{os.getpid()}")
    draft.mkdir(parents=True)
    try:
        for table, frame in tables.items():
            spreadsheet_safe(frame).write_csv(draft / file_name(table))
        descriptor = describe(study, tables, draft)
        (draft / "README.md").write_text(readme(descriptor), encoding="utf-8")
        (draft / DESCRIPTOR).write_text(
            json.dumps(descriptor, indent=2, ensure_ascii=False), encoding="utf-8"
        )
        folder.mkdir(exist_ok=True)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == DESCRIPTOR):  # which comes last
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(draft)
    return {file_name(table): frame.height for table, frame in tables.items()}


def _gather(reader: Reader, study_id: int) -> Tables:
    """The rows of the study, all those of the corpora that it uses, and the systems and models of both."""

    def owned(owner: sa.Table, ids: list[int]) -> Tables:
        return {
            table: reader.query(
                sa.select(*columns(table), *([table.c.revision_id] if table in LOGS else []))
                .select_from(with_owners(table))
                .where(owner.c.id.in_(ids))
            ).sort("id")
            for table in TABLES
            if root(table) is owner
        }

    def used(parent: sa.Table) -> pl.Series:
        found = (rows[name] for t, rows in tables.items() for name, to in parents(t).items() if to is parent)
        return pl.concat(ids.unique() for ids in found).drop_nulls().unique()

    def read(table: sa.Table, ids: pl.Series) -> pl.DataFrame:
        return reader.read(table, [column.name for column in columns(table)], id=ids)

    tables = owned(schema.study, [study_id])
    voices = (
        reader.read(t, ["corpus_id"], id=used(t))["corpus_id"] for t in (schema.utterance, schema.speaker)
    )
    corpora = pl.concat([used(schema.corpus), *voices]).unique().to_list()
    tables |= owned(schema.corpus, corpora)

    systems = set(used(schema.system))
    for system, settings in reader.read(schema.system, ["id", "settings"]).drop_nulls().reverse().rows():
        if system in systems and (source := json.loads(settings).get("calibrates")):
            systems.update(calibrated(source))
    tables[schema.system] = read(schema.system, pl.Series(list(systems), dtype=pl.Int64))
    embedded = sa.select(schema.embedding.c.model_id).select_from(with_owners(schema.embedding)).distinct()
    models = reader.query(embedded.where(schema.corpus.c.id.in_(corpora)))["model_id"]
    tables[schema.model] = read(schema.model, pl.concat([used(schema.model), models]))
    return {table: tables[table] for table in TABLES}


def _portable(tables: Tables) -> Tables:
    """Take out what is particular to this machine and this store: paths, revisions and ids within JSON."""
    recordings, models, systems = (tables[each] for each in (schema.recording, schema.model, schema.system))
    sources = [PurePath(text).name if PurePath(text).is_absolute() else text for text in models["source"]]
    settings = [
        with_ids(text, lambda old: systems["id"].to_list().index(old) + 1) for text in systems["settings"]
    ]
    paths = {
        row_id: path
        for _, rows in recordings.group_by("corpus_id")
        for row_id, path in zip(rows["id"], _relative(rows["path"]), strict=True)
    }
    # Within one revision, a named exclusion beats a rule.
    log = pl.concat(tables[t].select("revision_id", pl.lit(n).alias("log"), "id") for n, t in enumerate(LOGS))
    log = log.sort(log.columns).with_columns(pl.int_range(1, pl.len() + 1).alias(STEP))
    return tables | {
        schema.recording: recordings.with_columns(
            path=pl.Series([paths[i] for i in recordings["id"]], dtype=pl.String)
        ),
        schema.model: models.with_columns(source=pl.Series(sources, dtype=pl.String)),
        schema.system: systems.with_columns(settings=pl.Series(settings, dtype=pl.String)),
        **{
            table: tables[table].drop("revision_id").with_columns(log.filter(log=number).sort("id")[STEP])
            for number, table in enumerate(LOGS)
        },
    }


def _relative(paths: pl.Series) -> list[str]:
    """Paths within the folder that holds them all. Where only the root does, folders are just numbered."""
    files = [PurePath(path) for path in paths]
    folders = dict.fromkeys(file.parent for file in files)
    levels = list(zip(*(folder.parts for folder in folders), strict=False))
    shared = next((n for n, names in enumerate(levels) if len(set(names)) > 1), len(levels))
    if shared > 1:
        return ["/".join(file.parts[shared:]) for file in files]
    numbers = {folder: number for number, folder in enumerate(folders, 1)}
    return [f"{numbers[file.parent]}/{file.name}" for file in files]


def _renumbered(tables: Tables) -> Tables:
    """Number each table's rows from 1, so that no gap shows where someone was."""
    return {
        table: frame.with_columns(
            pl.when(pl.col(name).is_not_null())
            .then(tables[parent]["id"].search_sorted(frame[name]).cast(pl.Int64) + 1)
            .alias(name)
            for name, parent in ({"id": table} | parents(table)).items()
        )
        for table, frame in tables.items()
    }


def _require_no_mentions(reader: Reader, tables: Tables) -> None:
    """`forget` leaves others' text as it is, but a package is made to be published."""
    if reader.read(schema.withdrawal, ["id"], kind=list(SCOPES)).is_empty():
        return
    scopes: list[tuple[Role, str]] = [
        (role, name) for role, scope in SCOPES.items() for name in tables[scope]["name"]
    ]
    found = []
    for table, frame in tables.items():
        for column in frame.select(pl.col(pl.String).exclude("answered_at", "checksum")):
            texts = column.drop_nulls().unique(maintain_order=True).to_frame("text")
            # The whole text, and its words with and without the marks that a key may have within it.
            parts = (pl.col("text").str.extract_all(word) for word in (r"[^\W_]+", r"\w+", r"[\w-]+"))
            words = texts.with_columns(word=pl.concat_list("text", *parts)).explode("word")
            words = words.filter(pl.col("word").str.len_chars() >= SHORTEST)
            for role, scope in scopes:
                if (named := words.filter(withdrawn(reader, role, scope, words["word"]))).height:
                    shown = examples(named["text"].unique(maintain_order=True), 2)
                    found.append(f"{table.name}.{column.name} ({shown})")
    if found:
        raise UserError(
            f"The key of someone who withdrew occurs in {', '.join(found)}. Take it out with `earwitness "
            "forget` and its --blank or, if the text does not mean them, add --keep-mentions."
        )
