/*
about = "The utterances, with cut clips and enrolments."
node = "Utterance"
keys = ["corpus", "utterance", "speaker"]
shared = ["attributes", "batch"]
rename = { utterance = "key" }
links.measurements = { view = "measurements", on = { corpus = "corpus", utterance = "utterance" }, many = true }

[columns]
speaker = "text: The speaker's key, if known."
kind = "text!: `speech`, `clip` (cut for an experiment) or `enrolment`."
has_audio = "bool!: Whether the store knows where its audio is."
channel = "int: The recording's channel, from 0. NULL means all."
start_s = "float: Its start in the recording, in seconds."
end_s = "float: Its end in the recording, in seconds."
duration_s = "float: Its length, in seconds."
session = "text: The recording session."
text = "text: What is said."
utterance_id = "id!: The utterance's number in this store."
*/
SELECT
    n.corpus, n.utterance, n.speaker, u.kind, u.recording_id IS NOT NULL AS has_audio, u.channel,
    u.start_s, u.end_s, u.end_s - u.start_s AS duration_s, u.session, u.text, u.id AS utterance_id,
    coalesce(a.attributes, map()) AS attributes, v.batch_id AS batch
FROM raw.utterance AS u
JOIN derived.voice AS n ON n.utterance_id = u.id
JOIN raw.revision AS v ON v.id = u.revision_id
LEFT JOIN (
    SELECT utterance_id, attribute_map(name, value) AS attributes FROM raw.utterance_attribute GROUP BY utterance_id
) AS a ON a.utterance_id = u.id
