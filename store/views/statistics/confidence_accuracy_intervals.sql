/*
about = "The accuracy of each decision at each level of confidence, with a 95% interval that allows for listeners, items and speakers."
by = ["study", "task"]
numbered = true
keys = ["decision", "confidence"]

[columns]
scored_responses = "int!: Decisions given with this confidence, on trials with a known truth."
correct_responses = "int!: Those that were right."
accuracy = "float!: Correct responses over scored responses."
accuracy_low = "float: The lower end of its 95% interval."
accuracy_high = "float: The upper end."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
WITH observed AS (
    SELECT
        $keys, listener_id, item_id, point_id, false AS lone_listener, false AS lone_cell, 1 AS copies,
        CAST(correct AS DOUBLE) AS value, {'decision': decision, 'confidence': confidence} AS measure
    FROM decisions
    WHERE correct IS NOT NULL AND confidence IS NOT NULL
)
SELECT
    $keys, measure.decision AS decision, measure.confidence AS confidence,
    n AS scored_responses, round(n * mean) AS correct_responses, mean AS accuracy,
    rate_low(mean, se, df) AS accuracy_low,
    rate_high(mean, se, df) AS accuracy_high,
    max(excluded) OVER (PARTITION BY $keys) AS excluded_responses
FROM (SELECT * FROM ($clustered_means) UNION ALL BY NAME ($excluded_counts))
QUALIFY n IS NOT NULL
