-- A pair's score, or the mean of those of its two orders.
SELECT
    study, task, point_id, system, 'score' AS kind,
    without_float_error((min(likeness) + max(likeness)) / 2, max(abs(likeness))) AS likeness
FROM derived.pair_score
WHERE a_id <> b_id
GROUP BY study, task, point_id, system
