-- The scored pairs with a truth among the trials that listeners answered, as each system would decide them.
-- It accepts above the point between two scores where its miss and false-alarm rates in the task are closest.
-- `margin` is the distance from there to the right side, in standard deviations of the task's scores.
WITH heard AS (
    SELECT study, task, system, comparison_id, is_target, likeness
    FROM derived.pair_score
    SEMI JOIN raw.response USING (trial_id)
    WHERE likeness IS NOT NULL AND is_target IS NOT NULL AND a_id <> b_id
),
cuts AS (
    SELECT
        study, task, system, (likeness + lead(likeness) OVER rising) / 2 AS threshold,
        sum(count_if(is_target)) OVER rising / sum(count_if(is_target)) OVER everything
            + sum(count_if(NOT is_target)) OVER rising / sum(count_if(NOT is_target)) OVER everything - 1 AS gap
    FROM heard
    GROUP BY study, task, system, likeness
    WINDOW
        everything AS (PARTITION BY study, task, system),
        rising AS (PARTITION BY study, task, system ORDER BY likeness)
),
chosen AS (
    SELECT study, task, system, first(threshold ORDER BY abs(gap), threshold) AS threshold
    FROM cuts
    WHERE threshold IS NOT NULL AND isfinite(gap)
    GROUP BY ALL
)
SELECT
    comparison_id, system, is_target, likeness,
    CASE WHEN is_target THEN 1 ELSE -1 END
        * (likeness - threshold) / stddev_pop(likeness) OVER (PARTITION BY study, task, system) AS margin
FROM heard
LEFT JOIN chosen USING (study, task, system)
