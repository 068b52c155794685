"""Leaving listeners out of a study's results, and taking them back in. Their responses stay."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...store import filters, schema
from ...store.errors import UserError, examples, unknown
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..readers.columns import LISTENER_ATTRIBUTE
from ..readers.headers import attribute_name
from .standing import standings, verdicts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Excluded:
    """The keys of the listeners whose standing changed, and the number who already stood so."""

    changed: list[str]
    unchanged: int


def exclude_named(
    tx: Transaction, study: str, keys: Sequence[str], task: str | None, reason: str | None
) -> Excluded:
    """Exclude listeners for this reason or, without one, lift their exclusion, in one task or all.

    Raises UserError for an unknown study or listener.
    """
    study_id = tx.named(schema.study, study)["id"]
    listeners = tx.read(schema.listener, ["id", "key"], study_id=study_id)
    if missing := [key for key in keys if key not in listeners["key"]]:
        raise unknown("listener", missing[0], listeners["key"])
    chosen = _compared(tx, study_id, listeners.filter(pl.col("key").is_in(list(keys))), task, reason)
    # A named listener gets an entry even where a rule already covers them, since the rule may be lifted.
    rows = chosen.filter(pl.col("changes") | pl.col("by_rule")).rename({"id": "listener_id"})
    tx.insert(
        schema.exclusion,
        rows.with_columns(task=pl.lit(task), excluded=reason is not None, reason=pl.lit(reason)),
    )
    return _account(chosen)


def exclude_passing(
    tx: Transaction, study: str, where: Sequence[str], task: str | None, reason: str | None
) -> Excluded:
    """Like `exclude_named`, for the listeners who pass every filter, now or later.

    Raises UserError for an unknown study or attribute, and for a value that nobody has.
    """
    study_id = tx.named(schema.study, study)["id"]
    listeners = tx.read(schema.listener, ["id", "key"], study_id=study_id)
    stored = tx.read(schema.listener_attribute, ["name", "value"], listener_id=listeners["id"]).unique()
    conditions = [_of_attribute(filters.parse(text), stored["name"].unique()) for text in where]
    spelt = json.dumps([str(condition) for condition in conditions], ensure_ascii=False)
    rules = tx.read(schema.exclusion_rule, ["filters", "task", "reason"], study_id=study_id)

    chosen = listeners
    for condition in conditions:
        name = condition.field.removeprefix(LISTENER_ATTRIBUTE)
        passes = verdicts(tx, listeners["id"], condition)
        if condition.operator == "=" and not passes.any() and spelt not in rules["filters"]:
            raise UserError(
                f"No listener passes {str(condition)!r}. The values of {name!r} are "
                f"{examples(stored.filter(name=name)['value'].sort(), 12)}."
            )
        if count := passes.null_count():
            kind = "number" if condition.is_numeric else "value"
            log.warning(f"{count:,} listeners have no {kind} for {name!r}, and are left as they are.")
        chosen = chosen.join(listeners.filter(passes), on="id", how="semi", maintain_order="left")
    chosen = _compared(tx, study_id, chosen, task, reason)
    if chosen["changes"].any() or rules.filter(filters=spelt).tail(1).rows() != [(spelt, task, reason)]:
        rule = {"study_id": study_id, "filters": spelt, "task": task, "reason": reason}
        tx.insert(schema.exclusion_rule, pl.DataFrame([rule]))
    return _account(chosen)


def _of_attribute(condition: filters.Condition, stored: pl.Series) -> filters.Condition:
    names = {attribute_name(name): name for name in stored}
    field = attribute_name(condition.field).removeprefix(LISTENER_ATTRIBUTE)
    if field not in names:
        raise unknown("listener attribute", condition.field, names.values())
    return replace(condition, field=LISTENER_ATTRIBUTE + names[field])


def _compared(
    reader: Reader, study_id: int, listeners: pl.DataFrame, task: str | None, reason: str | None
) -> pl.DataFrame:
    """Add whether this `changes` each listener's standing, and whether they now have it `by_rule`."""
    everyone = standings(reader, study_id, task)
    standing = [everyone[key] for key in listeners["key"]]
    return listeners.with_columns(
        changes=pl.Series([any(e.reason != reason for e in held) for held in standing], dtype=pl.Boolean),
        by_rule=pl.Series([any(e.filters for e in held) for held in standing], dtype=pl.Boolean),
    )


def _account(chosen: pl.DataFrame) -> Excluded:
    changed = chosen.filter("changes")["key"].to_list()
    return Excluded(changed, chosen.height - len(changed))
