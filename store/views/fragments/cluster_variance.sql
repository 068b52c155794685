-- The cluster-robust variances of two statistics, `a` and `b`, for each `estimate`, and their covariance.
-- The caller's `influence` says how far one listener's responses to one point pull each statistic, and what share
-- of it they are. Variances can be negative, so callers set a floor. `analysis/cluster_robust.py` is the same.
WITH entries AS (
    SELECT
        estimate, kind, clusters, unnest(['aa', 'ab', 'bb']) AS entry,
        unnest([aa, ab, bb]) AS products, unnest([tied_aa, tied_ab, tied_bb]) AS tied,
        unnest([clusters_a, least(clusters_a, clusters_b), clusters_b]) AS used,
        unnest([squares_a, NULL, squares_b]) AS squares, unnest([fourths_a, NULL, fourths_b]) AS fourths
    FROM ($cluster_sums)
),
parts AS (
    -- Pulls add up to 0, which takes the share `tied` out of their products. Dividing puts it back.
    -- A single listener or item is no source of error: the estimate then holds for that one.
    SELECT
        estimate, entry,
        max(clusters) FILTER (kind = 'listener') AS listeners, max(clusters) FILTER (kind = 'item') AS items,
        max(used) FILTER (kind = 'item') AS items_used,
        max(products / (1 - tied)) FILTER (kind = 'listener' AND used > 1) AS by_listener,
        max(products / (1 - tied)) FILTER (kind = 'item' AND used > 1) AS by_item,
        max(products / (1 - tied)) FILTER (kind = 'cell' AND used > 1) AS by_cell,
        max(tied) FILTER (kind = 'item') AS item_tied,
        max(products) FILTER (kind = 'main') AS main_products, max(tied) FILTER (kind = 'main') AS main_tied,
        max(products) FILTER (kind = 'voice') AS voice_products, max(tied) FILTER (kind = 'voice') AS voice_tied,
        max(squares) FILTER (kind = 'main') AS main_squares, max(fourths) FILTER (kind = 'main') AS main_fourths,
        -- The effective number of clusters. Items stand in for the speakers who are not known.
        least(
            min(squares * squares / fourths) FILTER (kind IN ('listener', 'item') AND used > 1),
            CASE WHEN items_used > 1 THEN rate(pow(greatest(main_squares, item_tied), 2), main_fourths) END
        ) AS fewest
    FROM entries
    GROUP BY estimate, entry
),
added AS (
    -- Speakers add to what items give, and never lower a variance. With two or three speakers almost all trials are
    -- tied, and dividing by less than a quarter would only magnify noise.
    SELECT
        *,
        CASE WHEN entry IN ('aa', 'bb') THEN 0 END AS lowest,
        coalesce(by_item, 0) AS with_items,
        with_items + greatest(lowest, coalesce(
            (main_products + main_tied * with_items) / greatest(1 - item_tied - main_tied, 0.25), 0
        )) AS with_main,
        with_main + greatest(lowest, coalesce(
            (voice_products + voice_tied * with_main) / greatest(voice_tied, 1), 0
        )) AS with_voices,
        with_voices + CASE WHEN by_item IS NULL THEN coalesce(by_listener, 0) ELSE coalesce(by_listener - by_cell, 0) END
            AS total
    FROM parts
)
SELECT
    estimate, max(listeners) AS listeners, max(items) AS items,
    max(total) FILTER (entry = 'aa') AS variance_a,
    max(total) FILTER (entry = 'bb') AS variance_b,
    max(total) FILTER (entry = 'ab') AS covariance,
    max(whole_df(fewest - 1)) FILTER (entry = 'aa') AS df_a,
    max(whole_df(fewest - 1)) FILTER (entry = 'bb') AS df_b,
    max(items_used) FILTER (entry = 'aa') AS items_a,
    max(items_used) FILTER (entry = 'bb') AS items_b
FROM added
GROUP BY estimate
