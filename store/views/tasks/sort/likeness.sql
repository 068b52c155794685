/* inputs.answers = "*" */
-- Whether the two were put in one group.
SELECT d.*, c.a_id, c.b_id, CAST(d.said_same AS DOUBLE) AS likeness
FROM $answers AS d
JOIN derived.comparison AS c ON c.comparison_id = d.comparison_id
WHERE d.task = 'sort' AND c.task = 'sort'
