-- The distinct, known speakers of each point that has a response, with a lineup's probe first.
-- A sort as a whole is here too, under its trial's id and with its target first.
WITH answered AS NOT MATERIALIZED (
    SELECT * FROM derived.comparison WHERE trial_id IN (SELECT trial_id FROM raw.response)
),
heard AS (
    SELECT point_id, coalesce(speaker_a_id, target_id) AS speaker_id, -1 AS position FROM answered
    UNION ALL
    SELECT point_id, speaker_b_id, 0 FROM answered
    UNION ALL
    SELECT trial_id, target_id, -1 FROM answered WHERE comparison_id <> trial_id
    UNION ALL
    SELECT coalesce(whole.point_id, i.trial_id), u.speaker_id, i.position
    FROM raw.trial_item AS i
    LEFT JOIN (SELECT * FROM derived.comparison WHERE b_id IS NULL) AS whole ON whole.comparison_id = i.trial_id
    JOIN raw.utterance AS u ON u.id = i.utterance_id
    WHERE i.trial_id IN (SELECT trial_id FROM raw.response)
)
SELECT point_id, list(speaker_id ORDER BY position, speaker_id) AS speakers
FROM (SELECT point_id, speaker_id, min(position) AS position FROM heard WHERE speaker_id IS NOT NULL GROUP BY ALL)
GROUP BY point_id
