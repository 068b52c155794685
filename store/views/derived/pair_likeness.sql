-- What every answer says of each pair of recordings. `is_target` is the pair's own, and NULL where it is unknown.
SELECT * REPLACE (CASE WHEN task IN ($tasks.judges_pairs) THEN is_target ELSE speaker_a_id = speaker_b_id END AS is_target)
FROM ($pair_likeness)
