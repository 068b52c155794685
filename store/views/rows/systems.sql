/*
about = "The verification systems."
node = "System"
keys = ["system"]
shared = ["batch"]
rename = { system = "name" }
links.performance = { view = "system_performance", on = { system = "system" }, many = true }

[columns]
scale = "text!: `similarity`, `distance`, or a likelihood ratio: `llr` (its natural logarithm), `log10_lr` or `lr`."
model = "text: The embedding model. NULL for imported scores, and unless there is exactly one."
backend = "text: How two voices are compared. NULL for imported scores."
with_listeners = "bool!: Whether it fuses listeners' answers in. Such a system is never correlated with listeners."
*/
SELECT
    y.name AS system, y.scale, m.name AS model, y.backend, coalesce(y.with_listeners, false) AS with_listeners,
    v.batch_id AS batch
FROM raw.system AS y
JOIN raw.revision AS v ON v.id = y.revision_id
LEFT JOIN raw.model AS m ON m.id = y.model_id
