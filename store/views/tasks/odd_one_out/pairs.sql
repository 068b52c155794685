-- Each two voices, at the position of the third.
SELECT
    c.* REPLACE (
        x.utterance_id AS a_id, y.utterance_id AS b_id,
        coalesce(c.target_position = 6 - x.position - y.position, a.speaker_id = b.speaker_id) AS is_target
    ),
    6 - x.position - y.position AS position, false AS listed
FROM derived.comparison AS c
JOIN raw.trial_item AS x ON x.trial_id = c.trial_id
JOIN raw.trial_item AS y ON y.trial_id = c.trial_id AND y.position > x.position
JOIN raw.utterance AS a ON a.id = x.utterance_id
JOIN raw.utterance AS b ON b.id = y.utterance_id
WHERE c.task = 'odd_one_out'
