/* inputs.trial = "*" */
-- Each pair of the voices of a trial with many decisions. The pairs of the whole store are numbered -1, -2 and so
-- on, in the order of their trials, so that a number is never a trial's and new trials leave it as it is.
SELECT
    -(earlier.pairs + row_number() OVER (PARTITION BY t.id ORDER BY x.position, y.position)) AS comparison_id,
    t.* REPLACE (x.utterance_id AS a_id, y.utterance_id AS b_id)
FROM $trial AS t
JOIN raw.trial_item AS x ON x.trial_id = t.id
JOIN raw.trial_item AS y ON y.trial_id = t.id AND y.position > x.position
JOIN (
    SELECT trial_id, CAST(sum(own) OVER (ORDER BY trial_id) - own AS BIGINT) AS pairs
    FROM (
        SELECT trial_id, count(*) * (count(*) - 1) // 2 AS own
        FROM raw.trial_item
        WHERE trial_id IN (SELECT id FROM raw.trial WHERE task IN ($tasks.many_decisions))
        GROUP BY trial_id
    )
) AS earlier ON earlier.trial_id = t.id
