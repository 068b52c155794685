/*
about = "Every stored placement, with those of excluded listeners flagged."
node = "StoredPlacement"
keys = ["study", "listener", "trial"]
order = ["response_id", "corpus", "stimulus"]
shared = ["sitting", "condition", "item", "confidence", "corpus", "response_id", "trial_id", "trial_number", "answered_at"]

[columns]
target = "text: The speaker that the design tests."
stimulus = "text!: The recording."
speaker = "text: Its speaker, if known."
group = "text: The group that the listener put it in. NULL if it was left unplaced."
rt_ms = "float: The time for the whole sort, in milliseconds."
listens = "int: How often recordings were played in the whole sort."
stimulus_listens = "int: How often this recording was played."
excluded = "bool!: Whether the listener is excluded from sorts."
attributes = "attributes!: The further values of the trial and the response, as `trial.NAME` and `response.NAME`."
*/
SELECT
    s.name AS study, l.key AS listener, t.key AS trial, nullif(r.sitting, '') AS sitting, t.condition, t.item,
    target.key AS target, n.corpus, n.utterance AS stimulus, n.speaker, p.group_label AS "group",
    r.confidence, r.rt_ms, r.listens, x.listener_id IS NOT NULL AS excluded, p.response_id, r.trial_id,
    r.trial_number, r.answered_at, p.listens AS stimulus_listens, coalesce(a.attributes, map()) AS attributes
FROM raw.placement AS p
JOIN raw.response AS r ON r.id = p.response_id
JOIN raw.trial AS t ON t.id = r.trial_id
JOIN raw.study AS s ON s.id = t.study_id
JOIN raw.listener AS l ON l.id = r.listener_id
JOIN derived.voice AS n ON n.utterance_id = p.utterance_id
LEFT JOIN raw.speaker AS target ON target.id = t.target_id
LEFT JOIN derived.response_attributes AS a ON a.response_id = r.id
LEFT JOIN derived.exclusion AS x ON x.listener_id = r.listener_id AND x.task = t.task
