"""A study's lists, of which each listener gets one. A trial without a list is in all of them."""

from collections.abc import Iterable

import sqlalchemy as sa

from ...store import schema
from ...store.errors import UserError, examples
from ...store.reader import Reader


def stored_lists(reader: Reader, study_id: int) -> list[tuple[str, str]]:
    """Each task with each list that its trials are in."""
    trial, attribute = schema.trial, schema.trial_attribute
    select = sa.select(trial.c.task, attribute.c.value).join_from(attribute, trial).distinct()
    return reader.query(select.where(trial.c.study_id == study_id, attribute.c.name == "list")).rows()


def require_matching_lists(study: str, listed: Iterable[tuple[str, str | None]]) -> None:
    """Raises UserError if a task has some of the lists and lacks others, whose listeners would miss it."""
    lists: dict[str, set[str]] = {}
    for task, name in listed:
        if name:
            lists.setdefault(task, set()).add(name)
    if len(set(map(frozenset, lists.values()))) > 1:
        each = "; ".join(f"{task} has {examples(sorted(names))}" for task, names in sorted(lists.items()))
        raise UserError(
            f"The tasks of study {study!r} need the same lists, as a listener keeps one throughout: {each}. "
            "Give each design the same --lists, or leave it out for trials that everyone hears."
        )
