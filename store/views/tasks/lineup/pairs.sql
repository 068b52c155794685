-- The probe against each voice.
SELECT
    c.* REPLACE (
        i.utterance_id AS b_id,
        CASE WHEN c.truth = 'spoof' THEN NULL ELSE coalesce(
            c.speaker_a_id = voice.speaker_id,
            list_contains(c.target_positions, i.position),
            CASE WHEN NOT c.is_target THEN false END
        ) END AS is_target
    ),
    i.position, false AS listed
FROM derived.comparison AS c
JOIN raw.trial_item AS i ON i.trial_id = c.trial_id
JOIN raw.utterance AS voice ON voice.id = i.utterance_id
WHERE c.task = 'lineup' AND c.a_id IS NOT NULL
