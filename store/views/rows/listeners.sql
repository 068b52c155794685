/*
about = "The listeners, excluded ones too."
node = "Listener"
keys = ["study", "listener"]
shared = ["attributes", "batch"]
rename = { listener = "key" }
links.responses = { view = "responses", on = { study = "study", listener = "listener" }, many = true }
links.performance = { view = "listener_performance", on = { study = "study", listener = "listener" }, many = true }
links.exclusions = { view = "exclusions", on = { study = "study", listener = "listener" }, many = true }

[columns]
excluded = "bool!: Whether the listener is excluded from any task."
listener_id = "id!: The listener's number in this store."
*/
SELECT
    s.name AS study, l.key AS listener, l.id IN (SELECT listener_id FROM derived.exclusion) AS excluded,
    l.id AS listener_id, coalesce(a.attributes, map()) AS attributes, v.batch_id AS batch
FROM raw.listener AS l
JOIN raw.study AS s ON s.id = l.study_id
JOIN raw.revision AS v ON v.id = l.revision_id
LEFT JOIN (
    SELECT listener_id, attribute_map(name, value) AS attributes FROM raw.listener_attribute GROUP BY listener_id
) AS a ON a.listener_id = l.id
