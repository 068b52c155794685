/*
about = "The verification systems."
node = "System"
keys = ["system"]
shared = ["batch"]
rename = { system = "name" }
links.performance = { view = "system_performance", on = { system = "system" }, many = true }

[columns]
scale = "text!: `similarity`, `distance`, or a likelihood ratio: `llr` (its natural logarithm), `log10_lr` or `lr`."
model = "text: The embedding model. NULL for imported scores."
backend = "text: How two vectors are compared. NULL for imported scores."
*/
SELECT y.name AS system, y.scale, m.name AS model, y.backend, v.batch_id AS batch
FROM raw.system AS y
JOIN raw.revision AS v ON v.id = y.revision_id
LEFT JOIN raw.model AS m ON m.id = y.model_id
