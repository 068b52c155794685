"""An overview of a store. Vectors and failures are not in the snapshot, so they come from the database."""

import polars as pl
import sqlalchemy as sa

from ..store import schema
from ..store.folder import Store
from .snapshot import Snapshot

LATEST = 10

_PUBLISHED = {
    "Corpora": """
        SELECT corpus, speaker_count AS speakers, utterance_count AS utterances, with_audio,
            duration_s / 3600 AS hours
        FROM corpora ORDER BY corpus""",
    "Studies": """
        SELECT study, trial_count AS trials, listener_count AS listeners,
            (SELECT count(DISTINCT listener) FROM exclusions AS x WHERE x.study = s.study) AS excluded,
            response_count AS responses, score_count AS scores
        FROM studies AS s ORDER BY study""",
    "Systems": """
        SELECT system, scale, coalesce(model || ', ' || backend, 'imported') AS source
        FROM systems ORDER BY system""",
}


def contents(store: Store, snapshot: Snapshot) -> dict[str, pl.DataFrame]:
    """Small tables under their titles."""
    model, failure, trained, batch = schema.model, schema.failure, schema.trained, schema.batch
    vectors = sa.select(sa.func.count()).where(schema.embedding.c.model_id == model.c.id).scalar_subquery()
    private = {
        "Models": sa.select(
            model.c.name.label("model"), model.c.dimensions, vectors.label("vectors")
        ).order_by("model"),
        "Trained here": sa.select(trained.c.name, trained.c.kind).order_by("name"),
        "Audio that failed": sa.select(
            schema.corpus.c.name.label("corpus"),
            failure.c.job,
            sa.func.count().label("files"),
            sa.func.min(failure.c.subject + ": " + failure.c.reason).label("example"),
        )
        .join_from(failure, schema.corpus)
        .group_by(schema.corpus.c.name, failure.c.job),
        "Latest batches": sa.select(
            batch.c.id.label("batch"),
            batch.c.command,
            batch.c.started_at,
            sa.func.coalesce(batch.c.undone_at, "").label("undone_at"),
        )
        .order_by(batch.c.id.desc())
        .limit(LATEST),
    }
    tables = {title: snapshot.frame(query) for title, query in _PUBLISHED.items()}
    with store.reading() as reader:
        return tables | {title: reader.query(select) for title, select in private.items()}
