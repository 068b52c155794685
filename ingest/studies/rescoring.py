"""Counting the earlier answers whose results a load has changed, by changing their trials."""

import json
import logging

import polars as pl
import sqlalchemy as sa

from ...store import schema
from ...store.transaction import Transaction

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


def rescoring(tx: Transaction) -> str | None:
    """What the user must agree to, if stored values were overwritten in trials that had answers.

    Where values were only filled in, it says so and asks nothing.
    """
    overwritten, filled = {}, {}
    # A question that comes with new answers may be theirs alone, while the earlier ones had the default.
    grows = schema.response.name in tx.inserted or schema.trial.name in tx.inserted
    for table, columns in _SCORED_BY.items():
        if not (names := [name for name in columns if (table.name, name) in tx.updated]):
            continue
        changes = tx.read(
            schema.change, ["row_id", "old"], revision_id=tx.revision, table_name=table.name, action="update"
        )
        now = tx.read(table, ["id", *names], id=changes["row_id"].unique()).rows_by_key(
            "id", named=True, unique=True
        )
        for row_id, text in changes.iter_rows():
            for name, old in json.loads(text).items():
                if name in names and row_id in now:
                    if table is schema.study and grows:
                        old = old or schema.QUESTIONS[0]
                    if old != now[row_id][name]:
                        (filled if old in (None, "") else overwritten).setdefault((table, name), []).append(
                            row_id
                        )
    if summary := _summary(tx, filled):
        log.info(f"This fills in {summary}.")
    summary = _summary(tx, overwritten)
    return summary and f"This changes {summary}, which would be scored or grouped anew."


def _summary(tx: Transaction, changed: dict[tuple[sa.Table, str], list[int]]) -> str | None:
    if not changed:
        return None
    trials = pl.concat(
        tx.query(_trials_of(tx, table, ids)).to_series() for (table, _), ids in changed.items()
    )
    response = schema.response
    counts = tx.query(
        sa.select(
            sa.func.count().label("answers"), sa.func.count(response.c.trial_id.distinct()).label("trials")
        ).where(tx.among(response.c.trial_id, trials.unique()), response.c.revision_id != tx.revision)
    )
    answers, trials = counts.row(0)
    names = " and ".join(dict.fromkeys(_NAMES.get(name, name.replace("_", " ")) for _, name in changed))
    counted = f"{trials:,} trial{'s' * (trials > 1)} with {answers:,} earlier answer{'s' * (answers > 1)}"
    return f"the {names} of {counted}" if answers else None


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
