-- Each answer that was `given` to a point with two or more listeners, and its mean distance from the other answers
-- to that point (`near`) and from all answers (`far`). Two categories are 1 apart, and two values their squared
-- difference. Confidence is ordinal, so its values are mean ranks.
WITH counted AS MATERIALIZED (
    SELECT
        $keys, measure, point_id, category, value, row($keys, measure, category, value) AS answer,
        CAST(count(*) AS DOUBLE) AS given
    FROM ($judgements)
    GROUP BY $keys, measure, point_id, category, value
    QUALIFY min(min(listener_id)) OVER (PARTITION BY $keys, measure, point_id)
        < max(max(listener_id)) OVER (PARTITION BY $keys, measure, point_id)
),
answers AS (
    SELECT
        answer, x - sum(share * x) OVER whole AS centred,
        CASE WHEN share = 1 THEN 0 ELSE coalesce(
            centred * centred + sum(share * x * x) OVER whole - pow(sum(share * x) OVER whole, 2), 1 - share
        ) END AS far
    FROM (
        SELECT
            $keys, measure, any_value(answer) AS answer, sum(given) / sum(sum(given)) OVER whole AS share,
            CASE WHEN measure = 'confidence' THEN sum(sum(given)) OVER (whole ORDER BY value) - sum(given) / 2 ELSE value END
                AS x
        FROM counted
        GROUP BY $keys, measure, category, value
        WINDOW whole AS (PARTITION BY $keys, measure)
    )
    WINDOW whole AS (PARTITION BY $keys, measure)
)
SELECT
    $keys, measure, point_id, c.answer, given, far, sum(given) OVER point AS raters,
    coalesce(
        raters * centred * centred - 2 * centred * sum(given * centred) OVER point
            + sum(given * centred * centred) OVER point,
        raters - given
    ) / (raters - 1) AS near
FROM counted AS c
JOIN answers AS a ON a.answer IS NOT DISTINCT FROM c.answer
WINDOW point AS (PARTITION BY $keys, measure, point_id)
