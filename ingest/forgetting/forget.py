"""Planning a person's removal, and carrying it out in the database, its files and the snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.consent import Kind, any_spelling, digests, pseudonyms
from ...store.folder import Store
from ...store.reader import Reader
from ...store.transaction import Transaction
from ...store.upkeep.backup import backups_since
from ...store.upkeep.removal import removing
from ...store.upkeep.vacuum import require_right_to_vacuum, vacuum
from ..corpora import stimulus_names
from .mentions import Edit, Mentions
from .person import SCOPES, TABLES, Person, find_person
from .repairs import drop_from_cohorts, mend_sorts
from .rows import Doomed

DEEPEST_NAME = 3  # a stimulus is named by its file, with perhaps a folder or two
UNFINISHED = (
    "Their rows are deleted, but may still be read from the store's files. "
    "Run the same command again to finish."
)


@dataclass(frozen=True)
class Forgetting:
    """What forgetting would do to the store as of a `revision`.

    `rows` has the ids to delete, and `counts` the number of them in each table. `sorts` lose a recording.
    `audio`, `trained` and `backups` name what holds something of the person and cannot be cleaned.
    """

    revision: int
    person: Person
    rows: Mapping[sa.Table, pl.Series]
    counts: Mapping[sa.Table, int]
    sorts: pl.Series
    labels: pl.DataFrame
    edits: Sequence[Edit]
    stimulus_names: pl.Series
    audio: Sequence[str]
    trained: Sequence[str]
    backups: Sequence[str]


def plan_forgetting(reader: Reader, person: Person) -> Forgetting:
    doomed = Doomed(reader)
    doomed.add(TABLES[person.role], person.ids)
    files = doomed.values(schema.utterance, "recording_id")
    sharing = doomed.spares(
        schema.utterance, reader.read(schema.utterance, ["id", "recording_id"], recording_id=files)
    )
    doomed.add(schema.recording, files.filter(~files.is_in(sharing["recording_id"].implode())))

    studies = _studies(reader, person, doomed)
    mentions = Mentions(reader, person, doomed.values(schema.utterance, "key"))
    if person.role == "speaker":
        doomed.add(schema.failure, mentions.failures(doomed))
    for table, ids in mentions.attributes(studies):
        doomed.add(table, ids)
    changes = pl.concat([doomed.change_ids(), mentions.old_values(doomed)]).unique()
    shortened = reader.read(schema.trial_item, ["trial_id"], id=doomed.ids[schema.trial_item])["trial_id"]
    trained = reader.read(
        schema.trained, ["name", "kind"], id=doomed.values(schema.training_speaker, "trained_id")
    )
    return Forgetting(
        reader.last_revision,
        person,
        {schema.change: changes, **doomed.ids},
        doomed.standing(),
        doomed.spares(schema.trial, shortened.unique().to_frame("id"))["id"],
        mentions.labels(doomed, studies),
        mentions.edits(doomed, studies),
        _stimulus_names(reader, person, doomed),
        reader.read(schema.recording, ["path"], id=files)["path"].sort().to_list(),
        trained.filter(pl.col("kind") != "cohort")["name"].to_list(),
        backups_since(reader, person.since),
    )


def forget(store: Store, plan: Forgetting) -> dict[str, int]:
    """Carry out a plan, made afresh if the store has moved on. Running it again finishes a stopped run.

    Returns the places where the key still occurs in others' rows, with their counts.
    """
    person = plan.person
    require_right_to_vacuum(store.database)
    committed = False
    try:
        with store.batch("forget", {SCOPES[person.role].name: person.scope}) as batch:
            with removing(store.database, batch) as removal:
                transaction = removal.transaction
                if transaction.last_revision != plan.revision:
                    person = find_person(transaction, person.role, person.key, person.scope, absent=True)
                    plan = plan_forgetting(transaction, person)
                transaction.begin(rewrites=True)
                _remember(transaction, person.role, person.scope, _spellings(transaction, person))
                _remember_trials(transaction, plan.rows.get(schema.trial, pl.Series(dtype=pl.Int64)))
                _remember(transaction, "utterance", person.scope, plan.stimulus_names.to_list())
                if person.role == "speaker":
                    drop_from_cohorts(transaction, person.ids)
                removal.delete(plan.rows)
                mend_sorts(removal, plan.sorts)
                _rewrite(transaction, [*plan.edits, *_pseudonymise(transaction, plan.labels)])
            committed = True
        vacuum(store.database)
    except BaseException as error:
        if committed:
            error.__notes__ = [UNFINISHED]
        raise
    with store.reading() as reader:
        return Mentions(reader, person).remaining()


def _studies(reader: Reader, person: Person, doomed: Doomed) -> pl.Series:
    """The studies whose labels could name the person."""
    own = reader.read(schema.study, ["id"], name=person.scope)["id"]
    if person.role == "listener":
        return own
    using = reader.read(schema.study_corpus, ["study_id"], corpus_id=person.scope_id)["study_id"]
    return pl.concat([own, using, doomed.values(schema.trial, "study_id")]).unique()


def _stimulus_names(reader: Reader, person: Person, doomed: Doomed) -> pl.Series:
    """The keys of a speaker's utterances, and the ends of their keys and paths that are theirs alone."""
    keys = doomed.values(schema.utterance, "key")
    if keys.is_empty():
        return keys

    def endings(*names: pl.Series) -> pl.Series:
        forms = stimulus_names.with_forms(pl.concat(names).to_frame("name"))
        tails = (stimulus_names.tail(pl.col("stem"), depth + 1) for depth in range(DEEPEST_NAME))
        return pl.concat(forms.select(tail).to_series() for tail in tails).unique()

    others = (
        doomed.spares(table, reader.read(table, ["id", name], corpus_id=person.scope_id))[name]
        for table, name in ((schema.utterance, "key"), (schema.recording, "path"))
    )
    theirs = endings(keys, doomed.values(schema.recording, "path"))
    return pl.concat([keys, theirs.filter(~theirs.is_in(endings(*others).implode()))]).unique()


