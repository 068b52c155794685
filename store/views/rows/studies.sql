/*
about = "The studies, with their scales and sizes."
node = "Study"
keys = ["study"]
rename = { study = "name" }
links.trials = { view = "trials", on = { study = "study" }, many = true }
links.listeners = { view = "listeners", on = { study = "study" }, many = true }
links.task_performance = { view = "task_performance", on = { study = "study" }, many = true }
links.system_performance = { view = "system_performance", on = { study = "study" }, many = true }

[columns]
confidence_min = "float: The lowest point of the confidence scale."
confidence_max = "float: The highest point of the confidence scale."
rating_min = "float: The lowest point of the rating scale."
rating_max = "float: The highest point of the rating scale."
trial_count = "int!: How many trials it has."
listener_count = "int!: How many listeners it has, excluded ones too."
response_count = "int!: How many responses it has, excluded ones too. A sort is one response."
score_count = "int!: How many scores it has, over all systems."
included_listener_count = "int!: The listeners who have a response that is not excluded."
excluded_listener_count = "int!: The listeners who have responses, all of them excluded."
included_response_count = "int!: The responses that are neither excluded nor to catch trials."
excluded_response_count = "int!: The responses that are excluded."
catch_response_count = "int!: The responses to catch trials that are not excluded."
question = "text!: What listeners were asked, unless a trial says otherwise: `identity` or `likeness`."
*/
SELECT
    s.name AS study, s.confidence_min, s.confidence_max, s.rating_min, s.rating_max,
    question_asked(NULL, s.question) AS question,
    (SELECT count(*) FROM raw.trial AS t WHERE t.study_id = s.id) AS trial_count,
    (SELECT count(*) FROM raw.score AS y WHERE y.study_id = s.id) AS score_count,
    count(l.id) AS listener_count,
    count(l.id) FILTER (r.excluded < r.responses) AS included_listener_count,
    count(l.id) FILTER (r.excluded = r.responses) AS excluded_listener_count,
    coalesce(sum(r.responses), 0) AS response_count,
    coalesce(sum(r.excluded), 0) AS excluded_response_count,
    coalesce(sum(r.catch), 0) AS catch_response_count,
    coalesce(sum(r.responses - r.excluded - r.catch), 0) AS included_response_count
FROM raw.study AS s
LEFT JOIN raw.listener AS l ON l.study_id = s.id
LEFT JOIN (
    SELECT
        r.listener_id, count(*) AS responses, count(x.listener_id) AS excluded,
        count(*) FILTER (x.listener_id IS NULL AND c.catch) AS catch
    FROM raw.response AS r
    JOIN raw.trial AS t ON t.id = r.trial_id
    LEFT JOIN derived.comparison AS c ON c.comparison_id = r.trial_id AND c.catch
    LEFT JOIN derived.exclusion AS x ON x.listener_id = r.listener_id AND x.task = t.task
    GROUP BY r.listener_id
) AS r ON r.listener_id = l.id
GROUP BY s.id, s.name, s.question, s.confidence_min, s.confidence_max, s.rating_min, s.rating_max
