/*
about = "The stored scores, each for one ordered pair."
node = "Score"
keys = ["study", "system", "stimulus_a", "stimulus_b"]
order = ["score_id"]
shared = ["batch"]

[columns]
corpus_a = "text!: The first stimulus's corpus."
stimulus_a = "text!: The first stimulus."
speaker_a = "text: The first stimulus's speaker."
corpus_b = "text!: The second stimulus's corpus."
stimulus_b = "text!: The second stimulus."
speaker_b = "text: The second stimulus's speaker."
score = "float!: The score, on the system's own scale."
score_id = "id!: The score's number in this store."
*/
SELECT
    s.name AS study, y.name AS system, x.value AS score, x.id AS score_id, v.batch_id AS batch,
    a.corpus AS corpus_a, a.utterance AS stimulus_a, a.speaker AS speaker_a,
    b.corpus AS corpus_b, b.utterance AS stimulus_b, b.speaker AS speaker_b
FROM raw.score AS x
JOIN raw.study AS s ON s.id = x.study_id
JOIN raw.system AS y ON y.id = x.system_id
JOIN raw.revision AS v ON v.id = x.revision_id
JOIN derived.voice AS a ON a.utterance_id = x.a_id
JOIN derived.voice AS b ON b.utterance_id = x.b_id
