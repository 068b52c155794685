"""Finding or creating the study that rows go into, with the corpora that hold its stimuli."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from ...store import schema
from ...store.errors import UserError
from ...store.reader import Reader
from ...store.transaction import REMEDY, Transaction


@dataclass(frozen=True)
class StudyOptions:
    """Where a table's rows go, where its stimuli are looked for, and what the user says of it."""

    name: str
    corpora: Sequence[str] = ()
    add_stimuli: bool = False
    pattern: str | None = None
    question: str | None = None
    merge: bool = False  # what it has in common with other files is the same people, recordings and answers
    site: str | None = None  # comes before its listeners' keys
    other_people: bool = False  # its keys are not those of the people who withdrew from another study
    lineup_answers: str | None = None  # `position` or `name`


@dataclass(frozen=True)
class Study:
    """`corpora` has the ids of those to search. Unknown stimuli go into `home`, if the study `adds` them."""

    id: int
    name: str
    corpora: Mapping[str, int]
    home: str
    adds: bool
    pattern: re.Pattern[str] | None
    options: StudyOptions


def open_study(tx: Transaction, options: StudyOptions, **scales: tuple[float, float] | None) -> Study:
    """Find or create the study, and remember its corpora, question and `confidence` or `rating` scale.

    Raises UserError for an unknown corpus, and Contradiction for a second scale or question.
    """
    if not all(name.strip() for name in (options.name, *options.corpora)):
        raise UserError("The name of a study or corpus cannot be empty.")
    ends = {
        f"{measure}_{end}": value
        for measure, scale in scales.items()
        for end, value in zip(("min", "max"), scale or (), strict=False)
    }
    row = {"name": options.name, "question": options.question, **ends}
    remedy = f"A question column can give a trial its own. {REMEDY}"
    study_id = tx.put(schema.study, row, remedy=remedy if options.question else REMEDY).id
    remembered = tx.read(schema.study_corpus, ["corpus_id"], study_id=study_id)["corpus_id"]
    own = tx.find(schema.corpus, options.name)
    elsewhere = options.corpora and options.name not in options.corpora
    if own and elsewhere and remembered.is_empty() and has_trials(tx, study_id, schema.trial.c.stimuli != ""):
        raise UserError(
            f"Study {options.name!r} was loaded without --corpus, so its stimuli are in the corpus "
            f"{options.name!r}, and the same names in another corpus would be stored as other trials. "
            f"Load the audio with `ingest corpus --corpus {options.name}`, or undo the earlier loads, or "
            "name both corpora."
        )
    corpora = {}
    for name in options.corpora:
        creates = options.add_stimuli and name == options.corpora[0]
        corpora[name] = (
            tx.put(schema.corpus, {"name": name}).id if creates else tx.named(schema.corpus, name)["id"]
        )
        tx.put(schema.study_corpus, {"study_id": study_id, "corpus_id": corpora[name]})
    corpora |= dict(tx.read(schema.corpus, ["name", "id"], id=remembered).iter_rows())
    pattern = _compile(options.pattern) if options.pattern else None
    if corpora:
        return Study(
            study_id, options.name, corpora, next(iter(corpora)), options.add_stimuli, pattern, options
        )
    return Study(
        study_id, options.name, {options.name: own["id"]} if own else {}, options.name, True, pattern, options
    )


def has_trials(reader: Reader, study_id: int, *conditions: sa.ColumnElement[bool]) -> bool:
    select = sa.select(schema.trial.c.id).where(schema.trial.c.study_id == study_id, *conditions)
    return not reader.query(select.limit(1)).is_empty()


def _compile(pattern: str) -> re.Pattern[str]:
    example = r"such as '(?P<speaker>id\d+)/'"
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise UserError(f"--pattern is not a regular expression ({error}). Write one {example}.") from None
    if "speaker" not in compiled.groupindex:
        raise UserError(f"--pattern needs a group named speaker, {example}.")
    return compiled
