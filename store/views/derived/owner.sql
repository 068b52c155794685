/* stored = "trials" */
-- Whose comparison it is: the named target's, else the probe's, else each speaker's in the pair.
-- In a sort, a pair counts only for a speaker who is in it.
SELECT study, comparison_id, target_id AS speaker_id
FROM derived.comparison
WHERE target_id IS NOT NULL AND (task <> 'sort' OR target_id = speaker_a_id OR target_id = speaker_b_id)
UNION ALL
SELECT study, comparison_id, speaker_a_id
FROM derived.comparison
WHERE target_id IS NULL AND speaker_a_id IS NOT NULL
UNION ALL
SELECT study, comparison_id, speaker_b_id
FROM derived.comparison
WHERE target_id IS NULL AND speaker_b_id IS NOT NULL AND speaker_b_id IS DISTINCT FROM speaker_a_id