def _spellings(reader: Reader, person: Person) -> list[str]:
    """The key and, unless that would take in someone else, whatever a spreadsheet makes of it."""
    scope = {f"{SCOPES[person.role].name}_id": person.scope_id}
    others = reader.read(TABLES[person.role], ["key"], **scope).filter(pl.col("key") != person.key)["key"]
    loose = any_spelling(pl.Series([person.key])).item()
    return [person.key] if loose in any_spelling(others) else [person.key, loose]


def _remember_trials(transaction: Transaction, ids: pl.Series) -> None:
    """So that responses that name a deleted trial are left out, while a mistyped name is still an error."""
    trials = transaction.read(schema.trial, ["study_id", "key"], id=ids).drop_nulls()
    for (study_id,), rows in trials.group_by("study_id"):
        study = transaction.read(schema.study, ["name"], id=study_id).item()
        _remember(transaction, "trial", study, rows["key"].to_list())


def _remember(transaction: Transaction, kind: Kind, scope: str, keys: Sequence[str]) -> None:
    """Store salted hashes, by which later ingests recognise these keys."""
    known = set(transaction.read(schema.withdrawal, ["digest"], kind=kind)["digest"])
    new = sorted(set(digests(transaction, scope, keys)) - known)
    transaction.insert(schema.withdrawal, pl.DataFrame({"digest": new}).with_columns(kind=pl.lit(kind)))


def _pseudonymise(transaction: Transaction, labels: pl.DataFrame) -> list[Edit]:
    edits = []
    for (study_id,), rows in labels.group_by("study_id"):
        study = transaction.read(schema.study, ["name"], id=study_id).item()
        _remember(transaction, "label", study, rows["label"].to_list())
        texts = pseudonyms(transaction, study, rows["label"])
        edits += map(Edit, (schema.trial.c[name] for name in rows["column"]), rows["id"], texts)
    return edits


def _rewrite(transaction: Transaction, edits: Sequence[Edit]) -> None:
    """Not through `Transaction.update`, which would keep the old text."""
    for edit in edits:
        table = edit.column.table
        statement = sa.update(table).where(table.c.id == edit.row_id).values({edit.column: edit.text})
        transaction.connection.execute(statement)
