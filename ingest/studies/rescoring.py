"""Counting the earlier answers whose results a load has changed, by changing their trials."""

import json
import logging
from collections import defaultdict

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.sources.supplies import without
from ...store.transaction import Transaction
from .trials.labels import OWN_LABELS

log = logging.getLogger(__name__)

# The columns on which an answer's score, or the group in which it is counted, depends.
_SCORED_BY = {
    schema.trial: (
        *("stimuli", "truth", "target_position", "lineup_size", "suspect_position"),
        *("condition", "question", "item", "target_id"),
    ),
    schema.trial_attribute: ("value",),
    schema.utterance: ("speaker_id",),
    schema.study: ("question",),
}
_NAMES = {"value": "attributes", "speaker_id": "speakers", "target_id": "target"}


Cells = dict[tuple[sa.Table, str], list[int]]  # the ids of the rows in which each column changed


def rescoring(tx: Transaction) -> str | None:
    """What the user must agree to, if the load changes what earlier answers mean.

    That is where it overwrites a value, or where one listener's answers give a label to those of others.
    Of the other values that it fills in, it only tells.
    """
    overwritten, filled = _changed(tx)
    loaded = tx.ledger.ids(schema.response) if tx.ledger and filled else pl.Series(dtype=pl.Int64)
    for name in OWN_LABELS if len(loaded) else ():
        labelled = filled.get((schema.trial, name))
        if labelled and len(without(_answers(tx, {(schema.trial, name): labelled})["id"], loaded)):
            overwritten.setdefault((schema.trial, name), []).extend(filled.pop((schema.trial, name)))
    if summary := _summary(tx, filled):
        log.info(f"This fills in {summary}.")
    summary = _summary(tx, overwritten)
    return summary and f"This changes {summary}, which would be scored or grouped anew."


def _changed(tx: Transaction) -> tuple[Cells, Cells]:
    """The cells that the transaction overwrote, and those that it filled in."""
    overwritten, filled = defaultdict(list), defaultdict(list)
    # A question that comes with new answers may be theirs alone, while the earlier ones had the default.
    grows = schema.response.name in tx.inserted or schema.trial.name in tx.inserted
    for table, columns in _SCORED_BY.items():
        if not (names := [name for name in columns if (table.name, name) in tx.updated]):
            continue
        default = schema.QUESTIONS[0] if table is schema.study and grows else None
        changes = tx.read(
            schema.change, ["row_id", "old"], revision_id=tx.revision, table_name=table.name, action="update"
        )
        now = tx.read(table, ["id", *names], id=changes["row_id"].unique()).rows_by_key(
            "id", named=True, unique=True
        )
        for row_id, text in changes.iter_rows():
            for name, value in json.loads(text).items():
                old = default if value in (None, "") else value
                if name in names and row_id in now and now[row_id][name] not in (value, old):
                    (filled if old is None else overwritten)[table, name].append(row_id)
    return overwritten, filled


def _summary(tx: Transaction, changed: Cells) -> str | None:
    if not changed or (found := _answers(tx, changed)).is_empty():
        return None
    answers, trials = found.height, found["trial_id"].n_unique()
    names = " and ".join(dict.fromkeys(_NAMES.get(name, name.replace("_", " ")) for _, name in changed))
    counted = f"{trials:,} trial{'s' * (trials > 1)} with {answers:,} earlier answer{'s' * (answers > 1)}"
    return f"the {names} of {counted}"


def _answers(tx: Transaction, changed: Cells) -> pl.DataFrame:
    """The earlier responses to the trials that these cells describe."""
    trials = pl.concat(
        tx.query(_trials_of(tx, table, ids)).to_series() for (table, _), ids in changed.items()
    )
    response = schema.response
    theirs = sa.select(response.c.id, response.c.trial_id).where(
        tx.among(response.c.trial_id, trials.unique())
    )
    return tx.query(theirs.where(response.c.revision_id != tx.revision))


def _trials_of(tx: Transaction, table: sa.Table, ids: list[int]) -> sa.Select[tuple[int]]:
    trial, item, attribute = schema.trial, schema.trial_item, schema.trial_attribute
    if table is schema.utterance:
        listing = sa.select(item.c.trial_id).where(tx.among(item.c.utterance_id, ids))
        chosen = tx.among(trial.c.a_id, ids) | tx.among(trial.c.b_id, ids) | trial.c.id.in_(listing)
    elif table is attribute:
        chosen = trial.c.id.in_(sa.select(attribute.c.trial_id).where(tx.among(attribute.c.id, ids)))
    elif table is schema.study:
        chosen = tx.among(trial.c.study_id, ids) & trial.c.question.is_(None)
    else:
        chosen = tx.among(trial.c.id, ids)
    return sa.select(trial.c.id).where(chosen)
