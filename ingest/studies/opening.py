"""What the ingests of a study share: the study with its corpora, and the account that they give."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.errors import PLACE, UserError, examples
from ...store.reader import Reader
from ...store.transaction import Stored, Transaction
from ..readers import numbers
from ..readers.standard import Rows
from .trials.storing import StoredTrials

log = logging.getLogger(__name__)

PREVIEW_ROWS = 5
WITHDRAWN = "of a person who withdrew consent"


@dataclass(frozen=True)
class StudyOptions:
    """Where a table's rows go, and where its stimuli are looked for."""

    name: str
    corpora: Sequence[str] = ()
    add_stimuli: bool = False
    pattern: str | None = None


@dataclass(frozen=True)
class Study:
    """`corpora` has the ids of those to search. Unknown stimuli go into `home`, if the study `adds` them."""

    id: int
    name: str
    corpora: Mapping[str, int]
    home: str
    adds: bool
    pattern: re.Pattern[str] | None


@dataclass(frozen=True)
class Tally:
    what: str
    added: int
    unchanged: int
    updated: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls, what: str, stored: Stored | StoredTrials, left_out: Mapping[str, int] | None = None
    ) -> "Tally":
        return cls(what, stored.added, stored.unchanged, stored.updated, left_out or {})


@dataclass(frozen=True)
class Ingested:
    """What an ingest stored, with its own kind of row last, and the first rows as they were understood."""

    tallies: Sequence[Tally]
    preview: pl.DataFrame


def open_study(tx: Transaction, options: StudyOptions, **scales: tuple[float, float] | None) -> Study:
    """Find or create the study, and remember its corpora and any `confidence` or `rating` scale.

    Raises UserError for an unknown corpus, and Contradiction for a second scale.
    """
    if not all(name.strip() for name in (options.name, *options.corpora)):
        raise UserError("The name of a study or corpus cannot be empty.")
    ends = {
        f"{measure}_{end}": value
        for measure, scale in scales.items()
        for end, value in zip(("min", "max"), scale or (), strict=False)
    }
    study_id = tx.put(schema.study, {"name": options.name, **ends}).id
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
        return Study(study_id, options.name, corpora, next(iter(corpora)), options.add_stimuli, pattern)
    return Study(
        study_id, options.name, {options.name: own["id"]} if own else {}, options.name, True, pattern
    )


def has_trials(reader: Reader, study_id: int, *conditions: sa.ColumnElement[bool]) -> bool:
    select = sa.select(schema.trial.c.id).where(schema.trial.c.study_id == study_id, *conditions)
    return not reader.query(select.limit(1)).is_empty()


def require_rows(rows: Rows) -> pl.DataFrame:
    """The table's frame. Says which columns were not used, and raises UserError if it has no rows."""
    if rows.frame.is_empty():
        raise UserError("The table has no rows to store.")
    if rows.ignored_columns:
        log.warning(f"Ignored the columns {examples(rows.ignored_columns, 12)}.")
    return rows.frame


def refuse(frame: pl.DataFrame, wrong: pl.Expr, column: str, problem: str) -> None:
    """Raises UserError at the first row that is `wrong`, quoting its cell before the `problem`."""
    if frame.select(wrong.any()).item():
        cell = pl.col(column).cast(pl.String) if column in frame.columns else pl.lit(None, pl.String)
        cell = cell.str.strip_suffix(".0") if frame.schema.get(column) == pl.Float64 else cell
        cells = frame.select(*PLACE, cell.alias(column), _wrong=wrong)
        numbers.refuse(cells, cells["_wrong"], column, problem)


def preview(reader: Reader, frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """The first rows, with the stored keys of their stimuli, and whichever of the columns they fill."""
    head = frame.head(PREVIEW_ROWS)
    lists = [
        [each for each in (row.get("a_id"), row.get("b_id"), *(row.get("item_ids") or ())) if each]
        for row in head.iter_rows(named=True)
    ]
    ids = [each for stimuli in lists for each in stimuli]
    keys = dict(reader.read(schema.utterance, ["id", "key"], id=ids).iter_rows())
    names = [" | ".join(keys[each] for each in stimuli) or None for stimuli in lists]
    head = head.with_columns(stimuli=pl.Series(names, dtype=pl.String))
    return head.select(name for name in columns if name in head.columns and head[name].count())


def _compile(pattern: str) -> re.Pattern[str]:
    example = r"such as '(?P<speaker>id\d+)/'"
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise UserError(f"--pattern is not a regular expression ({error}). Write one {example}.") from None
    if "speaker" not in compiled.groupindex:
        raise UserError(f"--pattern needs a group named speaker, {example}.")
    return compiled
