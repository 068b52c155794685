"""Planning a person's removal, and carrying it out in the database, its files and the snapshot."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl
import sqlalchemy as sa

from ...store import inbox, schema
from ...store.consent import FILES, SCOPES, TABLES, TRIAL_LABELS, Kind, any_spelling, digests, pseudonyms
from ...store.folder import Store
from ...store.reader import Reader
from ...store.transaction import Transaction
from ...store.upkeep.backup import backups_since
from ...store.upkeep.ownership import with_owners
from ...store.upkeep.removal import Removal, removing
from ...store.upkeep.vacuum import require_right_to_vacuum, vacuum
from ..corpora import stimulus_names
from .fitted import add_fitted
from .mentions import Mention, choose, find_mentions
from .person import Person, find_person
from .records import Edit, own_failures, own_files, own_records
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

    `rows` has the ids to delete, and `counts` the number of them in each table.
    `closed` are the trials that had their voice, and `sorts` those that only lose a recording.
    `edits` take them out of the store's own records. Of the other text that holds their key, the user has
    chosen some to be `blanked`, and the rest `stays`. So do their study's exclusion `rules`.
    `audio`, `trained` and `backups` name what holds something of the person and cannot be cleaned.
    """

    revision: int
    person: Person
    rows: Mapping[sa.Table, pl.Series]
    counts: Mapping[sa.Table, int]
    closed: pl.Series
    sorts: pl.Series
    edits: Sequence[Edit]
    blanked: Sequence[Mention]
    stays: Sequence[Mention]
    rules: pl.DataFrame
    stimulus_names: pl.Series
    file_checksums: Sequence[str]
    audio: Sequence[str]
    trained: Sequence[str]
    backups: Sequence[str]


def plan_forgetting(reader: Reader, person: Person, blank: Collection[str] = ()) -> Forgetting:
    """Raises UserError if a place to `blank` is not among those with the key, or must stay as it is."""
    doomed = Doomed(reader)
    doomed.add(TABLES[person.role], person.ids)
    files = doomed.values(schema.utterance, "recording_id")
    sharing = doomed.spares(
        schema.utterance, reader.read(schema.utterance, ["id", "recording_id"], recording_id=files)
    )
    doomed.add(schema.recording, files.filter(~files.is_in(sharing["recording_id"].implode())))

    scopes = _scopes(reader, person, doomed)
    if person.role == "speaker":
        doomed.add(schema.trial, _pairs_known_by_speaker(reader, person.key, scopes))
    closed = doomed.ids[schema.trial]
    if person.role == "listener":
        doomed.add(schema.trial, _trials_of_theirs_alone(reader, doomed))
    doomed.add(schema.failure, own_failures(reader, person, doomed))
    add_fitted(reader, doomed)
    counts = doomed.standing()
    doomed.ids[schema.change] = doomed.change_ids()

    own = own_files(reader, person)
    edits = own_records(reader, person, doomed, own)
    mentions = find_mentions(reader, person.key, scopes, doomed, edits)
    if person.ids.is_empty():  # the command may be finishing a stopped run, which blanked its places
        blank = set(blank) & {mention.place for mention in mentions}
    studies = [person.scope_id] if person.role == "listener" else []
    # A backup's inbox can have a listener before the store does.
    first_runs = reader.read(schema.protocol, ["revision_id"], study_id=studies)["revision_id"]
    shortened = reader.read(schema.trial_item, ["trial_id"], id=doomed.ids[schema.trial_item])["trial_id"]
    heard = doomed.values(schema.training_speaker, "trained_id")
    trained = doomed.spares(schema.trained, reader.read(schema.trained, ["id", "name", "kind"], id=heard))
    return Forgetting(
        reader.last_revision,
        person,
        dict(doomed.ids),
        counts,
        closed,
        doomed.spares(schema.trial, shortened.unique().to_frame("id"))["id"],
        edits,
        choose(mentions, blank),
        [mention for mention in mentions if mention.place not in blank],
        reader.read(schema.exclusion_rule, ["filters", "reason"], study_id=studies).drop_nulls(),
        _stimulus_names(reader, person, doomed),
        own["checksum"].to_list(),
        reader.read(schema.recording, ["path"], id=files)["path"].sort().to_list(),
        trained.filter(pl.col("kind") != "cohort")["name"].to_list(),
        backups_since(reader, min([person.since, *first_runs])),
    )


