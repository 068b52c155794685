/*
about = "The points behind `human_machine_correlation`, for a scatter plot."
by = ["study", "task"]
keys = ["system", "measure"]
order = ["study", "task", "system", "measure", "point_id"]
shared = ["truth"]

[columns]
measure = "text!: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`."
point_id = "id!: The trial, as in `decisions`. The two orders of a pair are one point."
responses = "int!: Responses to it with a decision or a rating."
human = "float!: Their mean of the measure."
likeness = "float!: The machine's score for the trial, turned so that higher means more alike. With a lineup's target present, its lead."
excluded_responses = "int!: Responses of excluded listeners in the whole task. They are in no other column."
*/
SELECT h.*, h.point_truth AS truth, m.system, m.likeness
FROM ($point_means) AS h
JOIN derived.point_score AS m ON m.point_id = h.point_id
