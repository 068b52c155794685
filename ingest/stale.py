"""Removing what was computed from audio, members, vectors, speakers or scores that were since replaced."""

import json
import logging

import polars as pl
import sqlalchemy as sa

from ..store import schema
from ..store.transaction import Transaction

log = logging.getLogger(__name__)


def drop_results(transaction: Transaction, utterance_ids: pl.Series) -> dict[str, int]:
    """Delete these utterances' vectors and measurements and all that followed, and count them by kind."""
    if utterance_ids.is_empty():
        return {}
    ids = with_their_enrolments(transaction, utterance_ids)
    dropped = {}
    for name, table in (("vectors", schema.embedding), ("measurements", schema.measurement)):
        rows = transaction.read(table, ["id"], utterance_id=ids)["id"]
        transaction.delete(table, rows)
        dropped[name] = len(rows)
    return {name: count for name, count in (dropped | drop_comparisons(transaction, ids)).items() if count}


def with_their_enrolments(transaction: Transaction, utterance_ids: pl.Series) -> pl.Series:
    owners = transaction.read(schema.enrolment_member, ["enrolment_id"], utterance_id=utterance_ids)
    return pl.concat([utterance_ids, owners["enrolment_id"]]).unique()


def drop_comparisons(transaction: Transaction, ids: pl.Series, model_id: int | None = None) -> dict[str, int]:
    """Delete the computed scores and twin pairs that involve these utterances. Imported scores stay."""
    score, system = schema.score, schema.system
    computed = system.c.model_id.is_not(None) if model_id is None else system.c.model_id == model_id
    involved = transaction.among(score.c.a_id, ids) | transaction.among(score.c.b_id, ids)
    scores = transaction.query(
        sa.select(score.c.id).select_from(score.join(system)).where(computed, involved)
    )
    transaction.delete(score, scores["id"])
    return {"scores": scores.height, "twin pairs": _drop_twins(transaction, ids, model_id)}


def drop_relabelled(transaction: Transaction, ids: pl.Series) -> dict[str, int]:
    """Delete the twin pairs and calibrations that took these utterances for another speaker's."""
    if ids.is_empty():
        return {}
    score, calibrated = schema.score, _calibrated(transaction)
    involved = transaction.among(score.c.a_id, ids) | transaction.among(score.c.b_id, ids)
    studies = sa.select(score.c.study_id).where(score.c.system_id.in_(calibrated), involved).distinct()
    scores = transaction.read(
        score, ["id"], study_id=transaction.query(studies)["study_id"], system_id=list(calibrated)
    )
    transaction.delete(score, scores["id"])
    dropped = {"calibrated scores": scores.height, "twin pairs": _drop_twins(transaction, ids, None)}
    return {name: count for name, count in dropped.items() if count}


def drop_calibrations(transaction: Transaction, study_id: int, system_id: int) -> None:
    """Delete a study's scores that were calibrated from a system whose own have changed, and say so."""
    for system in (system for system, source in _calibrated(transaction).items() if source == system_id):
        ids = transaction.read(schema.score, ["id"], study_id=study_id, system_id=system)["id"]
        if len(ids):
            transaction.delete(schema.score, ids)
            log.warning(f"Removed {len(ids):,} scores calibrated from the old ones. Run `calibrate` again.")
            drop_calibrations(transaction, study_id, system)


def _calibrated(transaction: Transaction) -> dict[int, int]:
    """The source of each calibrated system."""
    systems = transaction.read(schema.system, ["id", "settings"]).drop_nulls().iter_rows()
    return {system: source for system, text in systems if (source := json.loads(text).get("calibrates"))}


def _drop_twins(transaction: Transaction, ids: pl.Series, model_id: int | None) -> int:
    twin, member = schema.twin, schema.twin_member
    of_model = sa.true() if model_id is None else twin.c.model_id == model_id
    select = sa.select(twin.c.id).select_from(twin.join(member)).distinct()
    twins = transaction.query(select.where(of_model, transaction.among(member.c.utterance_id, ids)))["id"]
    transaction.delete(member, transaction.read(member, ["id"], twin_id=twins)["id"])
    transaction.delete(twin, twins)
    return len(twins)


def drop_unused(transaction: Transaction, table: sa.Table, ids: pl.Series) -> None:
    """Delete those of these rows that nothing refers to any more."""
    ids = ids.drop_nulls().unique()
    for other in schema.metadata.tables.values():
        for reference in other.foreign_keys:
            if reference.column.table is table and len(ids):
                name = reference.parent.name
                ids = ids.filter(~ids.is_in(transaction.read(other, [name], **{name: ids})[name].implode()))
    transaction.delete(table, ids)
