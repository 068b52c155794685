/* stored = "scores" */
-- The machine's side of each point. A pair has the mean of its orders. A lineup has its best foil's
-- score or, with the target present, the target's score less that, once all its voices are scored.
-- A study without listeners, which may have millions of pairs, has no human side and needs none.
SELECT * FROM (
    SELECT study, point_id, system, (min(likeness) + max(likeness)) / 2 AS likeness
    FROM derived.pair_score
    WHERE task <> 'lineup'
    GROUP BY study, point_id, system
    UNION ALL
    SELECT
        study, point_id, system,
        CASE
            WHEN count(likeness) < count(*) THEN NULL
            WHEN bool_or(is_target) THEN max(likeness) FILTER (is_target) - max(likeness) FILTER (is_target IS NOT true)
            ELSE max(likeness)
        END
    FROM derived.pair_score
    WHERE task = 'lineup'
    GROUP BY study, point_id, system
)
WHERE likeness IS NOT NULL AND EXISTS (SELECT 1 FROM raw.listener WHERE study_id IN ($studies))
