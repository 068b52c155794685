-- The exclusions in force: the latest entry that covers each listener and task, whether it names the listener or is
-- a rule that their attributes pass. An entry without a task covers all. Within one revision, naming wins.
SELECT listener_id, task, latest.reason AS reason, latest.revision_id AS revision_id
FROM (
    SELECT listener_id, task, max({'revision_id': revision_id, 'named': named, 'id': id, 'reason': reason}) AS latest
    FROM (
        SELECT * REPLACE (unnest(CASE WHEN task IS NULL THEN [$tasks.name] ELSE [task] END) AS task)
        FROM (
            SELECT listener_id, task, revision_id, true AS named, id, CASE WHEN excluded THEN reason END AS reason
            FROM raw.exclusion
            UNION ALL
            SELECT m.listener_id, r.task, r.revision_id, false, r.id, r.reason
            FROM raw.exclusion_rule AS r
            JOIN derived.rule_match AS m ON m.rule_id = r.id
        )
    )
    GROUP BY listener_id, task
)
WHERE latest.reason IS NOT NULL
