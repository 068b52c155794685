/*
about = "The embedding models."
node = "Model"
keys = ["model"]
shared = ["batch"]
rename = { model = "name" }

[columns]
dimensions = "int!: The length of a vector."
precision = "text!: The arithmetic that made the vectors."
preprocessing = "text: What is done to the audio first."
weights_hash = "text: A checksum of the weights."
*/
SELECT m.name AS model, m.dimensions, m.precision, m.preprocessing, m.weights_hash, v.batch_id AS batch
FROM raw.model AS m
JOIN raw.revision AS v ON v.id = m.revision_id
