/* inputs.answers = "*" */
-- Whether the third voice was picked, which leaves these two together.
SELECT
    d.*, x.utterance_id AS a_id, y.utterance_id AS b_id,
    CAST(d.choice NOT IN (x.position, y.position) AS DOUBLE) AS likeness
FROM $answers AS d
JOIN raw.trial_item AS x ON x.trial_id = d.trial_id
JOIN raw.trial_item AS y ON y.trial_id = d.trial_id AND y.position > x.position
WHERE d.task = 'odd_one_out'
