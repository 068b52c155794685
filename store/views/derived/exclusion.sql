-- The exclusions in force: the latest entry for each listener and task.
SELECT listener_id, task, arg_max(reason, id) AS reason, max(revision_id) AS revision_id
FROM raw.exclusion
GROUP BY listener_id, task
HAVING arg_max(excluded, id)
