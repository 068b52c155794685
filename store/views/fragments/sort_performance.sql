/*
numbered = true
[inputs]
needed = "items"  # how many an interval needs

[columns]
sorts = "int!: The number of sorts."
group_count = "float!: The mean number of groups."
adjusted_rand = "float: The mean adjusted Rand index."
adjusted_rand_low = "float: The lower end of its 95% interval."
adjusted_rand_high = "float: The upper end."
bcubed_precision = "float: The mean B-cubed precision."
bcubed_recall = "float: The mean B-cubed recall."
obrien_sensitivity = "float: The mean B-cubed precision over the target's recordings. Grouping nothing scores 1."
obrien_sensitivity_low = "float: The lower end of its 95% interval."
obrien_sensitivity_high = "float: The upper end."
obrien_specificity = "float: The mean B-cubed precision over the other recordings. Grouping nothing scores 1."
obrien_specificity_low = "float: The lower end of its 95% interval."
obrien_specificity_high = "float: The upper end."
obrien_chance = "float: The mean B-cubed precision expected of random sorts."
obrien_adjusted_sensitivity = "float: The mean of (`obrien_sensitivity` − chance)/(1 − chance)."
obrien_adjusted_specificity = "float: The mean of (`obrien_specificity` − chance)/(1 − chance)."
rt_ms_mean = "float: The mean time for a sort, in milliseconds."
listens_mean = "float: How often recordings were played in a sort, on average."
excluded_responses = "int!: Sorts of excluded listeners. They are in no other column."
*/
WITH sorted AS MATERIALIZED ($scored_sorts),
observed AS (
    SELECT *
    FROM (
        SELECT
            $keys, listener_id, item_id, trial_id AS point_id, false AS lone_listener, false AS lone_cell, 1 AS copies,
            unnest(['adjusted_rand', 'obrien_sensitivity', 'obrien_specificity']) AS measure,
            unnest([adjusted_rand, obrien_sensitivity, obrien_specificity]) AS value
        FROM sorted
        LEFT JOIN (SELECT id AS response_id, trial_id FROM raw.response) USING (response_id)
    )
    WHERE value IS NOT NULL
),
means AS (SELECT * REPLACE (if(items < (FROM $needed), 0, df) AS df) FROM ($clustered_means))
SELECT
    $keys,
    count(recordings) AS sorts,
    avg(group_count) AS group_count,
    avg(adjusted_rand) AS adjusted_rand,
    max(mean - margin) FILTER (measure = 'adjusted_rand') AS adjusted_rand_low,
    max(least(mean + margin, 1)) FILTER (measure = 'adjusted_rand' AND margin IS NOT NULL) AS adjusted_rand_high,
    avg(bcubed_precision) AS bcubed_precision,
    avg(bcubed_recall) AS bcubed_recall,
    avg(obrien_sensitivity) AS obrien_sensitivity,
    max(rate_low(mean, se, df)) FILTER (measure = 'obrien_sensitivity') AS obrien_sensitivity_low,
    max(rate_high(mean, se, df)) FILTER (measure = 'obrien_sensitivity') AS obrien_sensitivity_high,
    avg(obrien_specificity) AS obrien_specificity,
    max(rate_low(mean, se, df)) FILTER (measure = 'obrien_specificity') AS obrien_specificity_low,
    max(rate_high(mean, se, df)) FILTER (measure = 'obrien_specificity') AS obrien_specificity_high,
    avg(obrien_chance) AS obrien_chance,
    avg(obrien_adjusted_sensitivity) AS obrien_adjusted_sensitivity,
    avg(obrien_adjusted_specificity) AS obrien_adjusted_specificity,
    avg(rt_ms) AS rt_ms_mean,
    avg(listens) AS listens_mean,
    count(*) FILTER (excluded) AS excluded_responses
FROM (SELECT * FROM sorted UNION ALL BY NAME SELECT *, t_critical(df) * se AS margin FROM means)
GROUP BY $keys
HAVING sorts > 0
