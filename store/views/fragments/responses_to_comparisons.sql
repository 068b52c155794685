-- Each response beside each comparison of its trial, for a task to score.
SELECT
    c.*, r.id AS response_id, r.* EXCLUDE (id, trial_id, revision_id),
    s.confidence_min, (s.rating_min + s.rating_max) / 2 AS rating_midpoint
FROM raw.response AS r
JOIN derived.comparison AS c ON c.trial_id = r.trial_id
JOIN raw.study AS s ON s.id = c.study_id
