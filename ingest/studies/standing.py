"""Who is excluded, by name or by a rule. The views work it out for themselves: this is for messages."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from ...store import filters, schema
from ...store.errors import examples
from ...store.reader import Reader
from ...store.tasks import TASKS
from ..readers.columns import LISTENER_ATTRIBUTE

log = logging.getLogger(__name__)

EVERY_TASK = None


class Entry(NamedTuple):
    """What one `exclude` said of a listener. Without a reason it lifts. A rule has `filters`."""

    task: str | None = EVERY_TASK
    reason: str | None = None
    filters: str | None = None


def standings(reader: Reader, study_id: int, task: str | None = EVERY_TASK) -> dict[str, list[Entry]]:
    """The entry in force for each listener's key in one task, or in each of them and those yet to come."""
    listeners = reader.read(schema.listener, ["id", "key"], study_id=study_id)
    said = [reader.read(schema.exclusion, listener_id=listeners["id"])]
    for rule in reader.read(schema.exclusion_rule, study_id=study_id).iter_slices(1):
        chosen = listeners
        for text in json.loads(rule["filters"].item()):
            chosen = chosen.filter(verdicts(reader, chosen["id"], filters.parse(text)))
        said.append(chosen.select(listener_id="id").join(rule, how="cross"))
    in_order = pl.concat([*said, pl.DataFrame(schema={"filters": pl.String})], how="diagonal").sort(
        "revision_id", pl.col("filters").is_null(), "id"
    )
    entries = defaultdict[int, list[Entry]](list)
    for listener_id, *entry in in_order.select("listener_id", *Entry._fields).iter_rows():
        entries[listener_id].append(Entry(*entry))
    tasks = [task] if task else [EVERY_TASK, *TASKS]
    return {key: [_latest(entries[each], name) for name in tasks] for each, key in listeners.iter_rows()}


def verdicts(reader: Reader, listener_ids: pl.Series, condition: filters.Condition) -> pl.Series:
    """Whether each listener passes a test of `listener.NAME`. It is null where they cannot be judged."""
    name = condition.field.removeprefix(LISTENER_ATTRIBUTE)
    stored = reader.read(
        schema.listener_attribute, ["listener_id", "value"], listener_id=listener_ids, name=name
    )
    listed = listener_ids.to_frame("listener_id").join(
        stored, on="listener_id", how="left", maintain_order="left"
    )
    return filters.passes(listed["value"], condition)


@contextmanager
def announcing_rules(reader: Reader, study_id: int) -> Iterator[None]:
    """Say whom the study's rules exclude, or no longer do, after a change to its listeners."""
    if reader.read(schema.exclusion_rule, ["id"], study_id=study_id).is_empty():
        yield
        return
    before = standings(reader, study_id)
    yield
    changed = defaultdict[tuple[str, str | None], dict[str, None]](dict)
    for key, now in standings(reader, study_id).items():
        for old, new in zip(before.get(key, [Entry()] * len(now)), now, strict=True):
            if old.reason != new.reason and (rule := new.filters or old.filters):
                changed[rule, new.reason][key] = None
    for (rule, reason), keys in changed.items():
        done = f"excluded ({reason})" if reason else "taken back in"
        where = " and ".join(json.loads(rule))
        log.warning(
            f"Listeners {done} by the study's rule for {where}: {len(keys):,} ({examples(keys, 10)})."
        )


def _latest(entries: Iterable[Entry], task: str | None) -> Entry:
    return [Entry(), *(entry for entry in entries if entry.task in (task, EVERY_TASK))][-1]
