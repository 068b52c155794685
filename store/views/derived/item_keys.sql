-- The keys of the stimuli that each trial lists, in order and joined by `|`.
SELECT i.trial_id, string_agg(u.key, '|' ORDER BY i.position) AS joined
FROM raw.trial_item AS i
JOIN raw.utterance AS u ON u.id = i.utterance_id
GROUP BY i.trial_id
