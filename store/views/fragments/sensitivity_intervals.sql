/*
shared = ["non_answers", "excluded_responses"]
numbered = true

[inputs]
needed = "items"  # how many an interval needs

[columns]
target_responses = "int!: Decisions on same-speaker pairs or target-present lineups."
hits = "int!: Target responses that were right."
nontarget_responses = "int!: Decisions on different-speaker pairs or target-absent lineups."
correct_rejections = "int!: Non-target responses that were right."
listeners = "int!: The listeners behind the accuracy."
items = "int!: The items behind it. With one, the intervals hold for it alone, and a speaker's say nothing."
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
criterion = "float: The lean towards different or absent, as in the plain view."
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
    SELECT * FROM ($sensitivity)
),
sums AS MATERIALIZED (
    -- To first order, each statistic is `a` times the rate of a `judged` outcome on targets, plus `b` times that on
    -- non-targets. For pairs the three outcomes are one. The floors are the two rates' binomial variances.
    SELECT $keys, unnest([
        {'statistic': 'sensitivity', 'judged': 'correct', 'a': 1, 'b': 0, 'floor_a': of_hits, 'floor_b': 0},
        {'statistic': 'specificity', 'judged': 'correct', 'a': 0, 'b': 1, 'floor_a': 0, 'floor_b': of_rejections},
        {
            'statistic': 'accuracy', 'judged': 'correct', 'a': n_a / (n_a + n_b), 'b': n_b / (n_a + n_b),
            'floor_a': binomial(accuracy, n_a), 'floor_b': binomial(accuracy, n_b)
        },
        {
            'statistic': 'd_prime', 'judged': if(of_pairs, 'correct', 'identified'),
            'a': probit_slope(z_hit, n_a), 'b': probit_slope(z_false_alarm, n_b),
            'floor_a': corrected_binomial(hit_rate, 1, n_a),
            'floor_b': corrected_binomial(false_alarm_rate, per_pick, n_b)
        },
        {
            'statistic': 'criterion', 'judged': if(of_pairs, 'correct', 'said_same'),
            'a': -probit_slope(z_target_same, n_a) / 2, 'b': probit_slope(z_nontarget_same, n_b) / 2,
            'floor_a': corrected_binomial(target_same_rate, 1, n_a),
            'floor_b': corrected_binomial(nontarget_same_rate, 1, n_b)
        }
    ], recursive := true)
    FROM (
        SELECT
            *, task IN ($tasks.judges_pairs) AS of_pairs, target_responses AS n_a, nontarget_responses AS n_b,
            binomial(sensitivity, n_a) AS of_hits, binomial(specificity, n_b) AS of_rejections
        FROM plain
        JOIN key_groups USING ($keys)
        WHERE n_a + n_b > 0
    )
),
estimates AS MATERIALIZED (
    -- Each outcome is turned so that 1 is the right answer, on non-targets too.
    SELECT
        $keys, judged, row_number() OVER () AS estimate, target_responses, nontarget_responses,
        if(judged = 'said_same', (hits + foil_picks) / target_responses, sensitivity) AS rate_a,
        if(judged = 'identified', 1 - false_identification_rate, specificity) AS rate_b
    FROM (SELECT DISTINCT $keys, judged FROM sums)
    JOIN plain USING ($keys)
),
influence AS (
    SELECT
        estimate, listener_id, item_id, point_id, false AS lone_listener, false AS lone_cell, 1 AS copies,
        CASE judged
            WHEN 'correct' THEN CAST(correct AS DOUBLE)
            WHEN 'identified' THEN if(is_target, identified, 1 - identified)
            WHEN 'said_same' THEN CAST(said_same = is_target AS DOUBLE)
        END AS value,
        if(is_target, 1e0 / target_responses, 0) AS share_a, if(is_target, (value - rate_a) * share_a, 0) AS pull_a,
        if(is_target, 0, 1e0 / nontarget_responses) AS share_b, if(is_target, 0, (value - rate_b) * share_b) AS pull_b
    FROM decisions
    JOIN estimates USING ($keys)
    WHERE correct IS NOT NULL
),
errors AS (
    SELECT
        $keys, statistic, listeners, items,
        sqrt(greatest(
            a * a * variance_a + b * b * variance_b + 2 * a * b * covariance, a * a * floor_a + b * b * floor_b
        )) AS se,
        CASE
            WHEN a <> 0 AND items_a < (FROM $needed) OR b <> 0 AND items_b < (FROM $needed) THEN 0
            WHEN b = 0 THEN df_a
            WHEN a = 0 THEN df_b
            ELSE joint_df(
                a * a * greatest(variance_a, floor_a, 1e-30), df_a, b * b * greatest(variance_b, floor_b, 1e-30), df_b
            )
        END AS df
    FROM sums
    JOIN estimates USING ($keys, judged)
    JOIN ($cluster_variance) USING (estimate)
),
bounds AS (
    SELECT
        plain.*, coalesce(listeners, 0) AS listeners, coalesce(items, 0) AS items,
        rate_low(accuracy, of_accuracy.se, of_accuracy.df) AS accuracy_low,
        rate_high(accuracy, of_accuracy.se, of_accuracy.df) AS accuracy_high,
        rate_low(sensitivity, of_hits.se, of_hits.df) AS sensitivity_low,
        rate_high(sensitivity, of_hits.se, of_hits.df) AS sensitivity_high,
        rate_low(specificity, of_rejections.se, of_rejections.df) AS specificity_low,
        rate_high(specificity, of_rejections.se, of_rejections.df) AS specificity_high,
        d_prime_margin, criterion_margin
    FROM plain
    LEFT JOIN (
        SELECT
            $keys, max(listeners) AS listeners, max(items) AS items,
            first({'se': se, 'df': df}) FILTER (statistic = 'accuracy') AS of_accuracy,
            first({'se': se, 'df': df}) FILTER (statistic = 'sensitivity') AS of_hits,
            first({'se': se, 'df': df}) FILTER (statistic = 'specificity') AS of_rejections,
            first(t_critical(df) * se) FILTER (statistic = 'd_prime') AS d_prime_margin,
            first(t_critical(df) * se) FILTER (statistic = 'criterion') AS criterion_margin
        FROM errors
        GROUP BY $keys
    ) USING ($keys)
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
