/*
about = "Every stored response, with those of excluded listeners flagged."
node = "StoredResponse"
keys = ["study", "task", "listener", "trial", "condition", "item", "truth"]
order = ["response_id"]
shared = [
    "sitting", "confidence", "response_id", "trial_id", "batch",
    "question", "catch", "suspect_position", "trial_number", "answered_at",
]
links.trial = { view = "trials", on = { trial_id = "trial_id" } }

[columns]
occurrence = "int!: 1, or more where the listener answered this trial again in the same sitting."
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
voices = "text: A triplet's voices in order, joined by `|`."
response = "text: `same` or `different`, the position picked, or `absent`."
rating = "float: The likeness rating, on the study's scale."
similarity = "float: Confidence above the scale's minimum, positive for same and negative for different."
rt_ms = "float: The response time, in milliseconds."
listens = "int: How often the stimuli were played."
listens_a = "int: How often a pair's first stimulus was played."
listens_b = "int: How often its second was played."
listens_probe = "int: How often a lineup's probe was played."
listens_lineup = "text: How often each of its voices was played, joined by `|`."
listens_voices = "text: The same for a triplet's voices."
reason = "text: Why there is no answer."
correct = "bool: Whether the answer was right. NULL without a decision or a truth, and for a sort, likeness or a spoof."
outcome = """text: `hit`, `miss`, `false_alarm` or `correct_rejection`. A wrong pick in a lineup is a `foil_pick` \
with the target present, else a `suspect_pick` of the designated suspect, else a `false_pick`."""
excluded = "bool!: Whether the listener is excluded from this task."
attributes = "attributes!: The further values of the trial and the response, as `trial.NAME` and `response.NAME`."
*/
SELECT
    t.* EXCLUDE (batch, attributes), l.key AS listener, nullif(r.sitting, '') AS sitting, r.occurrence,
    r.trial_number, r.answered_at, n.* EXCLUDE (response_id), coalesce(a.attributes, map()) AS attributes,
    CASE WHEN t.task IN ($tasks.has_probe) THEN n.of_items END AS listens_lineup,
    CASE WHEN t.task IN ($tasks.forced_choice) THEN n.of_items END AS listens_voices,
    CASE WHEN r.choice = 0 THEN 'absent' ELSE coalesce(r.answer, CAST(r.choice AS VARCHAR)) END AS response,
    r.rating, r.confidence, d.similarity, r.rt_ms, r.listens, r.reason, d.correct, d.outcome,
    x.listener_id IS NOT NULL AS excluded, r.id AS response_id, v.batch_id AS batch
FROM raw.response AS r
JOIN trials AS t ON t.trial_id = r.trial_id
JOIN raw.listener AS l ON l.id = r.listener_id
JOIN raw.revision AS v ON v.id = r.revision_id
LEFT JOIN (SELECT * FROM derived.scored WHERE task NOT IN ($tasks.many_decisions)) AS d ON d.response_id = r.id
LEFT JOIN derived.listens AS n ON n.response_id = r.id
LEFT JOIN derived.response_attributes AS a ON a.response_id = r.id
LEFT JOIN derived.exclusion AS x ON x.listener_id = r.listener_id AND x.task = t.task
