/*
shared = ["excluded_responses"]
numbered = true

[inputs]
needed = "items"  # how many an interval needs

[columns]
scored_responses = "int!: Decisions on trials with a known truth."
correct_responses = "int!: Decisions that were right."
listeners = "int!: The listeners behind the row."
items = "int!: The items behind it. With one, the intervals hold for it alone, and a speaker's say nothing."
accuracy = "float: Right decisions over all that have a truth."
accuracy_low = "float: The lower end of the 95% interval of `accuracy`."
accuracy_high = "float: The upper end."
same_rate = "float: The share of decisions that were same, a pick, or a grouping."
same_rate_low = "float: The lower end of the 95% interval of `same_rate`."
same_rate_high = "float: The upper end."
confidence_mean = "float: The mean confidence."
confidence_mean_low = "float: The lower end of the 95% interval of `confidence_mean`."
confidence_mean_high = "float: The upper end."
similarity_mean = "float: The mean of confidence above the scale's minimum, signed by the decision."
similarity_mean_low = "float: The lower end of the 95% interval of `similarity_mean`."
similarity_mean_high = "float: The upper end."
rating_mean = "float: The mean likeness rating."
rating_mean_low = "float: The lower end of the 95% interval of `rating_mean`."
rating_mean_high = "float: The upper end."
rt_ms_mean = "float: The mean response time, in milliseconds."
rt_ms_mean_low = "float: The lower end of the 95% interval of `rt_ms_mean`."
rt_ms_mean_high = "float: The upper end."
listens_mean = "float: How often the stimuli were played, on average."
listens_mean_low = "float: The lower end of the 95% interval of `listens_mean`."
listens_mean_high = "float: The upper end."
*/
WITH once AS NOT MATERIALIZED ($counted_once),
observed AS MATERIALIZED (
    -- A sort's time, listens and confidence belong to the whole sort, and not to the pair that carries them.
    SELECT * REPLACE (
        if(whole, trial_id, point_id) AS point_id, if(whole AND item_id = point_id, trial_id, item_id) AS item_id,
        lone_listener OR lone_cell AND NOT whole AS lone_cell
    )
    FROM (
        SELECT *, measure IN ('confidence', 'rt_ms', 'listens')
            AND group_id IN (SELECT group_id FROM key_groups WHERE task IN ($tasks.many_decisions)) AS whole
        FROM (WITH decisions AS NOT MATERIALIZED (SELECT * FROM once) SELECT * FROM ($measures))
    )
),
bounds AS (
    SELECT
        *, t_critical(df) * se AS margin,
        CASE WHEN measure IN ('accuracy', 'same_rate') THEN rate_low(mean, se, df) ELSE mean - margin END AS low,
        CASE WHEN measure IN ('accuracy', 'same_rate') THEN rate_high(mean, se, df) ELSE mean + margin END AS high
    FROM (SELECT * REPLACE (if(items < (FROM $needed), 0, df) AS df) FROM ($clustered_means))
    UNION ALL BY NAME ($excluded_counts)
)
SELECT
    $keys,
    coalesce(max(n) FILTER (measure = 'accuracy'), 0) AS scored_responses,
    coalesce(max(round(n * mean)) FILTER (measure = 'accuracy'), 0) AS correct_responses,
    max(listeners) AS listeners,
    max(items) AS items,
    max(mean) FILTER (measure = 'accuracy') AS accuracy,
    max(low) FILTER (measure = 'accuracy') AS accuracy_low,
    max(high) FILTER (measure = 'accuracy') AS accuracy_high,
    max(mean) FILTER (measure = 'same_rate') AS same_rate,
    max(low) FILTER (measure = 'same_rate') AS same_rate_low,
    max(high) FILTER (measure = 'same_rate') AS same_rate_high,
    max(mean) FILTER (measure = 'confidence') AS confidence_mean,
    max(low) FILTER (measure = 'confidence') AS confidence_mean_low,
    max(high) FILTER (measure = 'confidence') AS confidence_mean_high,
    max(mean) FILTER (measure = 'similarity') AS similarity_mean,
    max(low) FILTER (measure = 'similarity') AS similarity_mean_low,
    max(high) FILTER (measure = 'similarity') AS similarity_mean_high,
    max(mean) FILTER (measure = 'rating') AS rating_mean,
    max(low) FILTER (measure = 'rating') AS rating_mean_low,
    max(high) FILTER (measure = 'rating') AS rating_mean_high,
    max(mean) FILTER (measure = 'rt_ms') AS rt_ms_mean,
    max(low) FILTER (measure = 'rt_ms') AS rt_ms_mean_low,
    max(high) FILTER (measure = 'rt_ms') AS rt_ms_mean_high,
    max(mean) FILTER (measure = 'listens') AS listens_mean,
    max(low) FILTER (measure = 'listens') AS listens_mean_low,
    max(high) FILTER (measure = 'listens') AS listens_mean_high,
    max(excluded) AS excluded_responses
FROM bounds
GROUP BY $keys
HAVING count(mean) > 0
