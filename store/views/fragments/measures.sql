-- A row for each measure that a decision has a value of, with the marks that `cluster_sums` takes.
SELECT *
FROM (
    SELECT
        $keys, listener_id, item_id, point_id, trial_id,
        count(*) OVER (PARTITION BY $keys, listener_id) = 1 AS lone_listener,
        count(*) OVER (PARTITION BY $keys, listener_id, item_id) = 1 AS lone_cell,
        unnest(['accuracy', 'same_rate', 'confidence', 'similarity', 'rating', 'rt_ms', 'listens']) AS measure,
        unnest([
            CAST(correct AS DOUBLE), CAST(said_same AS DOUBLE), confidence, similarity, rating, rt_ms, listens
        ]) AS value
    FROM decisions
)
WHERE value IS NOT NULL
