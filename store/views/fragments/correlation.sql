/*
keys = ["system", "measure", "subset"]

[columns]
measure = "text!: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`."
subset = """text!: `all` trials, or only those whose truth is `same`, `different` or `spoof`. Lineups with and \
without the target have no `all`."""
trials = "int!: The number of points. The two orders of a pair are one point."
pearson_r = "float: Pearson's r, with scores turned so that higher means more alike. NULL below three points."
spearman_rho = "float: Spearman's rho, with tied values given their mean rank. NULL below three points."
excluded_responses = "int!: Responses of excluded listeners, over all subsets. They are in no other column."
*/
SELECT *
FROM (
    SELECT
        $keys, series,
        count(*) AS trials,
        count(*) >= 3 AND min(human) < max(human) AND min(likeness) < max(likeness) AS defined,
        CASE WHEN defined THEN corr(human, likeness) END AS pearson_r,
        CASE WHEN defined THEN corr(human_rank, machine_rank) END AS spearman_rho,
        max(excluded_responses) AS excluded_responses
    FROM ($ranked_points)
    GROUP BY $keys, series
)
JOIN ($series) USING (series)
