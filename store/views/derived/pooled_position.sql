-- Where trials are one point in several orders, each voice's position in the first. Picks of one voice then agree.
SELECT c.trial_id, own.position, first.position AS pooled
FROM derived.comparison AS c
JOIN raw.trial_item AS own ON own.trial_id = c.trial_id
JOIN raw.trial_item AS first ON first.trial_id = c.point_id AND first.utterance_id = own.utterance_id
WHERE c.task IN ($tasks.forced_choice) AND c.point_id <> c.trial_id
