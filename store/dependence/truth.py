"""Keeps stated truths in step with speakers that become known later, and answers with their lineups."""

import polars as pl
import sqlalchemy as sa

from .. import schema
from ..errors import Contradiction
from ..tasks import TASKS
from ..transaction import Transaction


def check_stated_truths(transaction: Transaction) -> None:
    """Raises Contradiction where speakers now deny a trial's stated truth. Replacing drops that truth."""
    trial, item = schema.trial, schema.trial_item
    a, b = schema.utterance.alias(), schema.utterance.alias()
    same = a.c.speaker_id == b.c.speaker_id
    described = sa.select(
        trial.c.id, schema.study.c.name, a.c.key.label("a"), b.c.key.label("b")
    ).select_from(
        trial.join(schema.study, schema.study.c.id == trial.c.study_id).join(a, a.c.id == trial.c.a_id)
    )
    pairs = described.join(b, b.c.id == trial.c.b_id).where(
        trial.c.truth.in_(("same", "different")), same != (trial.c.truth == "same")
    )
    lineups = (
        described.join(item, item.c.trial_id == trial.c.id)
        .join(b, b.c.id == item.c.utterance_id)
        .where(same != (trial.c.target_position == item.c.position))
    )
    # In a forced choice, two voices share a speaker just where neither is the odd one.
    other = item.alias()
    triplets = (
        sa.select(*described.selected_columns)
        .select_from(trial.join(schema.study).join(item).join(other, other.c.trial_id == trial.c.id))
        .join(a, a.c.id == item.c.utterance_id)
        .join(b, b.c.id == other.c.utterance_id)
        .where(
            trial.c.task.in_([task.name for task in TASKS.values() if task.forced_choice]),
            item.c.position < other.c.position,
            same == trial.c.target_position.in_([item.c.position, other.c.position]),
        )
    )
    for column, select in (("truth", pairs), ("target_position", lineups), ("target_position", triplets)):
        wrong = transaction.query(select).unique("id", maintain_order=True)
        if wrong.height and not transaction.replace:
            row = wrong.row(0, named=True)
            raise Contradiction(
                f"These speakers contradict the {column} stated for {wrong.height:,} stored trials, such as "
                f"that of {row['a']!r} and {row['b']!r} in study {row['name']!r}. Correct the speakers or, "
                "if the trials are wrong, run the command again with --replace."
            )
        transaction.update(trial, wrong.select("id", pl.lit(None).alias(column)))


def check_lineup_sizes(transaction: Transaction) -> None:
    """Raises Contradiction where a lineup has lost a position that an answer picked, or played."""
    trial, response, listen = schema.trial, schema.response, schema.listen
    answers = sa.select(trial.c.key, trial.c.lineup_size, response.c.id).join_from(response, trial)
    picked = answers.where(response.c.choice > trial.c.lineup_size)
    played = answers.join(listen).where(listen.c.position > trial.c.lineup_size)
    wrong = pl.concat(map(transaction.query, (picked, played))).unique(maintain_order=True)
    if wrong.height:
        key, size, _ = wrong.row(0)
        raise Contradiction(
            f"The lineup {key!r} would have {size} voices, but stored answers pick or play a later one "
            f"({wrong.height:,} in all). Nothing was changed. Correct the lineup, or first those answers."
        )
