/*
shared = ["non_answers", "excluded_responses"]

[columns]
responses = "int!: Responses with a decision or a rating. In a sort, pairs of recordings."
scored_responses = "int!: Decisions on trials with a known truth."
correct_responses = "int!: Decisions that were right."
accuracy = "float: Correct responses over scored responses."
confidence_responses = "int!: Responses with a confidence. A sort is one."
confidence_mean = "float: The mean confidence."
confidence_sd = "float: The sample standard deviation of confidence."
confidence_median = "float: The median confidence."
similarity_median = "float: The median of confidence above the scale's minimum, signed by the decision."
rating_mean = "float: The mean likeness rating."
rating_responses = "int!: Responses with a rating."
*/
SELECT
    $keys,
    count(*) FILTER (answered) AS responses,
    count(correct) AS scored_responses,
    count(*) FILTER (correct) AS correct_responses,
    rate(correct_responses, scored_responses) AS accuracy,
    count(confidence) AS confidence_responses,
    avg(confidence) AS confidence_mean,
    stddev_samp(confidence) AS confidence_sd,
    median(confidence) AS confidence_median,
    median(similarity) AS similarity_median,
    avg(rating) AS rating_mean,
    count(rating) AS rating_responses,
    count(*) FILTER (decision IS NULL AND NOT excluded) AS non_answers,
    count(*) FILTER (excluded) AS excluded_responses
FROM ($counted_once)
GROUP BY $keys
HAVING NOT bool_and(excluded)
