/*
about = "Numbers measured from, or supplied for, each utterance."
node = "Measurement"
keys = ["corpus", "utterance", "speaker", "name", "method"]

[columns]
speaker = "text: The speaker's key, if known."
name = "text!: What was measured."
method = "text!: How it was measured."
value = "float!: The value."
*/
SELECT n.corpus, n.utterance, n.speaker, m.name, m.method, m.value
FROM raw.measurement AS m
JOIN derived.voice AS n ON n.utterance_id = m.utterance_id
