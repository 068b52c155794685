"""Recomputing the snapshot's stored relations, for the studies and systems that changed.

A relation says what outdates it: `trials`, `responses`, `scores` or `anything`. New trials outdate
all of them. Those that follow `scores` are computed for one study and system at a time, which bounds
the memory. In their SQL, `$studies` and `$system` are the ids being recomputed. One that follows
`anything` has rows for each system too.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from itertools import groupby
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from ...analysis.detection import equal_error_threshold, evaluate, roc
from ..filters import Condition, parse, predicate
from ..quoting import literal, quote
from . import catalog
from .catalog import View
from .outdated import Outdated
from .selects import decisions, select

RATIO_SCALES = ("llr", "log10_lr", "lr")


def scoped(sql: str, studies: Iterable[int], system: int) -> str:
    """A stored relation's SQL for some studies and a system."""
    return sql.replace("$studies", ", ".join(map(str, studies))).replace("$system", str(system))


def derive(connection: DuckDBPyConnection, outdated: Outdated) -> None:
    """Recompute what is outdated, in the studies and systems that still exist."""

    def named(ids: Iterable[int]) -> dict[int, str]:
        return dict(
            connection.execute(f"SELECT id, name FROM raw.study WHERE id IN ({_listed(ids)})").fetchall()
        )

    @cache
    def systems(cause: str) -> list[tuple[int, str, int, str, str]]:
        return connection.execute(
            "SELECT s.id, s.name, y.id, y.name, y.scale FROM raw.study AS s, raw.system AS y "
            f"WHERE {_stale(outdated, cause)} "
            "AND EXISTS (FROM raw.score WHERE study_id = s.id AND system_id = y.id) ORDER BY s.id"
        ).fetchall()

    for study_id in named(outdated.rules):
        _match_rules(connection, study_id)
    for view in catalog.relations().values():
        if view.stored == "scores":
            for study_id, study, system_id, system, _ in systems(view.stored):
                _refresh(connection, view, {study_id: study}, {"system": [system]}, system_id)
        elif view.stored == "anything":
            for (study_id, study), rows in groupby(systems(view.stored), lambda row: row[:2]):
                _refresh(connection, view, {study_id: study}, {"system": [row[3] for row in rows]})
        elif view.stored and (studies := named(outdated.studies(view.stored))):
            if "speaker" not in view.by or outdated.speakers is None:
                _refresh(connection, view, studies)
            elif outdated.speakers:
                _refresh(connection, view, studies, {"speaker": outdated.speakers})
    for _, study, _, system, scale in systems("scores"):
        _evaluate(connection, study, system, scale)


def keep_the_rest(connection: DuckDBPyConnection, outdated: Outdated) -> None:
    """Copy from the `last` snapshot the stored rows that still hold."""
    causes = {view.name: view.stored for view in catalog.relations().values() if view.stored}
    for name, cause in (causes | {"detection": "scores"}).items():
        if cause in ("scores", "anything"):
            pairs = "SELECT s.name, y.name FROM last.raw.study AS s, last.raw.system AS y"
            holds = f"(study, system) IN ({pairs} WHERE NOT {_stale(outdated, cause)})"
        else:
            changed = _listed(outdated.studies(cause))
            holds = f"study IN (SELECT name FROM last.raw.study WHERE id NOT IN ({changed}))"
        connection.execute(f"INSERT INTO derived.{name} FROM last.derived.{name} WHERE {holds}")
    rules = f"SELECT id FROM raw.exclusion_rule WHERE study_id NOT IN ({_listed(outdated.rules)})"
    connection.execute(
        f"INSERT INTO derived.rule_match FROM last.derived.rule_match WHERE rule_id IN ({rules})"
    )


def _listed(ids: Iterable[int]) -> str:
    """No row has the id 0, which keeps the list from being empty."""
    return ", ".join(map(str, [0, *ids]))


def _stale(outdated: Outdated, cause: str) -> str:
    """The test of whether a study `s` and a system `y` are outdated."""
    pairs = ", ".join(map(str, [(0, 0), *outdated.systems]))
    return f"(s.id IN ({_listed(outdated.studies(cause))}) OR (s.id, y.id) IN ({pairs}))"


def _match_rules(connection: DuckDBPyConnection, study_id: int) -> None:
    """Note which listeners pass the filters of each of a study's `exclude --where`."""
    listeners = f"(SELECT id AS listener_id, key AS listener FROM raw.listener WHERE study_id = {study_id})"
    rules = connection.execute(f"SELECT id, filters FROM raw.exclusion_rule WHERE study_id = {study_id}")
    for rule, texts in rules.fetchall():
        passing = decisions([parse(text) for text in json.loads(texts)], source=listeners)
        connection.execute(
            f"DELETE FROM derived.rule_match WHERE rule_id = {rule}; "
            f"INSERT INTO derived.rule_match SELECT {rule}, listener_id FROM ({passing})"
        )


def _refresh(
    connection: DuckDBPyConnection,
    view: View,
    studies: Mapping[int, str],
    only: Mapping[str, Sequence[str]] = {},
    system: int = 0,
) -> None:
    keys = {"study": studies.values(), **only}
    wanted = [Condition(key, "=", tuple(values), exact=True) for key, values in keys.items()]
    these = " AND ".join(predicate(condition.field, condition) for condition in wanted)
    order = f"ORDER BY {', '.join(map(quote, view.order))}" if view.order else ""
    rows = scoped(select(view, wanted=wanted), studies, system)
    connection.execute(
        f"DELETE FROM derived.{view.name} WHERE {these}; "
        f"INSERT INTO derived.{view.name} SELECT * FROM ({rows}\n) WHERE {these} {order}"
    )


def _evaluate(connection: DuckDBPyConnection, study: str, system: str, scale: str) -> None:
    these = f"study = {literal(study)} AND system = {literal(system)}"
    known = connection.sql(
        f"SELECT likeness, is_target FROM derived.pair_score WHERE {these} AND counted AND truth IS NOT NULL"
    ).pl()
    scored = known.drop_nulls("likeness")
    result = evaluate(*scored.drop_nulls().iter_columns(), llr=scale in RATIO_SCALES)
    row = {"study": study, "system": system, "unscored": known.height - scored.height}
    row |= asdict(result) | _against_spoofs(scored)
    ordered = pl.DataFrame([row]).select(catalog.view("system_performance").columns.keys())
    connection.execute(f"DELETE FROM derived.detection WHERE {these}")
    connection.from_arrow(ordered.to_arrow()).insert_into("derived.detection")


def _against_spoofs(scored: pl.DataFrame) -> dict[str, Any]:
    """`scored` has the `likeness` of each pair, and an `is_target` that is null for a spoof."""
    spoofs = scored.filter(pl.col("is_target").is_null())["likeness"]
    if spoofs.is_empty():
        return {"spoofs": 0, "spoof_eer": None, "spoof_accept_rate": None}
    threshold = equal_error_threshold(roc(*scored.drop_nulls().iter_columns()))
    with_targets = scored.remove(is_target=False).fill_null(False)
    return {
        "spoofs": len(spoofs),
        "spoof_eer": evaluate(*with_targets.iter_columns()).eer,
        "spoof_accept_rate": None if threshold is None else (spoofs >= threshold).mean(),
    }
