-- A row for each measure that a decision has a value of.
SELECT *
FROM (
    SELECT
        $keys, listener_id, item_id, point_id, trial_id,
        unnest(['accuracy', 'same_rate', 'confidence', 'similarity', 'rating', 'rt_ms', 'listens']) AS measure,
        unnest([
            CAST(correct AS DOUBLE), CAST(said_same AS DOUBLE), confidence, similarity, rating, rt_ms, listens
        ]) AS value
    FROM decisions
)
WHERE value IS NOT NULL
