/*
shared = ["non_answers", "excluded_responses"]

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
    SELECT
        *, row($keys) AS label, row_number() OVER () AS estimate,
        rate(target_responses, target_responses + nontarget_responses) AS target_share,
        (nontarget_responses - correct_rejections + 0.5e0) / (nontarget_responses + 1) AS pick_rate,
        sqrt(2 * pi()) * exp(z_hit * z_hit / 2) * target_responses / (target_responses + 1) AS hit_slope,
        sqrt(2 * pi()) * exp(z_false_alarm * z_false_alarm / 2) * nontarget_responses / (nontarget_responses + 1)
            * false_alarm_rate / pick_rate AS rejection_slope
    FROM ($sensitivity)
),
influence AS (
    SELECT
        p.estimate, d.listener_id, d.item_id, d.point_id,
        if(is_target, 1e0 / p.target_responses, 0) AS share_a,
        if(is_target, 0, 1e0 / p.nontarget_responses) AS share_b,
        if(is_target, (CAST(correct AS DOUBLE) - p.sensitivity) * share_a, 0) AS pull_a,
        if(is_target, 0, (CAST(correct AS DOUBLE) - p.specificity) * share_b) AS pull_b
    FROM (SELECT *, row($keys) AS label FROM decisions WHERE correct IS NOT NULL) AS d
    JOIN plain AS p ON p.label IS NOT DISTINCT FROM d.label
),
sums AS (
    -- To first order, each statistic is `a` times the rate on targets plus `b` times that on non-targets.
    -- The floors are those two rates' binomial variances.
    SELECT estimate, unnest([
        {'statistic': 'sensitivity', 'a': 1, 'b': 0, 'floor_a': binomial_a, 'floor_b': 0},
        {'statistic': 'specificity', 'a': 0, 'b': 1, 'floor_a': 0, 'floor_b': binomial_b},
        {'statistic': 'accuracy', 'a': target_share, 'b': 1 - target_share, 'floor_a': pooled_a, 'floor_b': pooled_b},
        {'statistic': 'd_prime', 'a': hit_slope, 'b': rejection_slope, 'floor_a': corrected_a, 'floor_b': corrected_b},
        {'statistic': 'criterion', 'a': hit_slope / 2, 'b': -rejection_slope / 2, 'floor_a': corrected_a, 'floor_b': corrected_b}
    ], recursive := true)
    FROM (
        SELECT
            *,
            coalesce(sensitivity * (1 - sensitivity) / target_responses, 0) AS binomial_a,
            coalesce(specificity * (1 - specificity) / nontarget_responses, 0) AS binomial_b,
            coalesce(rate(accuracy * (1 - accuracy), target_responses), 0) AS pooled_a,
            coalesce(rate(accuracy * (1 - accuracy), nontarget_responses), 0) AS pooled_b,
            hit_rate * (1 - hit_rate) * (target_responses + 1) / pow(target_responses, 2) AS corrected_a,
            pick_rate * (1 - pick_rate) * (nontarget_responses + 1) / pow(nontarget_responses, 2) AS corrected_b
        FROM plain
    )
),
errors AS (
    SELECT
        estimate, statistic, listeners, items,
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
            estimate, max(listeners) AS listeners, max(items) AS items,
            first({'se': se, 'df': df}) FILTER (statistic = 'accuracy') AS of_accuracy,
            first({'se': se, 'df': df}) FILTER (statistic = 'sensitivity') AS of_hits,
            first({'se': se, 'df': df}) FILTER (statistic = 'specificity') AS of_rejections,
            first(t_critical(df) * se) FILTER (statistic = 'd_prime') AS d_prime_margin,
            first(t_critical(df) * se) FILTER (statistic = 'criterion') AS criterion_margin
        FROM errors
        GROUP BY estimate
    ) USING (estimate)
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
