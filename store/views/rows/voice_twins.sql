/*
about = "The voice twins that `earwitness twins` found: pairs of speakers who sound extremely alike to a model."
node = "VoiceTwins"
keys = ["corpus", "model", "speaker_a", "speaker_b"]
order = ["corpus", "model", "epsilon", "distance", "speaker_a", "speaker_b"]
shared = ["batch"]

[columns]
speaker_a = "text!: The speaker whose key sorts first."
speaker_b = "text!: The other speaker."
epsilon = "float!: The lowest radius searched at which the two, and nobody else, form a cluster."
distance = "float!: The mean of 1 - cosine between their selected utterances."
may_be_one_person = "bool!: Whether they are as close to each other as one of them is to themselves."
sex = "text: Their sex."
same_variety = "bool: Whether they speak the same variety. NULL if either's is unknown."
utterances = "int!: The utterances in their cluster."
utterance_a = "text: One utterance of the first speaker in that cluster, to listen to."
utterance_b = "text: One of the other speaker."
*/
SELECT
    c.name AS corpus, m.name AS model, a.key AS speaker_a, b.key AS speaker_b, t.epsilon, t.distance,
    t.suspect AS may_be_one_person, a.sex, lower(a.variety) = lower(b.variety) AS same_variety,
    count(u.id) AS utterances,
    min(u.key) FILTER (u.speaker_id = a.id) AS utterance_a,
    min(u.key) FILTER (u.speaker_id = b.id) AS utterance_b,
    v.batch_id AS batch
FROM raw.twin AS t
JOIN raw.model AS m ON m.id = t.model_id
JOIN raw.speaker AS a ON a.id = t.speaker_a_id
JOIN raw.speaker AS b ON b.id = t.speaker_b_id
JOIN raw.corpus AS c ON c.id = a.corpus_id
JOIN raw.revision AS v ON v.id = t.revision_id
LEFT JOIN raw.twin_member AS member ON member.twin_id = t.id
LEFT JOIN raw.utterance AS u ON u.id = member.utterance_id
GROUP BY ALL
