/*
about = "The exclusions in force."
node = "Exclusion"
keys = ["study", "listener", "task"]
shared = ["batch"]

[columns]
reason = "text!: Why the listener is excluded."
*/
SELECT l.study, l.listener, x.task, x.reason, v.batch_id AS batch
FROM derived.exclusion AS x
JOIN listeners AS l ON l.listener_id = x.listener_id
JOIN raw.revision AS v ON v.id = x.revision_id
