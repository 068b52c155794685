-- The clusters that tie points with a speaker in common, as `analysis/shared_speakers.py` explains them.
-- A `main` cluster is one of a pair's speakers, or the first of a lineup or sort. A `voice` is any of the latter's.
-- `two_voices` are any two of them. A cluster with a `sign` of −1 takes away ties that would otherwise count twice:
-- those of both speakers of a pair, and those of lineups with the same first speaker.
WITH heard AS (
    SELECT point_id, unnest(speakers) AS speaker_id, speakers[1] AS first_id, len(speakers) AS voices
    FROM derived.point_speakers
)
SELECT point_id, cluster.*, NULL AS first_id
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
UNION ALL
SELECT point_id, 'two_voices', sign, one.speaker_id, other.speaker_id, if(sign = -1, one.first_id, NULL)
FROM (FROM heard WHERE voices > 2) AS one
JOIN (FROM heard WHERE voices > 2) AS other USING (point_id)
CROSS JOIN (VALUES (1), (-1)) AS signs (sign)
WHERE one.speaker_id < other.speaker_id
