-- Every answer is a pick, so none means "same" or "different". Only a triplet with a target has a right one.
SELECT
    *,
    CASE WHEN choice IS NOT NULL THEN 'pick' END AS decision,
    choice = target_position AS correct,
    pair_outcome(true, correct) AS outcome,
    CAST(correct AS DOUBLE) AS identified,
    1e0 / 3 AS chance
FROM ($responses_to_comparisons)
WHERE task = 'odd_one_out'
