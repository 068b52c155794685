-- The values of each measure, with the `copies` and marks that `cluster_sums` takes.
WITH marked AS MATERIALIZED (
    SELECT
        $keys, listener_id, item_id, point_id, trial_id,
        count(*) OVER (own ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) = 1 AS lone_listener,
        count(*) OVER (own RANGE BETWEEN CURRENT ROW AND CURRENT ROW) = 1 AS lone_cell,
        CAST(correct AS DOUBLE) AS accuracy, CAST(said_same AS DOUBLE) AS same_rate,
        confidence, similarity, rating, rt_ms, listens
    FROM decisions
    WINDOW own AS (PARTITION BY listener_id, $keys ORDER BY item_id)
),
lone AS (
    -- Of listeners who answered once, only the number, mean and SD on each point matter. Two rows with the same three
    -- stand for them all, which spares most of the work when the groups are thousands of speakers.
    SELECT
        $keys, item_id, point_id, trial_id,
        unnest(['accuracy', 'same_rate', 'confidence', 'similarity', 'rating', 'rt_ms', 'listens']) AS measure,
        unnest([
            moments(accuracy), moments(same_rate), moments(confidence), moments(similarity), moments(rating),
            moments(rt_ms), moments(listens)
        ], recursive := true)
    FROM marked
    WHERE lone_listener
    GROUP BY $keys, item_id, point_id, trial_id
)
SELECT
    $keys, NULL AS listener_id, item_id, point_id, trial_id, true AS lone_listener, true AS lone_cell,
    n / 2 AS copies, measure, unnest([mean - sd, mean + sd]) AS value
FROM lone
WHERE n > 0
UNION ALL
SELECT *
FROM (
    SELECT
        $keys, listener_id, item_id, point_id, trial_id, lone_listener, lone_cell, 1 AS copies,
        unnest(['accuracy', 'same_rate', 'confidence', 'similarity', 'rating', 'rt_ms', 'listens']) AS measure,
        unnest([accuracy, same_rate, confidence, similarity, rating, rt_ms, listens]) AS value
    FROM marked
    WHERE NOT lone_listener
)
WHERE value IS NOT NULL
