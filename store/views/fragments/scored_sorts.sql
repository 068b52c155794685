-- The sorts that have a pair among the decisions, each scored as a whole. An excluded one has no scores.
SELECT d.*, s.* EXCLUDE (response_id)
FROM (
    SELECT
        $keys, response_id, any_value(listener) AS sorter, any_value(trial) AS sort_key,
        any_value(listener_id) AS listener_id, min(item_id) AS item_id, bool_or(excluded) AS excluded,
        max(rt_ms) AS rt_ms, max(listens) AS listens
    FROM decisions
    WHERE task = 'sort'
    GROUP BY $keys, response_id
) AS d
LEFT JOIN derived.sort_score AS s ON s.response_id = CASE WHEN NOT d.excluded THEN d.response_id END
