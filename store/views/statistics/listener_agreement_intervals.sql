/*
about = "The coefficients of `listener_agreement`, with 95% intervals that allow for listeners, items and speakers."
by = ["study", "task"]
numbered = true
keys = ["coefficient"]
shared = ["excluded_responses"]

[columns]
coefficient = "text!: The column of `listener_agreement`, such as `krippendorff_alpha` or `fleiss_kappa`."
trials = "int!: Trials with such answers from two or more listeners. The two orders of a pair are one trial."
responses = "int!: The answers on those trials."
agreement = "float!: The coefficient's value."
agreement_low = "float: The lower end of its 95% interval. NULL for a single trial, and where all agree."
agreement_high = "float: The upper end."
*/
WITH distances AS MATERIALIZED ($answer_distances),
estimates AS MATERIALIZED (
    SELECT *, row_number() OVER () AS estimate FROM ($agreement) WHERE expected > 0
),
pulls AS MATERIALIZED (
    -- A coefficient is 1 − observed/expected. These are the pulls on the log of that ratio. An answer counts twice in
    -- the expected distance, as it also moves the other answers' distances. So it does within its point, where an
    -- unusual listener also raises the mean that they are set against. `stretch` makes up for both.
    SELECT
        estimate, point_id, answer, 1 / n AS share_a, 1 / (points * raters) AS share_b,
        sum(given * near / raters) OVER (PARTITION BY estimate, point_id) AS point_mean,
        2 * (raters - 1) / greatest(raters - 2, 1) AS stretch,
        point_mean + stretch * (near - point_mean) AS on_observed,
        2 * (far / expected - 1) / n AS on_expected,
        share_a * (on_observed / observed - 1) - on_expected AS pull_a,
        share_b * (on_observed / observed_by_point - 1) - on_expected AS pull_b
    FROM distances
    JOIN estimates USING ($keys, measure)
    WHERE alpha < 1 - 1e-9 AND points > 1
),
influence AS (
    SELECT p.*, j.listener_id, j.item_id, false AS lone_listener, false AS lone_cell, 1 AS copies
    FROM (SELECT *, row($keys, measure, category, value) AS answer FROM ($judgements)) AS j
    JOIN pulls AS p ON p.point_id = j.point_id AND p.answer IS NOT DISTINCT FROM j.answer
),
coefficients AS (
    -- Intervals are symmetric in the log of `ratio`, the variance between points over that within them, as Fisher's
    -- for an intraclass correlation. The floor is the variance of chance agreement on two answers.
    SELECT
        e.*, coefficient, if(is_alpha, alpha, kappa) AS agreement, n / points AS raters,
        rate(1 + (raters - 1) * agreement, 1 - agreement) AS ratio,
        sqrt(greatest(if(is_alpha, variance_a, variance_b), 2 / (n * (raters - 1)))) AS se,
        CASE WHEN ratio > 1e-9 THEN t_critical(if(is_alpha, df_a, df_b)) * se * raters / (ratio * (1 - agreement)) END
            AS margin
    FROM estimates AS e
    JOIN (
        VALUES ('krippendorff_alpha', 'decision', true), ('fleiss_kappa', 'decision', false),
            ('fleiss_kappa_with_reasons', 'with_reasons', false), ('confidence_alpha', 'confidence', true),
            ('similarity_alpha', 'similarity', true), ('rating_alpha', 'rating', true)
    ) AS named (coefficient, measure, is_alpha) USING (measure)
    LEFT JOIN ($cluster_variance) USING (estimate)
)
SELECT
    $keys, coefficient, points AS trials, n AS responses, agreement,
    1 - raters / (ratio * exp(-margin) + raters - 1) AS agreement_low,
    1 - raters * exp(-margin) / (ratio + (raters - 1) * exp(-margin)) AS agreement_high,
    max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
FROM (SELECT * FROM coefficients UNION ALL BY NAME ($excluded_counts))
QUALIFY coefficient IS NOT NULL
