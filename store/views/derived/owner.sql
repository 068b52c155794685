/* stored = "trials" */
-- Whose comparison it is: the named target's, else the probe's, else each speaker's in the pair.
-- Where a trial has many pairs, each counts only for a speaker who is in it.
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
