"""Listeners' answers in any task, as the likeness of pairs of recordings."""

import polars as pl

from ...store.errors import UserError, unknown
from ...store.folder import Store
from ...store.quoting import literal
from ...store.snapshot.attach import attach
from ...store.tasks import TASKS


def pair_answers(store: Store, study: str, task: str | None = None) -> pl.DataFrame:
    """A row for each answer that counts and each pair that it judged, from `low` to `high` id.

    `listener`, `item` and `speakers` are those of its trial, as `Clusters` takes them.
    The views say what an answer means and whose answers count, so this reads the snapshot.
    Raises UserError for an unknown task, and where there is no such answer.
    """
    if task is not None and task not in TASKS:
        raise unknown("task", task, TASKS)
    tasks = ", ".join(map(literal, [task] if task else TASKS))
    store.publish()
    with attach(store.snapshot) as snapshot:
        answers = snapshot.sql(
            "SELECT task, listener_id AS listener, item_id AS item, likeness AS value, "
            "least(a_id, b_id) AS low, greatest(a_id, b_id) AS high, speakers "
            "FROM derived.pair_likeness LEFT JOIN derived.point_speakers USING (point_id) "
            f"WHERE study = {literal(study)} AND task IN ({tasks}) "
            "AND a_id <> b_id AND likeness IS NOT NULL ORDER BY response_id, low, high"
        ).pl()
    if answers.is_empty():
        raise UserError(
            f"Study {study!r} has no {f'{task} ' if task else ''}answers that count and whose stimuli are "
            "known. Load some with `earwitness ingest responses`."
        )
    return answers
