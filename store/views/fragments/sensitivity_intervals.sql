/*
shared = ["non_answers", "excluded_responses"]

[columns]
target_responses = "int!: Decisions on same-speaker pairs or target-present lineups."
hits = "int!: Target responses that were right."
nontarget_responses = "int!: Decisions on different-speaker pairs or target-absent lineups."
correct_rejections = "int!: Non-target responses that were right."
listeners = "int!: The listeners behind the accuracy."
items = "int!: The items behind it. With one, the intervals hold for that item alone."
sensitivity = "float: Hits over target responses."
sensitivity_low = "float: The lower end of the 95% interval of `sensitivity`."
sensitivity_high = "float: The upper end."
specificity = "float: Correct rejections over non-target responses."
specificity_low = "float: The lower end of the 95% interval of `specificity`."
specificity_high = "float: The upper end."
accuracy = "float: Right decisions over all that have a truth."
accuracy_low = "float: The lower end of the 95% interval of `accuracy`."
accuracy_high = "float: The upper end."
d_prime = "float: z(H) − z(F), as in the plain view."
d_prime_low = "float: The lower end of the 95% interval of `d_prime`."
d_prime_high = "float: The upper end."
criterion = "float: −(z(H) + z(F))/2, as in the plain view."
criterion_low = "float: The lower end of the 95% interval of `criterion`."
criterion_high = "float: The upper end."
adjusted_sensitivity = "float: Sensitivity adjusted for chance."
adjusted_sensitivity_low = "float: The lower end of the 95% interval of `adjusted_sensitivity`."
adjusted_sensitivity_high = "float: The upper end."
adjusted_specificity = "float: Specificity adjusted for chance."
adjusted_specificity_low = "float: The lower end of the 95% interval of `adjusted_specificity`."
adjusted_specificity_high = "float: The upper end."
*/
WITH plain AS MATERIALIZED (
    -- A slope is how far one more right answer moves d′.
    SELECT
        *, row($keys) AS label, row_number() OVER () AS place,
        (nontarget_responses - correct_rejections + 0.5e0) / (nontarget_responses + 1) AS pick_rate,
        sqrt(2 * pi()) * exp(z_hit * z_hit / 2) / (target_responses + 1) AS hit_slope,
        sqrt(2 * pi()) * exp(z_false_alarm * z_false_alarm / 2) / (nontarget_responses + 1)
            * false_alarm_rate / pick_rate AS rejection_slope
    FROM ($sensitivity)
),
estimates AS MATERIALIZED (
    SELECT place, statistic, row_number() OVER () AS estimate
    FROM plain, (VALUES ('accuracy'), ('hit'), ('rejection'), ('d_prime'), ('bias')) AS s (statistic)
),
influence AS (
    SELECT
        e.estimate, d.listener_id, d.item_id,
        s.statistic IN ('hit', 'rejection') AS lone_cell, false AS lone_listener,
        CASE s.statistic
            WHEN 'accuracy' THEN (d.right_ones - d.n * p.accuracy) / (p.target_responses + p.nontarget_responses)
            WHEN 'hit' THEN (d.right_ones - d.n * p.sensitivity) / p.target_responses
            WHEN 'rejection' THEN (d.right_ones - d.n * p.specificity) / p.nontarget_responses
            ELSE s.sign * CASE
                WHEN d.is_target THEN (d.right_ones - d.n * p.sensitivity) * p.hit_slope
                ELSE (d.right_ones - d.n * p.specificity) * p.rejection_slope
            END
        END AS pull
    FROM (
        SELECT row($keys) AS label, listener_id, item_id, is_target, count(*) AS n, count_if(correct) AS right_ones
        FROM decisions
        WHERE correct IS NOT NULL
        GROUP BY $keys, listener_id, item_id, is_target
    ) AS d
    JOIN plain AS p ON p.label IS NOT DISTINCT FROM d.label
    -- The bias is twice the criterion.
    JOIN (
        VALUES ('accuracy', true, 1), ('accuracy', false, 1), ('hit', true, 1), ('rejection', false, 1),
            ('d_prime', true, 1), ('d_prime', false, 1), ('bias', true, -1), ('bias', false, 1)
    ) AS s (statistic, is_target, sign) ON s.is_target = d.is_target
    JOIN estimates AS e ON e.place = p.place AND e.statistic = s.statistic
),
spread AS (
    SELECT
        place,
        max(listeners) AS listeners, max(items) AS items,
        max(variance) FILTER (statistic = 'accuracy') AS accuracy_variance,
        max(variance) FILTER (statistic = 'hit') AS hit_variance,
        max(variance) FILTER (statistic = 'rejection') AS rejection_variance,
        max(variance) FILTER (statistic = 'd_prime') AS d_prime_variance,
        max(variance) FILTER (statistic = 'bias') AS bias_variance,
        max(df) FILTER (statistic = 'accuracy') AS accuracy_df,
        max(df) FILTER (statistic = 'hit') AS hit_df,
        max(df) FILTER (statistic = 'rejection') AS rejection_df
    FROM ($cluster_variance)
    JOIN estimates USING (estimate)
    GROUP BY ALL
),
margins AS (
    SELECT
        *,
        least(hit_df, rejection_df) AS both_df,
        hit_rate * (1 - hit_rate) * (target_responses + 1) * hit_slope * hit_slope
            + pick_rate * (1 - pick_rate) * (nontarget_responses + 1) * rejection_slope * rejection_slope AS binomial,
        t_critical(accuracy_df) * sqrt(greatest(
            accuracy_variance, accuracy * (1 - accuracy) / (target_responses + nontarget_responses)
        )) AS accuracy_margin,
        t_critical(hit_df)
            * sqrt(greatest(hit_variance, sensitivity * (1 - sensitivity) / target_responses)) AS hit_margin,
        t_critical(rejection_df) * sqrt(greatest(
            rejection_variance, specificity * (1 - specificity) / nontarget_responses
        )) AS rejection_margin
    FROM plain
    LEFT JOIN spread USING (place)
),
bounds AS (
    SELECT
        * REPLACE (coalesce(listeners, 0) AS listeners, coalesce(items, 0) AS items),
        rate_low(accuracy, accuracy_margin, accuracy_df) AS accuracy_low,
        rate_high(accuracy, accuracy_margin, accuracy_df) AS accuracy_high,
        rate_low(sensitivity, hit_margin, hit_df) AS sensitivity_low,
        rate_high(sensitivity, hit_margin, hit_df) AS sensitivity_high,
        rate_low(specificity, rejection_margin, rejection_df) AS specificity_low,
        rate_high(specificity, rejection_margin, rejection_df) AS specificity_high,
        t_critical(both_df) * sqrt(greatest(d_prime_variance, binomial)) AS d_prime_margin,
        t_critical(both_df) * sqrt(greatest(bias_variance, binomial)) / 2 AS criterion_margin
    FROM margins
)
SELECT
    *,
    d_prime - d_prime_margin AS d_prime_low,
    d_prime + d_prime_margin AS d_prime_high,
    criterion - criterion_margin AS criterion_low,
    criterion + criterion_margin AS criterion_high,
    rate(sensitivity_low - hit_chance, 1 - hit_chance) AS adjusted_sensitivity_low,
    rate(sensitivity_high - hit_chance, 1 - hit_chance) AS adjusted_sensitivity_high,
    rate(specificity_low - rejection_chance, 1 - rejection_chance) AS adjusted_specificity_low,
    rate(specificity_high - rejection_chance, 1 - rejection_chance) AS adjusted_specificity_high
FROM bounds
