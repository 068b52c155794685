-- A rating above the scale's midpoint means "same", and one at the midpoint is no decision.
SELECT
    *,
    coalesce(answer = 'same', nullif(sign(rating - rating_midpoint), 0) > 0) AS said_same,
    truth_word(said_same) AS decision,
    CAST(said_same AS DOUBLE) AS identified,
    said_same = is_target AS correct,
    pair_outcome(is_target, said_same) AS outcome,
    0.5e0 AS chance
FROM ($responses_to_comparisons)
WHERE task = 'same_different'