def forget(store: Store, plan: Forgetting) -> Forgetting:
    """Carry out a plan, made afresh if the store has moved on. Running it again finishes a stopped run.

    Returns the plan that was carried out.
    """
    person = plan.person
    require_right_to_vacuum(store.database)
    committed = False
    try:
        with store.batch("forget", {SCOPES[person.role].name: person.scope}) as batch:
            with removing(batch) as removal:
                transaction = removal.transaction
                if transaction.last_revision != plan.revision:
                    person = find_person(transaction, person.role, person.key, person.scope, absent=True)
                    plan = plan_forgetting(transaction, person, {each.place for each in plan.blanked})
                transaction.begin(rewrites=True)
                _remember(transaction, person.role, person.scope, _spellings(transaction, person))
                _remember_trials(transaction, plan.closed)
                _remember(transaction, "utterance", person.scope, plan.stimulus_names.to_list())
                _remember(transaction, "label", FILES, plan.file_checksums)
                if person.role == "speaker":
                    drop_from_cohorts(transaction, person.ids)
                removal.delete(plan.rows)
                mend_sorts(removal, plan.sorts)
                _rewrite(transaction, plan.edits)
                _blank(removal, plan.blanked)
            committed = True
        with store.reading() as reader:
            inbox.drop_withdrawn(store.folder, reader, _as_named(plan))
        vacuum(store.database)
        # A batch only warns of a snapshot that it cannot replace. That one has the person, so this must fail.
        store.publish()
    except BaseException as error:
        if committed:
            error.__notes__ = [UNFINISHED]
        raise
    return plan


def _as_named(plan: Forgetting) -> set[str]:
    """A speaker's stimuli as a waiting sort names them: by key, after the corpus where two have that key."""
    return {*plan.stimulus_names, *(f"{plan.person.scope}/{name}" for name in plan.stimulus_names)}


def _pairs_known_by_speaker(reader: Reader, key: str, studies: Collection[str]) -> pl.Series:
    """A pair that was loaded without its stimuli has its speakers as attributes."""
    attribute = schema.trial_attribute
    select = sa.select(attribute.c.trial_id).select_from(with_owners(attribute))
    names_them = attribute.c.name.in_(("stated_speaker_a", "stated_speaker_b")) & (attribute.c.value == key)
    return reader.query(select.where(names_them, schema.study.c.name.in_(studies)))["trial_id"]


def _trials_of_theirs_alone(reader: Reader, doomed: Doomed) -> pl.Series:
    """The trials that the store knows only from a listener's answers, such as their own sort."""
    answered = doomed.values(schema.response, "trial_id")
    trials = reader.read(schema.trial, ["id", "study_id", "a_id", "b_id"], id=answered, declared=False)
    answers = pl.concat(
        [
            reader.read(schema.response, ["id", "trial_id"], trial_id=trials["id"]),
            # Deleted answers count too, since `undo` may bring them back.
            doomed.history(schema.response).select("id", "trial_id"),
        ]
    )
    trials = trials.join(
        doomed.spares(schema.response, answers), left_on="id", right_on="trial_id", how="anti"
    )
    pair = ["study_id", "a_id", "b_id"]
    for sides in (pair, ["study_id", "b_id", "a_id"]):
        scored = reader.read(
            schema.score, pair, study_id=trials["study_id"].unique(), a_id=trials[sides[1]].drop_nulls()
        )
        trials = trials.join(scored, left_on=sides, right_on=pair, how="anti")
    return trials["id"]


def _scopes(reader: Reader, person: Person, doomed: Doomed) -> set[str]:
    """The person's own study or corpus, and the studies in which a speaker may have been heard."""
    corpus_ids = [person.scope_id] if person.role == "speaker" else []
    using = reader.read(schema.study_corpus, ["study_id"], corpus_id=corpus_ids)["study_id"]
    studies = pl.concat([using, doomed.values(schema.trial, "study_id")])
    return {person.scope, *reader.read(schema.study, ["name"], id=studies)["name"]}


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


def _blank(removal: Removal, mentions: Sequence[Mention]) -> None:
    """A trial's label gets a pseudonym, by which later ingests still know it. A failure is deleted."""
    transaction = removal.transaction
    edits, failures, labels = [], [], defaultdict(list)
    for mention in mentions:
        column = mention.blanked.column
        if column.table is schema.trial and column.name in TRIAL_LABELS:
            labels[mention.scope].append(mention)
        elif column.table is schema.failure:
            failures.append(mention.blanked.row_id)
        else:
            edits.append(mention.blanked)
    for study, found in labels.items():
        texts = [mention.shown for mention in found]
        _remember(transaction, "label", study, texts)
        named = zip(found, pseudonyms(transaction, study, texts), strict=True)
        edits += (replace(mention.blanked, text=pseudonym) for mention, pseudonym in named)
    _rewrite(transaction, edits)
    removal.delete({schema.failure: pl.Series(failures, dtype=pl.Int64)})


def _rewrite(transaction: Transaction, edits: Sequence[Edit]) -> None:
    """Not through `Transaction.update`, which would keep the old text."""
    for edit in edits:
        cell = pl.DataFrame({"id": [edit.row_id], edit.column.name: [edit.text]})
        transaction.overwrite(edit.column.table, cell)
