-- The two-way cluster-robust variance of each `estimate`, from the rows of `influence`, each of which says how far
-- one listener's responses to one item `pull` it. It is listener + item − cell, each scaled by G/(G − 1).
-- With a single listener or item, the other alone is the cluster. Callers set a floor, as it can be negative.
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
        count(*) FILTER (level = 1) AS listeners,
        count(*) FILTER (level = 2) AS items,
        sum(total * total) FILTER (level = 1) * rate(listeners, listeners - 1) AS by_listener,
        sum(total * total) FILTER (level = 2) * rate(items, items - 1) AS by_item,
        sum(total * total) FILTER (level = 0) * rate(count(*) - listeners - items, count(*) - listeners - items - 1) AS by_cell
    FROM (
        SELECT estimate, grouping(listener_id, item_id) AS level, sum(pull) AS total
        FROM influence
        GROUP BY GROUPING SETS ((estimate, listener_id), (estimate, item_id), (estimate, listener_id, item_id))
    )
    GROUP BY estimate
)
