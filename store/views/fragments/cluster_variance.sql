-- The cluster-robust variances of two statistics, `a` and `b`, for each `estimate`, and their covariance.
-- The caller's `influence` says how far one listener's responses to one point pull each statistic, and what share
-- of it they are. Variances can be negative, so callers set a floor. `analysis/cluster_robust.py` is the same.
WITH entries AS (
    SELECT
        estimate, kind, clusters, unnest(['aa', 'ab', 'bb']) AS entry,
        unnest([aa, ab, bb]) AS products, unnest([tied_aa, tied_ab, tied_bb]) AS tied,
        unnest([clusters_a, least(clusters_a, clusters_b), clusters_b]) AS used,
        unnest([squares_a, NULL, squares_b]) AS squares, unnest([fourths_a, NULL, fourths_b]) AS fourths,
        greatest(memberships_a - 1, 1) AS foils_a, greatest(memberships_b - 1, 1) AS foils_b,
        unnest([foils_a, sqrt(foils_a * foils_b), foils_b]) AS foils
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
        -- Lineups that share s voices are tied s times by one voice, and s(s − 1)/2 times by two.
        1 + 2 * max(tied) FILTER (kind = 'two_voices') / greatest(voice_tied, 1e-9) AS together,
        max(tied / foils) FILTER (kind = 'voice') AS overlap,
        max(squares) FILTER (kind = 'main') AS main_squares, max(fourths) FILTER (kind = 'main') AS main_fourths,
        -- The effective numbers of clusters. Items stand in for the speakers who are not known.
        min(squares * squares / fourths) FILTER (kind = 'listener' AND used > 1) AS of_listeners,
        least(
            min(squares * squares / fourths) FILTER (kind = 'item' AND used > 1),
            CASE WHEN items_used > 1 THEN rate(pow(greatest(main_squares, item_tied), 2), main_fourths) END
        ) AS of_voices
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
        item_tied + main_tied AS by_target,
        (with_main - coalesce(by_cell, 0)) / greatest(by_target, 1e-9) AS of_targets
    FROM parts
),
bounded AS (
    -- A part that is only rounding error counts as 0, since its square root would be large enough to show.
    SELECT *, sqrt(
        product(if(of_targets > 1e-9 * with_main, of_targets, 0)) FILTER (entry IN ('aa', 'bb')) OVER (PARTITION BY estimate)
    ) AS most
    FROM added
),
totals AS (
    -- What foils add to all lineups alike leaves no trace in the pulls. For that hidden share, a set of foils is taken
    -- to vary as much as a target does.
    SELECT
        *,
        voice_tied / together / greatest(1 - by_target, 1e-3) AS hidden,
        if(entry = 'ab', greatest(-most, least(of_targets, most)), greatest(of_targets, 0)) AS of_sets,
        with_main + greatest(lowest, coalesce((voice_products + voice_tied * with_main) / together, 0))
            + coalesce(hidden * (overlap + by_target) * of_sets, 0) AS with_voices,
        with_voices + CASE WHEN by_item IS NULL THEN coalesce(by_listener, 0) ELSE coalesce(by_listener - by_cell, 0) END
            AS total,
        -- The foils' part has a degree of freedom for each set of them, and one for what the targets say of them.
        -- A variance that is only rounding error counts as all theirs.
        1 - with_main / greatest(with_voices, 1e-22) AS foils_part,
        least(
            whole_df(of_listeners - 1), whole_df(of_voices - 1),
            CASE WHEN overlap > 1e-9 THEN whole_df(
                1 / (foils_part / whole_df(1 / overlap + 1) + (1 - foils_part) / whole_df(of_voices - 1))
            ) END
        ) AS df
    FROM bounded
)
SELECT
    estimate, max(listeners) AS listeners, max(items) AS items,
    max(total) FILTER (entry = 'aa') AS variance_a,
    max(total) FILTER (entry = 'bb') AS variance_b,
    max(total) FILTER (entry = 'ab') AS covariance,
    max(df) FILTER (entry = 'aa') AS df_a,
    max(df) FILTER (entry = 'bb') AS df_b,
    max(items_used) FILTER (entry = 'aa') AS items_a,
    max(items_used) FILTER (entry = 'bb') AS items_b
FROM totals
GROUP BY estimate
