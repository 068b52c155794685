/*
about = "Whether confidence tracks accuracy: the accuracy of each decision at each level of confidence."
by = ["study", "task"]
keys = ["decision", "confidence"]

[columns]
responses = "int!: Decisions given with this confidence."
scored_responses = "int!: Those on trials with a known truth."
correct_responses = "int!: Those that were right."
accuracy = "float: Correct responses over scored responses."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
SELECT
    $keys, decision, confidence,
    count(*) AS responses,
    count(correct) AS scored_responses,
    count(*) FILTER (correct) AS correct_responses,
    rate(correct_responses, scored_responses) AS accuracy,
    sum(count(*) FILTER (excluded)) OVER (PARTITION BY $keys) AS excluded_responses
FROM decisions
GROUP BY $keys, decision, confidence
QUALIFY decision IS NOT NULL AND confidence IS NOT NULL
