/*
about = "The corpora."
node = "Corpus"
keys = ["corpus"]
rename = { corpus = "name" }
links.speakers = { view = "speakers", on = { corpus = "corpus" }, many = true }
links.utterances = { view = "utterances", on = { corpus = "corpus" }, many = true }

[columns]
speaker_count = "int!: How many speakers it has."
utterance_count = "int!: How many utterances it has."
with_audio = "int!: How many of them have audio."
duration_s = "float: Their total length, in seconds."
*/
SELECT
    c.name AS corpus,
    coalesce(s.speaker_count, 0) AS speaker_count,
    coalesce(u.utterance_count, 0) AS utterance_count,
    coalesce(u.with_audio, 0) AS with_audio,
    u.duration_s
FROM raw.corpus AS c
LEFT JOIN (SELECT corpus_id, count(*) AS speaker_count FROM raw.speaker GROUP BY ALL) AS s ON s.corpus_id = c.id
LEFT JOIN (
    SELECT corpus_id, count(*) AS utterance_count, count(recording_id) AS with_audio, sum(end_s - start_s) AS duration_s
    FROM raw.utterance
    GROUP BY ALL
) AS u ON u.corpus_id = c.id
