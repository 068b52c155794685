/*
about = "The listeners' ROC, from single responses: the rates if every value from a threshold upwards meant same."
by = ["study", "task"]
keys = ["measure", "threshold"]

[columns]
measure = "text!: `rating` or `similarity`."
threshold = "float!: The lowest value that is accepted. In a lineup, only picks are."
hit_rate = "float: Accepted target responses over all of them. In a lineup, only a pick of the target counts."
false_alarm_rate = "float: Accepted non-target responses over all of them. In a lineup, as `identified` counts them."
target_responses = "int!: Responses with the measure on same-speaker pairs or target-present lineups."
nontarget_responses = "int!: Those on different-speaker pairs or target-absent lineups."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
WITH steps AS (
    SELECT
        $keys, measure, CASE WHEN task IN ($tasks.judges_pairs) OR said_same THEN value END AS threshold,
        count(*) FILTER (is_target) AS targets,
        count(*) FILTER (NOT is_target) AS nontargets,
        sum(CASE WHEN is_target THEN if_accepted ELSE 0 END) AS hits,
        sum(CASE WHEN is_target THEN 0 ELSE if_accepted END) AS false_alarms
    FROM (
        SELECT
            $keys, is_target, said_same, CASE WHEN task IN ($tasks.judges_pairs) THEN 1 ELSE identified END AS if_accepted,
            unnest(['rating', 'similarity']) AS measure, unnest([rating, similarity]) AS value
        FROM decisions
        WHERE is_target IS NOT NULL
    )
    WHERE value IS NOT NULL
    GROUP BY ALL
    UNION ALL BY NAME ($excluded_counts)
)
SELECT
    $keys, measure, threshold,
    sum(targets) OVER everything AS target_responses,
    sum(nontargets) OVER everything AS nontarget_responses,
    sum(hits) OVER falling / nullif(target_responses, 0) AS hit_rate,
    sum(false_alarms) OVER falling / nullif(nontarget_responses, 0) AS false_alarm_rate,
    max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
FROM steps
WINDOW
    everything AS (PARTITION BY $keys, measure),
    falling AS (PARTITION BY $keys, measure ORDER BY threshold DESC NULLS LAST)
QUALIFY threshold IS NOT NULL
