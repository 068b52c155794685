/*
shared = ["non_answers", "excluded_responses"]

[columns]
target_responses = "int!: Decisions on same-speaker pairs, target-present lineups, or triplets with an odd one."
hits = "int!: Target responses that were right."
nontarget_responses = "int!: Decisions on different-speaker pairs or target-absent lineups."
correct_rejections = "int!: Non-target responses that were right."
foil_picks = "int!: Target-present lineups in which another voice was picked."
sensitivity = "float: Hits over target responses."
specificity = "float: Correct rejections over non-target responses."
d_prime = "float: z(H) − z(F), each rate being (count + 0.5)/(n + 1). A lineup's F is from `false_identification_rate`. Triplets have no F, and so neither d′ nor a criterion."
criterion = "float: −(z(H) + z(F))/2, with any pick in a lineup counted as same. Above 0, listeners lean towards different."
accuracy = "float: Hits and correct rejections, over target and non-target responses."
chance = "float: The accuracy that guessing would reach."
adjusted_sensitivity = "float: (sensitivity − chance)/(1 − chance), with the chance of a hit."
adjusted_specificity = "float: (specificity − chance)/(1 − chance), with the chance of a correct rejection."
rt_ms_mean = "float: The mean response time, in milliseconds."
false_identification_rate = """float: The share of non-target responses that were same. In a lineup, that picked the \
designated suspect or, without one, that picked anyone, over the lineup's size."""
*/
WITH by_class AS (
    SELECT
        $keys, is_target,
        count(*) AS all_rows,
        count(*) FILTER (excluded) AS excluded_responses,
        count(decision) AS decided,
        count(correct) AS scored,
        count(*) FILTER (correct) AS right_ones,
        count(*) FILTER (said_same AND NOT correct) AS wrong_picks,
        count(*) FILTER (said_same AND correct IS NOT NULL) AS sames,
        sum(identified) FILTER (correct IS NOT NULL) AS identifications,
        avg(chance) AS chance,
        avg(CASE WHEN lineup_size > 0 AND suspect_position IS NULL THEN 1e0 / lineup_size ELSE 1 END)
            FILTER (correct IS NOT NULL) AS per_pick,
        sum(rt_ms) AS rt_sum,
        count(rt_ms) AS timed
    FROM ($counted_once)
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
        max(per_pick) FILTER (NOT is_target) AS per_pick,
        max(identifications / scored) FILTER (NOT is_target) AS false_identification_rate,
        -- The rates behind d′ and the criterion gain half a response, which keeps them from 0 and 1.
        max((identifications + 0.5e0) / (scored + 1)) FILTER (is_target) AS hit_rate,
        max((identifications + 0.5e0 * by_class.per_pick) / (scored + 1)) FILTER (NOT is_target) AS false_alarm_rate,
        max((sames + 0.5e0) / (scored + 1)) FILTER (is_target AND scored > 0) AS target_same_rate,
        max((sames + 0.5e0) / (scored + 1)) FILTER (NOT is_target AND scored > 0) AS nontarget_same_rate,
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
        probit(false_alarm_rate) AS z_false_alarm,
        probit(target_same_rate) AS z_target_same,
        probit(nontarget_same_rate) AS z_nontarget_same
    FROM counts
)
SELECT
    *,
    z_hit - z_false_alarm AS d_prime,
    -(z_target_same + z_nontarget_same) / 2 + 0e0 AS criterion,
    rate(sensitivity - hit_chance, 1 - hit_chance) AS adjusted_sensitivity,
    rate(specificity - rejection_chance, 1 - rejection_chance) AS adjusted_specificity
FROM rates
