/*
[inputs]
observed = "$keys, measure, listener_id, item_id, point_id, lone_listener, lone_cell, copies, value"
*/
-- The mean `value` of each `measure` among the rows of `observed`, with its standard error and degrees of freedom.
-- The view must be `numbered`, so that no key is NULL.
-- The variance is never less than that of independent responses, which for a rate is the binomial.
WITH means AS MATERIALIZED (
    SELECT
        $keys, measure, row_number() OVER () AS estimate,
        sum(copies) AS n, sum(copies * value) / n AS mean,
        greatest(sum(copies * value * value) / n - mean * mean, 0) / n AS independent
    FROM $observed
    GROUP BY $keys, measure
),
influence AS (
    SELECT
        m.estimate, listener_id, item_id, point_id, lone_listener, lone_cell, copies,
        (o.value - m.mean) / m.n AS pull_a, 1e0 / m.n AS share_a, 0e0 AS pull_b, 0e0 AS share_b
    FROM $observed AS o
    JOIN means AS m USING ($keys, measure)
)
SELECT $keys, measure, n, mean, listeners, items, df_a AS df, sqrt(greatest(variance_a, independent)) AS se
FROM means
JOIN ($cluster_variance) AS v USING (estimate)
