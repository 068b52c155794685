/* inputs.answers = "*" */
-- Whether the voice was picked for the probe.
SELECT d.*, t.a_id, i.utterance_id AS b_id, CAST(d.choice = i.position AS DOUBLE) AS likeness
FROM $answers AS d
JOIN raw.trial AS t ON t.id = d.trial_id
JOIN raw.trial_item AS i ON i.trial_id = d.trial_id
WHERE d.task = 'lineup' AND t.task = 'lineup'
