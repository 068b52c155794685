/*
about = "The trials, with the truth that follows from their speakers."
node = "Trial"
keys = ["study", "task", "trial", "condition", "item", "truth"]
order = ["trial_id"]
shared = ["trial_id", "attributes", "batch", "question", "catch", "suspect_position"]
rename = { trial = "key" }
links.responses = { view = "responses", on = { trial_id = "trial_id" }, many = true }
links.scores = { view = "trial_scores", on = { trial_id = "trial_id" }, many = true }

[columns]
target = "text: The speaker that the design tests."
corpus_a = "text: The corpus of the first stimulus, or of the probe."
stimulus_a = "text: A pair's first stimulus."
speaker_a = "text: The speaker of the first stimulus, or of the probe."
corpus_b = "text: The second stimulus's corpus."
stimulus_b = "text: A pair's second stimulus."
speaker_b = "text: The second stimulus's speaker."
probe = "text: A lineup's probe."
lineup = "text: A lineup's voices in order, joined by `|`."
lineup_size = "int: The number of voices in a lineup."
target_position = "int: The position from 1 of a triplet's odd one or a lineup's target, with 0 for absent."
recordings = "text: A sort's recordings, joined by `|`."
voices = "text: A triplet's voices in order, joined by `|`."
*/
SELECT
    s.name AS study, t.task, t.key AS trial, coalesce(c.condition, t.condition) AS condition, t.item, c.truth,
    target.key AS target,
    a.corpus AS corpus_a, a.speaker AS speaker_a,
    CASE WHEN t.task IN ($tasks.judges_pairs) THEN a.utterance END AS stimulus_a,
    b.corpus AS corpus_b, b.utterance AS stimulus_b, b.speaker AS speaker_b,
    CASE WHEN t.lineup_size > 0 THEN a.utterance END AS probe,
    CASE WHEN t.lineup_size > 0 THEN i.joined END AS lineup,
    t.lineup_size, c.target_position, coalesce(c.catch, false) AS catch,
    question_asked(t.question, s.question) AS question, t.suspect_position,
    CASE WHEN t.task IN ($tasks.many_decisions) THEN i.joined END AS recordings,
    CASE WHEN t.task IN ($tasks.forced_choice) THEN i.joined END AS voices,
    t.id AS trial_id, coalesce(x.attributes, map()) AS attributes, v.batch_id AS batch
FROM raw.trial AS t
JOIN raw.study AS s ON s.id = t.study_id
JOIN raw.revision AS v ON v.id = t.revision_id
LEFT JOIN derived.comparison AS c ON c.comparison_id = t.id
LEFT JOIN raw.speaker AS target ON target.id = t.target_id
LEFT JOIN derived.voice AS a ON a.utterance_id = t.a_id
LEFT JOIN derived.voice AS b ON b.utterance_id = t.b_id
LEFT JOIN derived.item_keys AS i ON i.trial_id = t.id
LEFT JOIN (
    SELECT trial_id, attribute_map(name, value) AS attributes FROM raw.trial_attribute GROUP BY trial_id
) AS x ON x.trial_id = t.id
