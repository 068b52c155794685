/*
about = "The speakers."
node = "Speaker"
keys = ["corpus", "speaker"]
shared = ["attributes", "batch"]
rename = { speaker = "key" }
links.utterances = { view = "utterances", on = { corpus = "corpus", speaker = "speaker" }, many = true }
links.sensitivity = { view = "speaker_sensitivity", on = { corpus = "corpus", speaker = "speaker" }, many = true }
links.confidence = { view = "speaker_confidence", on = { corpus = "corpus", speaker = "speaker" }, many = true }
links.measurements = { view = "speaker_measurements", on = { corpus = "corpus", speaker = "speaker" }, many = true }

[columns]
sex = "text: `f`, `m`, or the corpus's own word."
age = "float: The age in years."
age_band = "text: The age band, where the corpus gives no exact age."
variety = "text: The language variety or accent."
speaker_id = "id!: The speaker's number in this store."
*/
SELECT
    c.name AS corpus, s.key AS speaker, s.sex, s.age, s.age_band, s.variety, s.id AS speaker_id,
    coalesce(a.attributes, map()) AS attributes, v.batch_id AS batch
FROM raw.speaker AS s
JOIN raw.corpus AS c ON c.id = s.corpus_id
JOIN raw.revision AS v ON v.id = s.revision_id
LEFT JOIN (
    SELECT speaker_id, attribute_map(name, value) AS attributes FROM raw.speaker_attribute GROUP BY speaker_id
) AS a ON a.speaker_id = s.id
