/* stored = "trials" */
-- Whose comparison it is: the named target's, else the probe's, else each speaker's in the pair.
-- Where a trial has many pairs, each counts only for a speaker who is in it.
-- A forced choice is the speaker's who is heard twice, or else each speaker's.
SELECT study, comparison_id, target_id AS speaker_id
FROM derived.comparison
WHERE CASE WHEN task IN ($tasks.many_decisions) THEN target_id IN (speaker_a_id, speaker_b_id) ELSE target_id IS NOT NULL END
UNION ALL
SELECT study, comparison_id, speaker_a_id
FROM derived.comparison
WHERE target_id IS NULL AND speaker_a_id IS NOT NULL
UNION ALL
SELECT study, comparison_id, speaker_b_id
FROM derived.comparison
WHERE target_id IS NULL AND speaker_b_id IS NOT NULL AND speaker_b_id IS DISTINCT FROM speaker_a_id
UNION ALL
SELECT DISTINCT c.study, c.comparison_id, u.speaker_id
FROM derived.comparison AS c
JOIN raw.trial_item AS i ON i.trial_id = c.trial_id AND i.position IS DISTINCT FROM c.target_position
JOIN raw.utterance AS u ON u.id = i.utterance_id
WHERE c.task IN ($tasks.forced_choice) AND c.target_id IS NULL AND u.speaker_id IS NOT NULL
