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
*/
SELECT
    s.name AS study, s.confidence_min, s.confidence_max, s.rating_min, s.rating_max,
    (SELECT count(*) FROM raw.trial AS t WHERE t.study_id = s.id) AS trial_count,
    (SELECT count(*) FROM raw.listener AS l WHERE l.study_id = s.id) AS listener_count,
    (
        SELECT count(*) FROM raw.response AS r JOIN raw.listener AS l ON l.id = r.listener_id
        WHERE l.study_id = s.id
    ) AS response_count,
    (SELECT count(*) FROM raw.score AS y WHERE y.study_id = s.id) AS score_count
FROM raw.study AS s
