-- The attributes of each response and of its trial, under the names that a table of responses gives them.
SELECT response_id, attribute_map(name, value) AS attributes
FROM (
    SELECT response_id, 'response.' || name AS name, value FROM raw.response_attribute
    UNION ALL
    SELECT r.id, 'trial.' || a.name, a.value FROM raw.trial_attribute AS a JOIN raw.response AS r USING (trial_id)
)
GROUP BY response_id
