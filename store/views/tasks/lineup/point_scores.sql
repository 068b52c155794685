-- The best foil's score or, with the target present, the target's lead over it, once all the voices are scored.
SELECT
    study, task, point_id, system,
    CASE WHEN bool_or(is_target) THEN 'lead' ELSE 'score' END AS kind,
    without_float_error(
        CASE
            WHEN bool_or(is_target) THEN max(likeness) FILTER (is_target) - max(likeness) FILTER (is_target IS NOT true)
            ELSE max(likeness)
        END,
        max(abs(likeness))
    ) AS likeness
FROM derived.pair_score
WHERE task = 'lineup'
GROUP BY study, task, point_id, system
HAVING count(pair_score.likeness) = count(*)
