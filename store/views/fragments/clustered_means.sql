/*
[inputs]
observed = "$keys, measure, listener_id, item_id, lone_cell, lone_listener, value"
*/
-- The mean `value` of each `measure` among the rows of `observed`, with the half-width of its 95% interval.
-- The variance is never less than that of independent responses, which for a rate is the binomial.
WITH means AS MATERIALIZED (
    SELECT
        $keys, measure, row($keys, measure) AS label, row_number() OVER () AS estimate,
        count(*) AS n, avg(value) AS mean, var_pop(value) / count(*) AS independent
    FROM $observed
    GROUP BY $keys, measure
),
influence AS (
    SELECT m.estimate, listener_id, item_id, lone_cell, lone_listener, (o.value - m.mean) / m.n AS pull
    FROM (SELECT *, row($keys, measure) AS label FROM $observed) AS o
    JOIN means AS m ON m.label IS NOT DISTINCT FROM o.label
)
SELECT
    $keys, measure, n, mean, listeners, items,
    v.df,
    t_critical(v.df) * sqrt(greatest(variance, independent)) AS margin
FROM means
JOIN ($cluster_variance) AS v USING (estimate)
