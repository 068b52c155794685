/*
[inputs]
influence = "estimate, listener_id, item_id, lone_cell, lone_listener, pull"
*/
-- The two-way cluster-robust variance of each `estimate`, from the rows of `influence`, each of which says how far
-- one listener's responses to one item `pull` it. It is listener + item − cell, each scaled by G/(G − 1).
-- With a single listener or item, the other alone is the cluster. Callers set a floor, as it can be negative.
-- Rows may be marked as the only one of their cell or listener. Those share group 0, which spares a huge hash table.
SELECT
    estimate, listeners, items,
    CASE
        WHEN listeners > 1 AND items > 1 THEN by_listener + by_item - by_cell
        ELSE coalesce(by_listener, by_item, 0)
    END AS variance,
    least(nullif(listeners, 1), nullif(items, 1)) - 1 AS df
FROM (
    SELECT
        estimate,
        CAST(sum(clusters) FILTER (level = 1) AS BIGINT) AS listeners,
        CAST(sum(clusters) FILTER (level = 2) AS BIGINT) AS items,
        sum(clusters) FILTER (level = 3) AS cells,
        sum(square) FILTER (level = 1) * rate(listeners, listeners - 1) AS by_listener,
        sum(square) FILTER (level = 2) * rate(items, items - 1) AS by_item,
        sum(square) FILTER (level = 3) * rate(cells, cells - 1) AS by_cell
    FROM (
        SELECT
            estimate, grouping(listener, item_id) AS level,
            CASE WHEN coalesce(listener, cell) = 0 THEN sum(pull * pull) ELSE sum(pull) * sum(pull) END AS square,
            CASE WHEN coalesce(listener, cell) = 0 THEN count(*) ELSE 1 END AS clusters
        FROM (
            SELECT
                estimate, item_id, pull,
                CASE WHEN lone_listener THEN 0 ELSE listener_id END AS listener,
                CASE WHEN lone_cell THEN 0 ELSE listener_id END AS cell,
                CASE WHEN lone_cell THEN 0 ELSE item_id END AS cell_item
            FROM $influence
        )
        GROUP BY GROUPING SETS ((estimate, listener), (estimate, item_id), (estimate, cell, cell_item))
    )
    GROUP BY estimate
)
