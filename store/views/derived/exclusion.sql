-- The exclusions in force: the latest entry that covers each listener and task. One without a task covers all.
SELECT listener_id, task, arg_max(reason, id) AS reason, max(revision_id) AS revision_id
FROM (SELECT * REPLACE (unnest(CASE WHEN task IS NULL THEN [$tasks.name] ELSE [task] END) AS task) FROM raw.exclusion)
GROUP BY listener_id, task
HAVING arg_max(excluded, id)
