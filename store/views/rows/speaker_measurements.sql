/*
about = "Numbers supplied for each speaker."
node = "SpeakerMeasurement"
keys = ["corpus", "speaker", "name", "method"]

[columns]
name = "text!: What was measured."
method = "text!: How it was measured."
value = "float!: The value."
*/
SELECT s.corpus, s.speaker, m.name, m.method, m.value
FROM raw.speaker_measurement AS m
JOIN speakers AS s ON s.speaker_id = m.speaker_id
