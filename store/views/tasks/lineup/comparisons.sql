/* inputs.trial = "*" */
-- The target is wherever the probe's speaker is. Where the speakers leave that open, the stated truth holds.
SELECT
    t.id AS comparison_id, t.*,
    coalesce(found.positions, CASE WHEN t.target_position > 0 THEN [t.target_position] END) AS target_positions,
    CASE
        WHEN found.positions IS NOT NULL THEN true
        WHEN found.all_known THEN false
        ELSE coalesce(t.target_position > 0, t.truth = 'same')
    END AS has_target
FROM $trial AS t
LEFT JOIN (
    SELECT
        i.trial_id,
        list(i.position ORDER BY i.position) FILTER (voice.speaker_id = probe.speaker_id) AS positions,
        count(voice.speaker_id = probe.speaker_id) = count(*) AS all_known
    FROM $trial AS t
    JOIN raw.utterance AS probe ON probe.id = t.a_id
    JOIN raw.trial_item AS i ON i.trial_id = t.id
    JOIN raw.utterance AS voice ON voice.id = i.utterance_id
    WHERE t.task = 'lineup'
    GROUP BY i.trial_id
) AS found ON found.trial_id = t.id
WHERE t.task = 'lineup'
