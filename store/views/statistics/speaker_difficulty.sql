/*
about = "How hard each speaker is for listeners and for each system, on the same trials."
by = ["study", "task", "corpus", "speaker"]
keys = ["system"]

[columns]
trials = "int!: The speaker's trials that listeners decided and the system scored. In a sort, pairs."
responses = "int!: The decisions on them."
human_errors = "int!: Those that were wrong."
human_error_rate = "float!: Human errors over responses."
pairs = "int!: The scored pairs of voices in those trials. A lineup has one for each voice."
machine_errors = "int: The pairs on the wrong side of the system's equal-error threshold for the whole task."
machine_error_rate = "float: Machine errors over pairs."
machine_margin = "float: The pairs' mean distance to the right side of it, in SDs of the scores. Lower is harder."
target_score_mean = "float: The mean same-speaker score, turned so that higher means more alike."
nontarget_score_mean = "float: The mean different-speaker score, turned likewise."
excluded_responses = "int!: The speaker's responses from excluded listeners. They are in no other column."
*/
WITH human AS (
    SELECT
        $keys, comparison_id, count(correct) AS scored, count(*) FILTER (NOT correct) AS wrong,
        sum(count_if(excluded)) OVER (PARTITION BY $keys) AS excluded_responses
    FROM decisions
    GROUP BY $keys, comparison_id
),
machine AS (
    SELECT
        comparison_id, system, count(*) AS voices, sum(CAST(margin < 0 AS INTEGER)) AS misjudged, sum(margin) AS margins,
        count_if(is_target) AS targets, sum(likeness) FILTER (is_target) AS target_total,
        sum(likeness) FILTER (NOT is_target) AS nontarget_total
    FROM (
        SELECT
            *,
            CASE WHEN is_target THEN 1 ELSE -1 END
                * (likeness - threshold) / stddev_pop(likeness) OVER (PARTITION BY study, task, system) AS margin
        FROM derived.heard_pair
        LEFT JOIN derived.threshold USING (study, task, system)
    )
    GROUP BY ALL
)
SELECT
    $keys, system, count(*) AS trials,
    sum(scored) AS responses, sum(wrong) AS human_errors, rate(human_errors, responses) AS human_error_rate,
    sum(voices) AS pairs, sum(misjudged) AS machine_errors, rate(machine_errors, pairs) AS machine_error_rate,
    rate(sum(margins), pairs) AS machine_margin,
    rate(sum(target_total), sum(targets)) AS target_score_mean,
    rate(sum(nontarget_total), pairs - sum(targets)) AS nontarget_score_mean,
    max(excluded_responses) AS excluded_responses
FROM human
JOIN machine USING (comparison_id)
WHERE scored > 0
GROUP BY $keys, system
