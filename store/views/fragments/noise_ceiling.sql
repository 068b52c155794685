/*
[inputs]
rated = "estimate, pair, listener_id, value"
*/
-- For each `estimate`, the root of the share of the variance between its pairs' means that is not noise.
-- Where every listener heard every pair, that share is Cronbach's alpha: the mean, in closed form, of what the random
-- halves of `analysis/human_machine.py` estimate. A pair with one listener is taken to be as noisy as the others.
WITH cells AS MATERIALIZED (
    SELECT estimate, pair, listener_id, avg(value) AS value, count(*) AS given FROM $rated GROUP BY ALL
),
means AS MATERIALIZED (
    SELECT
        estimate, pair, count(*) AS raters, avg(value) AS of_raters, sum(given * value) / sum(given) AS of_answers,
        sum(given * given) / pow(sum(given), 2) AS noise_left
    FROM cells
    GROUP BY ALL
),
spread AS (
    SELECT
        estimate, count_if(raters > 1) AS shared, sum(raters - 1) AS df,
        avg(noise_left) AS noise_left, var_pop(of_answers) AS variance
    FROM means
    GROUP BY ALL
),
by_listener AS (
    SELECT
        estimate, listener_id, count(*) AS heard,
        sum(value - of_raters) AS total, sum(pow(value - of_raters, 2)) AS squares
    FROM cells
    JOIN means USING (estimate, pair)
    WHERE raters > 1
    GROUP BY ALL
)
-- A listener's bias moves all their pairs alike. The more pairs they heard, the less it adds to the differences between
-- pairs, so that share of it is taken out of their squares.
SELECT
    estimate,
    sqrt(greatest(1 - noise_left * sum(squares - total * total / shared * (2 - heard / shared)) / df / variance, 0)) AS ceiling
FROM by_listener
JOIN spread USING (estimate)
WHERE shared >= 3 AND variance > 1e-18
GROUP BY estimate, noise_left, df, variance
