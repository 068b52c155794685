-- The likeness above which each system accepts a pair in a task: the point between two scores at which its miss
-- and false-alarm rates are closest, over the trials that listeners answered.
WITH cuts AS (
    SELECT
        study, task, system, (likeness + lead(likeness) OVER rising) / 2 AS threshold,
        sum(count_if(is_target)) OVER rising / sum(count_if(is_target)) OVER everything
            + sum(count_if(NOT is_target)) OVER rising / sum(count_if(NOT is_target)) OVER everything - 1 AS gap
    FROM derived.heard_pair
    GROUP BY study, task, system, likeness
    WINDOW
        everything AS (PARTITION BY study, task, system),
        rising AS (PARTITION BY study, task, system ORDER BY likeness)
)
SELECT study, task, system, first(threshold ORDER BY abs(gap), threshold) AS threshold
FROM cuts
WHERE threshold IS NOT NULL AND isfinite(gap)
GROUP BY ALL
