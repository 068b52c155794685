/*
about = "Listeners who may not have done the task in earnest. A flag excludes nobody."
by = ["study", "task"]
keys = ["listener"]

[columns]
responses = "int!: Responses with a decision or a rating. A sort is one response."
non_answers = "int!: Responses without either."
rt_ms_mean = "float: The listener's mean response time, in milliseconds."
rt_z = "float: That mean, in standard deviations from the mean of the task's listeners who are not excluded."
time_outlier = "bool!: Whether it is more than 3 standard deviations away (O'Brien et al. 2023)."
one_answer = "bool!: Whether two or more decisions were all the same one (Gerlach et al. 2023)."
flagged = "bool!: Whether either flag is set."
excluded_responses = "int!: Responses of excluded listeners in the whole task. Those listeners have no row."
*/
WITH by_response AS (
    SELECT
        $keys, listener AS who, bool_or(answered) AS answered, max(rt_ms) AS rt_ms, count_if(excluded) AS dropped,
        count(said_same) AS decided,
        min(coalesce(choice, CAST(said_same AS INTEGER))) AS lowest,
        max(coalesce(choice, CAST(said_same AS INTEGER))) AS highest
    FROM decisions
    GROUP BY $keys, listener, response_id
),
by_listener AS (
    SELECT
        $keys, who AS listener, count_if(answered) AS responses, count_if(NOT answered) AS non_answers,
        avg(rt_ms) AS rt_ms_mean, sum(dropped) AS dropped,
        sum(decided) > 1 AND min(lowest) = max(highest) AS one_answer
    FROM by_response
    GROUP BY $keys, who
)
SELECT
    *,
    CASE WHEN stddev_samp(rt_ms_mean) OVER everyone > 1e-6
        THEN (rt_ms_mean - avg(rt_ms_mean) OVER everyone) / stddev_samp(rt_ms_mean) OVER everyone
    END AS rt_z,
    coalesce(abs(rt_z) > 3, false) AS time_outlier,
    time_outlier OR one_answer AS flagged,
    sum(dropped) OVER everyone AS excluded_responses
FROM by_listener
WINDOW everyone AS (PARTITION BY $keys)
QUALIFY dropped = 0
