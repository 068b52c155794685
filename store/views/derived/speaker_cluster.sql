-- The clusters that tie points with a speaker in common, as `analysis/shared_speakers.py` explains them.
-- A `main` cluster is one of a pair's speakers, or the first of a lineup or sort. A `voice` is any of the latter's.
-- A cluster of two speakers has a `sign` of −1: it takes away the ties that would otherwise count twice.
WITH heard AS (
    SELECT point_id, unnest(speakers) AS speaker_id, speakers[1] AS first_id, len(speakers) AS voices
    FROM derived.point_speakers
)
SELECT point_id, cluster.*
FROM (
    SELECT point_id, unnest([
        CASE WHEN voices <= 2 OR speaker_id = first_id THEN
            {'kind': 'main', 'sign': 1, 'speaker_id': speaker_id, 'partner_id': speaker_id} END,
        CASE WHEN voices = 2 AND speaker_id <> first_id THEN {
            'kind': 'main', 'sign': -1,
            'speaker_id': least(speaker_id, first_id), 'partner_id': greatest(speaker_id, first_id)
        } END,
        CASE WHEN voices > 2 THEN {'kind': 'voice', 'sign': 1, 'speaker_id': speaker_id, 'partner_id': speaker_id} END,
        CASE WHEN voices > 2 THEN {'kind': 'voice', 'sign': -1, 'speaker_id': speaker_id, 'partner_id': first_id} END
    ]) AS cluster
    FROM heard
)
WHERE cluster IS NOT NULL
