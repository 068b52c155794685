"""Leaving listeners out of a study's results, and taking them back in. Their responses stay."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...store import filters, schema
from ...store.errors import UserError, examples, unknown
from ...store.reader import Reader
from ...store.tasks import TASKS
from ...store.transaction import Transaction
from ..readers.columns import LISTENER_ATTRIBUTE
from ..readers.headers import attribute_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Excluded:
    """The keys of the listeners whose standing changed, and the number who already stood so."""

    changed: list[str]
    unchanged: int


def set_exclusions(
    tx: Transaction,
    study: str,
    keys: Sequence[str],
    where: Sequence[str],
    task: str | None,
    reason: str | None,
) -> Excluded:
    """Exclude the listeners for this reason or, without one, lift their exclusion, in one task or all.

    They are those with these `keys`, or else those whose attributes pass every filter in `where`.
    Raises UserError for an unknown study, listener or attribute, and for filters that nobody passes.
    """
    listeners = tx.read(schema.listener, ["id", "key"], study_id=tx.named(schema.study, study)["id"])
    if missing := [key for key in keys if key not in listeners["key"]]:
        raise unknown("listener", missing[0], listeners["key"])
    chosen = listeners.filter(pl.col("key").is_in(list(keys))) if keys else _passing(tx, listeners, where)

    entries = tx.read(schema.exclusion, ["listener_id", "task", "reason"], listener_id=chosen["id"])
    standing = (
        chosen.select("key", listener_id="id")
        .join(pl.DataFrame({"_task": [task] if task else [*TASKS, None]}), how="cross")
        .join(entries, on="listener_id", how="left", maintain_order="left_right")
        .group_by("listener_id", "key", "_task", maintain_order=True)
        .agg(pl.col("reason").filter(pl.col("task").is_null() | (pl.col("task") == pl.col("_task"))).last())
    )
    changes = standing.filter(pl.col("reason").ne_missing(pl.lit(reason, pl.String)))
    changes = changes.select("listener_id", "key").unique(maintain_order=True)
    tx.insert(
        schema.exclusion,
        changes.with_columns(task=pl.lit(task), excluded=reason is not None, reason=pl.lit(reason)),
    )
    return Excluded(changes["key"].to_list(), chosen.height - changes.height)


def _passing(reader: Reader, listeners: pl.DataFrame, where: Sequence[str]) -> pl.DataFrame:
    stored = reader.read(
        schema.listener_attribute, ["listener_id", "name", "value"], listener_id=listeners["id"]
    )
    names = {attribute_name(name): name for name in stored["name"].unique()}
    for text in where:
        condition = filters.parse(text)
        field = attribute_name(condition.field).removeprefix(LISTENER_ATTRIBUTE)
        if field not in names:
            raise unknown("listener attribute", condition.field, names.values())
        values = stored.filter(name=names[field])
        theirs = listeners.join(
            values, left_on="id", right_on="listener_id", how="left", maintain_order="left"
        )
        verdicts = filters.passes(theirs["value"], replace(condition, field=LISTENER_ATTRIBUTE + field))
        if count := verdicts.null_count():
            kind = "number" if condition.is_numeric else "value"
            log.warning(f"{count:,} listeners have no {kind} for {names[field]!r}, and are left as they are.")
        listeners = listeners.filter(verdicts)
        if listeners.is_empty():
            raise UserError(
                f"No listener passes {' and '.join(map(repr, where))}. The values of {names[field]!r} are "
                f"{examples(values['value'].unique().sort(), 12)}."
            )
    return listeners
