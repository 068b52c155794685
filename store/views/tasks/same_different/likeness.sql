/* inputs.answers = "*" */
-- A rating's place on its scale, or else the decision.
SELECT
    d.*, c.a_id, c.b_id,
    coalesce((d.rating - s.rating_min) / (s.rating_max - s.rating_min), CAST(d.said_same AS DOUBLE)) AS likeness
FROM $answers AS d
JOIN derived.comparison AS c ON c.comparison_id = d.comparison_id
JOIN raw.study AS s ON s.id = c.study_id
WHERE d.task = 'same_different' AND c.task = 'same_different' AND c.b_id IS NOT NULL
