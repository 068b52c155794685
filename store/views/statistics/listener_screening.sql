/*
about = "Listeners who may not have done the task in earnest. A flag excludes nobody."
by = ["study", "task"]
keys = ["listener"]
with_catch = true

[columns]
responses = "int!: Responses with a decision or a rating. A sort is one response. Catch trials are counted apart."
non_answers = "int!: Responses without either."
rt_ms_mean = "float: The listener's mean response time, in milliseconds."
rt_z = "float: That mean, in standard deviations from the mean of the task's listeners who are not excluded."
time_outlier = "bool!: Whether it is more than 3 standard deviations away (O'Brien et al. 2023)."
one_answer = "bool!: Whether two or more decisions, or ratings of likeness, were all the same one (Gerlach et al. 2023)."
catch_responses = "int!: Decisions on catch trials, which play one recording twice."
catch_errors = "int!: Those in which the listener took it for different voices."
failed_catch = "bool!: Whether that is more than a quarter of them. Guessing gives half."
flagged = "bool!: Whether any of the three flags is set."
excluded_responses = "int!: Responses of excluded listeners in the whole task. Those listeners have no row."
*/
WITH by_response AS (
    SELECT
        $keys, listener AS who, catch, bool_or(answered) AS answered, max(rt_ms) AS rt_ms, count_if(excluded) AS dropped,
        bool_or(said_same) AS said_same, count(given) AS decided, min(given) AS lowest, max(given) AS highest
    FROM (
        SELECT *, coalesce(CASE WHEN question = 'likeness' THEN rating END, choice, CAST(said_same AS INTEGER)) AS given
        FROM decisions
    )
    GROUP BY $keys, listener, response_id, catch
),
by_listener AS (
    SELECT
        $keys, who AS listener, sum(dropped) AS dropped,
        count(*) FILTER (answered AND NOT catch) AS responses,
        count(*) FILTER (NOT answered AND NOT catch) AS non_answers,
        avg(rt_ms) FILTER (NOT catch) AS rt_ms_mean,
        sum(decided) > 1 AND min(lowest) = max(highest) AS one_answer,
        count(said_same) FILTER (catch) AS catch_responses,
        count(*) FILTER (catch AND NOT said_same) AS catch_errors
    FROM by_response
    GROUP BY $keys, who
)
SELECT
    *,
    CASE WHEN stddev_samp(rt_ms_mean) OVER everyone > 1e-6
        THEN (rt_ms_mean - avg(rt_ms_mean) OVER everyone) / stddev_samp(rt_ms_mean) OVER everyone
    END AS rt_z,
    coalesce(abs(rt_z) > 3, false) AS time_outlier,
    catch_errors > catch_responses / 4 AS failed_catch,
    time_outlier OR one_answer OR failed_catch AS flagged,
    sum(dropped) OVER everyone AS excluded_responses
FROM by_listener
WINDOW everyone AS (PARTITION BY $keys)
QUALIFY dropped = 0
