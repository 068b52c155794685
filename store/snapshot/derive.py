"""Recomputing the snapshot's stored relations, for the studies and systems that gained rows.

A relation says what outdates it: `trials`, `responses`, `scores` or `anything`. New trials outdate
all of them. Those that follow `scores` are computed for one study and system at a time, which bounds
the memory. In their SQL, `$studies` and `$system` are the ids being recomputed.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from ...analysis.detection import equal_error_threshold, evaluate, roc
from ..filters import parse
from ..quoting import literal, quote
from . import catalog
from .catalog import View
from .selects import decisions, select

RATIO_SCALES = ("llr", "log10_lr", "lr")

_NEW_TRIALS = """
    SELECT study_id FROM raw.trial WHERE revision_id > {since}
    UNION SELECT study_id FROM raw.trial
    WHERE id IN (SELECT trial_id FROM raw.trial_item WHERE revision_id > {since})
"""
_NEW_RESPONSES = """
    SELECT study_id FROM raw.listener WHERE id IN (
        SELECT listener_id FROM raw.response WHERE revision_id > {since}
        UNION SELECT listener_id FROM raw.exclusion WHERE revision_id > {since}
        UNION SELECT listener_id FROM raw.response
        WHERE id IN (SELECT response_id FROM raw.placement WHERE revision_id > {since})
    )
"""
_RULES_TO_APPLY = """
    SELECT study_id FROM raw.exclusion_rule WHERE revision_id > {since} OR study_id IN (
        SELECT study_id FROM raw.listener WHERE revision_id > {since}
        OR id IN (SELECT listener_id FROM raw.listener_attribute WHERE revision_id > {since})
    )
"""
_FIRST_LISTENERS = "SELECT study_id FROM raw.listener GROUP BY study_id HAVING min(revision_id) > {since}"


def scoped(sql: str, studies: Iterable[int], system: int) -> str:
    """A stored relation's SQL for some studies and a system."""
    return sql.replace("$studies", ", ".join(map(str, studies))).replace("$system", str(system))


def derive(connection: DuckDBPyConnection, since: int) -> None:
    """Recompute what the revisions after `since` outdated."""

    def studies(*selects: str) -> dict[int, str]:
        ids = " UNION ".join(selects).format(since=since)
        return dict(connection.execute(f"SELECT id, name FROM raw.study WHERE id IN ({ids})").fetchall())

    changed = {"trials": studies(_NEW_TRIALS), "responses": studies(_NEW_TRIALS, _NEW_RESPONSES)}
    for study_id, study in studies(_RULES_TO_APPLY).items():
        _match_rules(connection, study_id)
        changed["responses"][study_id] = study
    whole = ", ".join(map(str, [0, *changed["trials"], *studies(_FIRST_LISTENERS)]))
    systems = connection.execute(
        "SELECT s.id, s.name, y.id, y.name, y.scale FROM raw.study AS s, raw.system AS y "
        "WHERE (s.id, y.id) IN "
        f"(SELECT study_id, system_id FROM raw.score WHERE revision_id > {since} OR study_id IN ({whole}))"
    ).fetchall()
    changed["anything"] = changed["responses"] | {study_id: study for study_id, study, *_ in systems}

    for view in catalog.relations().values():
        if view.stored == "scores":
            for study_id, study, system_id, system, _ in systems:
                _refresh(connection, view, {study_id: study}, system_id, f"system = {literal(system)}")
        elif view.stored and changed[view.stored]:
            _refresh(connection, view, changed[view.stored])
    for _, study, _, system, scale in systems:
        _evaluate(connection, study, system, scale)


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
    system: int = 0,
    only: str = "true",
) -> None:
    these = f"study IN ({', '.join(map(literal, studies.values()))}) AND {only}"
    order = f"ORDER BY {', '.join(map(quote, view.order))}" if view.order else ""
    rows = scoped(select(view), studies, system)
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
