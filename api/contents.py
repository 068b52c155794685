"""An overview of a store. Vectors and failures are not in the snapshot, so they come from the database."""

from ..store.glance import Rows, glance
from .snapshot import Snapshot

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
        SELECT system, scale, coalesce(model || ', ' || backend, backend, 'imported') AS source
        FROM systems ORDER BY system""",
}
_PRIVATE = {
    "Models": """
        SELECT name AS model, dimensions,
            (SELECT count(*) FROM embedding WHERE model_id = model.id) AS vectors
        FROM model ORDER BY name""",
    "Trained here": "SELECT name, kind FROM trained ORDER BY name",
    "Audio that failed": """
        SELECT corpus.name AS corpus, job, count(*) AS files, min(subject || ': ' || reason) AS example
        FROM failure JOIN corpus ON corpus.id = corpus_id GROUP BY corpus.name, job ORDER BY 1, 2""",
    "Latest batches": """
        SELECT id AS batch, command, started_at, coalesce(undone_at, '') AS undone_at
        FROM batch ORDER BY id DESC LIMIT 10""",
}


def contents(snapshot: Snapshot) -> dict[str, Rows]:
    """Small tables under their titles."""
    with snapshot.cursor() as cursor:
        found = {title: cursor.sql(query) for title, query in _PUBLISHED.items()}
        tables: dict[str, Rows] = {title: (rows.columns, rows.fetchall()) for title, rows in found.items()}
    return tables | {title: glance(snapshot.folder, query) for title, query in _PRIVATE.items()}
