/*
shared = ["non_answers", "excluded_responses"]

[columns]
target_responses = "int!: Decisions on same-speaker pairs or target-present lineups."
hits = "int!: Target responses that were right."
nontarget_responses = "int!: Decisions on different-speaker pairs or target-absent lineups."
correct_rejections = "int!: Non-target responses that were right."
foil_picks = "int!: Target-present lineups in which another voice was picked."
sensitivity = "float: Hits over target responses."
specificity = "float: Correct rejections over non-target responses."
d_prime = "float: z(H) − z(F), each rate being (count + 0.5)/(n + 1). A lineup's F is divided by its size."
criterion = "float: −(z(H) + z(F))/2. Above 0, listeners lean towards different."
accuracy = "float: Hits and correct rejections, over target and non-target responses."
chance = "float: The accuracy that guessing would reach."
adjusted_sensitivity = "float: (sensitivity − chance)/(1 − chance), with the chance of a hit."
adjusted_specificity = "float: (specificity − chance)/(1 − chance), with the chance of a correct rejection."
rt_ms_mean = "float: The mean response time, in milliseconds."
*/
WITH by_class AS (
    SELECT
        $keys, is_target,
        count(*) AS all_rows,
        count(*) FILTER (excluded) AS excluded_responses,
        count(said_same) AS decided,
        count(correct) AS scored,
        count(*) FILTER (correct) AS right_ones,
        count(*) FILTER (said_same AND NOT correct) AS wrong_picks,
        avg(chance) AS chance,
        avg(1e0 / coalesce(lineup_size, 1)) FILTER (correct IS NOT NULL) AS per_voice,
        sum(rt_ms) AS rt_sum,
        count(rt_ms) AS timed
    FROM decisions
    GROUP BY ALL
),
counts AS (
    SELECT
        $keys,
        coalesce(max(scored) FILTER (is_target), 0) AS target_responses,
        coalesce(max(right_ones) FILTER (is_target), 0) AS hits,
        coalesce(max(scored) FILTER (NOT is_target), 0) AS nontarget_responses,
        coalesce(max(right_ones) FILTER (NOT is_target), 0) AS correct_rejections,
        coalesce(max(wrong_picks) FILTER (is_target), 0) AS foil_picks,
        max(chance) FILTER (is_target) AS hit_chance,
        max(chance) FILTER (NOT is_target) AS rejection_chance,
        rate(sum(chance * scored), sum(scored)) AS chance,
        max((right_ones + 0.5e0) / (scored + 1)) FILTER (is_target AND scored > 0) AS hit_rate,
        max((wrong_picks + 0.5e0) / (scored + 1) * per_voice) FILTER (NOT is_target) AS false_alarm_rate,
        rate(sum(rt_sum), sum(timed)) AS rt_ms_mean,
        sum(all_rows - decided - by_class.excluded_responses) AS non_answers,
        sum(by_class.excluded_responses) AS excluded_responses
    FROM by_class
    GROUP BY $keys
    HAVING sum(all_rows) > sum(by_class.excluded_responses)
),
rates AS (
    SELECT
        *,
        rate(hits, target_responses) AS sensitivity,
        rate(correct_rejections, nontarget_responses) AS specificity,
        rate(hits + correct_rejections, target_responses + nontarget_responses) AS accuracy,
        probit(hit_rate) AS z_hit,
        probit(false_alarm_rate) AS z_false_alarm
    FROM counts
)
SELECT
    *,
    z_hit - z_false_alarm AS d_prime,
    -(z_hit + z_false_alarm) / 2 + 0e0 AS criterion,
    rate(sensitivity - hit_chance, 1 - hit_chance) AS adjusted_sensitivity,
    rate(specificity - rejection_chance, 1 - rejection_chance) AS adjusted_specificity
FROM rates
