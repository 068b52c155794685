-- Each decision that counts, once for each pair of recordings `a_id` and `b_id` that it is about, with their speakers
-- and their `likeness` from 0 to 1 as its task defines it. A spoof says nothing of the speaker whom it imitates.
WITH answers AS NOT MATERIALIZED (SELECT * FROM decisions WHERE answered AND truth IS DISTINCT FROM 'spoof')
SELECT p.*, a.speaker_id AS speaker_a_id, b.speaker_id AS speaker_b_id
FROM ($each_task.likeness) AS p
JOIN raw.utterance AS a ON a.id = p.a_id
JOIN raw.utterance AS b ON b.id = p.b_id
