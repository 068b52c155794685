"""Leaving listeners out of a study's results, and taking them back in. Their responses stay."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ...store import filters, schema
from ...store.errors import UserError, examples, unknown
from ...store.reader import Reader
from ...store.transaction import Transaction
from ..corpora.selection import COMPARISONS, as_numbers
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

    log_rows = tx.read(schema.exclusion, ["listener_id", "task", "reason"], listener_id=chosen["id"])
    standing = log_rows.unique(["listener_id", "task"], keep="last")
    changes = (
        chosen.rename({"id": "listener_id"})
        .join(pl.DataFrame({"task": [task] if task else schema.TASKS}), how="cross")
        .join(standing, on=["listener_id", "task"], how="left", maintain_order="left")
        .filter(pl.col("reason").ne_missing(pl.lit(reason, pl.String)))
        .with_columns(excluded=reason is not None, reason=pl.lit(reason, pl.String))
    )
    tx.insert(schema.exclusion, changes)
    changed = changes["key"].unique(maintain_order=True).to_list()
    return Excluded(changed, chosen.height - len(changed))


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
        if condition.is_numeric:
            compared = as_numbers(values["value"])
            passes = COMPARISONS[condition.operator](compared, condition.number)
        else:
            compared = values["value"].str.to_lowercase()
            among = compared.is_in([value.lower() for value in condition.values])
            passes = among if condition.operator == "=" else ~among
        judged = values.filter(compared.is_not_null())["listener_id"]
        if count := listeners.filter(~pl.col("id").is_in(judged.implode())).height:
            kind = "number" if condition.is_numeric else "value"
            log.warning(f"{count:,} listeners have no {kind} for {names[field]!r}, and are left as they are.")
        listeners = listeners.filter(pl.col("id").is_in(values.filter(passes)["listener_id"].implode()))
        if listeners.is_empty():
            raise UserError(
                f"No listener passes {' and '.join(map(repr, where))}. The values of {names[field]!r} are "
                f"{examples(values['value'].unique().sort(), 12)}."
            )
    return listeners
